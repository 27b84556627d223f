"""The rows of `cuda_bounds.csv`: each is a kind of error bound over a range of arguments.

CUDA's guide counts errors from the correctly rounded result. It says so of ULP, and lists absolute
and relative errors in the same column, so those count from the nearer of that and the exact value.
"""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from kernelgate.testing import Values, holds_poison

_RANGES: dict[str, Callable[..., Values]] = {
    "": lambda x, *_: np.ones(x.size, bool),
    "|x| < 8": lambda x: abs(x) < 8,
    "|x| <= pi": lambda x: abs(x) <= np.pi,
    "0.5 <= x <= 2": lambda x: (x >= 0.5) & (x <= 2),
    "2^-126 <= |y| <= 2^126": lambda _, y: (abs(y) >= 2.0**-126) & (abs(y) <= 2.0**126),
    "n = 128": lambda n, _: n == 128,
    "|x| < n": lambda n, x: abs(x) < n,
    "|x| > 1.5n": lambda n, x: abs(x) > 1.5 * n,
}
_FORMULAS: dict[str, Callable[..., Values]] = {
    "ceil(2 + 2.5n)": lambda n, _: np.ceil(2 + 2.5 * n),
    "2 + floor(|1.173x|)": lambda x: (
        2 + np.floor(abs(1.173 * np.nan_to_num(x, posinf=0, neginf=0)))
    ),
    "2 + floor(|2.97x|)": lambda x: 2 + np.floor(abs(2.97 * np.nan_to_num(x, posinf=0, neginf=0))),
}


@dataclass(frozen=True)
class Promise:
    #: "ULP", "absolute" or "relative".
    unit: str
    #: Which values it covers.
    covered: Values
    #: The largest error of each covered value.
    limits: Values

    def errors(self, actual: Values, exact: Values, signed: Values) -> Values:
        """Infinite where the error has no size. `signed` says where the sign of a zero counts."""
        with np.errstate(all="ignore"):
            rounded = exact.astype(actual.dtype)
            if self.unit == "ULP":
                errors = _steps_between(actual, rounded)
            else:
                origins = np.array([exact, rounded])
                scale = abs(origins) if self.unit == "relative" else 1
                errors = np.fmin(*(abs(actual - origins) / scale)).astype(np.float64)
        # An absolute bound holds at a zero of the function as it does beside it.
        fixed = ~np.isfinite(exact) | ((exact == 0) & (signed | (self.unit != "absolute")))
        errors[fixed | np.isnan(actual) | np.isnan(errors)] = np.inf
        errors[(actual == rounded) | (np.isnan(actual) & np.isnan(rounded))] = 0
        wrong_sign = signed & (rounded == 0) & (np.signbit(actual) != np.signbit(rounded))
        errors[wrong_sign | holds_poison(actual)] = np.inf
        return np.asarray(errors)


def promises_for(function: str, arguments: Sequence[Values]) -> Iterator[Promise]:
    wide = [each.astype(np.float64) for each in arguments]
    rest = np.ones(wide[0].size, bool)
    for row in _rows()[function]:
        covered = rest if row["where"] == "elsewhere" else _RANGES[row["where"]](*wide)
        rest = rest & ~covered
        limits = np.broadcast_to(_limit(row["limit"], wide), covered.shape)
        yield Promise(row["unit"], covered, limits[covered])


def _limit(text: str, arguments: Sequence[Values]) -> float | Values:
    if text in _FORMULAS:
        return np.asarray(_FORMULAS[text](*arguments))
    return float(2 ** float(text[2:]) if text.startswith("2^") else text)


def _steps_between(first: Values, second: Values) -> Values:
    a, b = (abs(each).view(f"i{each.itemsize}") for each in (first, second))
    same_side = np.signbit(first) == np.signbit(second)
    return np.asarray(np.where(same_side, abs(a - b), a.astype(np.float64) + b))


@cache
def _rows() -> dict[str, list[dict[str, str]]]:
    lines = Path(__file__).with_name("cuda_bounds.csv").read_text().splitlines()
    rows: dict[str, list[dict[str, str]]] = {}
    for row in csv.DictReader(line for line in lines if not line.startswith("#")):
        rows.setdefault(row["function"], []).append(row)
    return rows
