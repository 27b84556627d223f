"""The error allowed to each math function, from the tables in the `builtins` suite."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np
import numpy.typing as npt

from kernelgate.config.bundled import SUITES
from kernelgate.errors import ArgumentError

Table = Literal["opencl", "embedded", "cuda"]

#: CUDA's table gives lgamma no bound here, around its negative zeros.
_CUDA_GAPS = {("lgamma", "float32"): (-10.001, -2.264), ("lgamma", "float64"): (-23.0001, -2.2637)}
#: Those that follow the device's rounding mode. The other math functions round to nearest.
_ARITHMETIC = frozenset(
    [
        "add",
        "subtract",
        "multiply",
        "divide",
        "reciprocal",
        "fma",
        "mad",
        "fdim",
        "fract",
        "ldexp",
        "ldexp_mixed",
    ]
)


@dataclass(frozen=True)
class Bound:
    #: 0 is correctly rounded, and None is no bound.
    limit: float | None
    source: str
    #: CUDA's way of counting: whole steps from the correctly rounded value.
    from_rounded: bool = False
    #: A range of the first argument in which only edge values are judged.
    gap: tuple[float, float] | None = None
    #: A correctly rounded result is rounded toward zero, and so never overflows.
    toward_zero: bool = False

    @property
    def ulp(self) -> float | None:
        """The limit in ULP from the exact value, as reports show errors."""
        if self.limit is None:
            return None
        if self.toward_zero and self.limit == 0:
            return 1
        return self.limit + 0.5 if self.from_rounded or self.limit == 0 else self.limit

    def __str__(self) -> str:
        if self.limit is None:
            return f"wrong at an edge value ({self.source})"
        if self.limit == 0:
            return f"not correctly rounded ({self.source})"
        origin = " of the rounded value" if self.from_rounded else ""
        return f"beyond {self.limit:g} ULP{origin} ({self.source})"


def has_overload(function: str, dtype: npt.DTypeLike) -> bool:
    return bool(_rows("opencl").get(function, {}).get(np.dtype(dtype).name))


def bound_for(
    function: str, dtype: npt.DTypeLike, table: Table = "opencl", toward_zero: bool = False
) -> Bound:
    """What CUDA's table lacks is built by the portable subset, and has OpenCL's bound."""
    kind = np.dtype(dtype).name
    if not has_overload(function, dtype):
        raise ArgumentError(f"there is no math function {function!r} of {kind}")
    if table == "cuda" and (cell := _rows("cuda").get(function, {}).get(kind)):
        return Bound(float(cell), "CUDA's table", True, _CUDA_GAPS.get((function, kind)))
    cell = _rows(table).get(function, {}).get(kind) or _rows("opencl")[function][kind]
    source = f"OpenCL C 3.0, {'embedded' if table == 'embedded' else 'full'} profile"
    bound = Bound(None if cell == "none" else float(cell), source)
    if toward_zero and function in _ARITHMETIC:
        return replace(bound, source=f"{source}, rounding toward zero", toward_zero=True)
    return bound


@cache
def _rows(table: Table) -> Mapping[str, Mapping[str, str]]:
    lines = (SUITES / "builtins" / f"math_{table}.csv").read_text().splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    return {row["function"]: row for row in rows}
