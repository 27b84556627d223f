"""Building, launching and judging the kernels that gentype.h makes.

A form is a type at one width. Arguments and results are arrays of (calls, lanes).
"""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pytest

from kernelgate import Accuracy, Device, Mismatch, assert_close
from kernelgate.numerics.judge import Judgement, Rule, judge
from kernelgate.testing import (
    CHAR,
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    LONG,
    SHORT,
    UCHAR,
    UINT,
    ULONG,
    USHORT,
    Expected,
    Scalar,
    Values,
    full,
    grid,
)
from kernelgate.testing.cases import parametrize

from ..fp16.subnormals import may_flush

SIGNED = (CHAR, SHORT, INT, LONG)
INTEGERS = (CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG)
FLOATS = (HALF, FLOAT, DOUBLE)
WIDTHS = (1, 2, 3, 4, 8, 16)


class Typed(Protocol):
    @property
    def types(self) -> Sequence[Scalar]: ...


@dataclass(frozen=True)
class Family:
    """A source. `quick` builds it once for all its forms, and `full` once for each type."""

    source: Path
    calls: Sequence[str]
    #: The widths of each type that `quick` has.
    quick: Mapping[Scalar, Sequence[int]]
    widths: Sequence[int] = WIDTHS

    def cases(self, functions: Sequence[Typed]) -> pytest.MarkDecorator:
        """Run a test of `function` and `scalar`. By type, so that a worker needs few builds."""
        rows = [
            (function, scalar if scalar in self.quick else full(scalar)[0])
            for scalar in INTEGERS + FLOATS
            for function in functions
            if scalar in function.types
        ]
        return parametrize(["function", "scalar"], rows)

    def build(self, device: Device, scalar: Scalar, level: str) -> "Kernel":
        if level == "quick" and scalar in self.quick:
            usable = [each for each in self.quick if all(map(device.is_open, each.gates))]
            forms = [(each.name, width) for each in usable for width in self.quick[each]]
        else:
            forms = [(scalar.name, width) for width in self.widths]
        defines: dict[str, object] = {f"DO_{name.upper()}": i for i, name in enumerate(self.calls)}
        defines["FORMS"] = "".join(f"FOR_{name}({i},{n})" for i, (name, n) in enumerate(forms))
        numbers = {width: i for i, (name, width) in enumerate(forms) if name == scalar.name}
        return Kernel(device, device.build(self.source, defines).dispatch, self.calls, numbers)


@dataclass(frozen=True)
class Kernel:
    device: Device
    dispatch: Any
    calls: Sequence[str]
    #: The number of the form, for each width of the case's type.
    forms: Mapping[int, int]

    def run(self, call: str, width: int, arguments: Sequence[Values], like: Values) -> Values:
        """The results, with the shape and type of `like`."""
        count, lanes = like.shape
        sizes = grid(self.device, count)
        (items,) = sizes["global_size"]
        inputs = [self.device.array(_laid_out(values, items)) for values in arguments]
        unused = inputs[:1] * (3 - len(inputs))
        out = self.device.empty((items, _stride(lanes)), like.dtype)
        self.dispatch(*inputs, *unused, out, self.forms[width], self.calls.index(call), **sizes)
        return out.get()[:count, :lanes]


def _stride(lanes: int) -> int:
    return 4 if lanes == 3 else lanes


def _laid_out(values: Values, items: int) -> Values:
    """Repeat calls to fill the last group, and a lane to fill the padding of three."""
    count, lanes = values.shape
    return np.pad(values, ((0, items - count), (0, _stride(lanes) - lanes)), "wrap")


def widened(values: Values) -> Values:
    """In a type whose own roundings, overflow and underflow are far below any bound here."""
    return values.astype(np.longdouble if values.dtype == np.float64 else np.float64)


def ulp_bound(function: str, scalar: Scalar, width: int) -> float:
    lines = Path(__file__).with_name("gentype_opencl.csv").read_text().splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    (row,) = (row for row in rows if (row["function"], row["type"]) == (function, scalar.name))
    return float(row["ulp"]) + float(row["ulp_per_lane"]) * width


def flushes(device: Device, scalar: Scalar) -> bool:
    """Whether the device declares that it may take this type's subnormal numbers for zero."""
    if scalar.dtype == np.float16:
        return bool(may_flush(device, np.array([2.0**-24]))[0])
    return scalar.dtype == np.float32 and not device.facts["denormals"]


class Findings:
    """Judges each form of a case, so that a fault in one does not hide those of the next."""

    def __init__(self, device: Device, function: str, scalar: Scalar) -> None:
        self._device, self._function, self._scalar = device, function, scalar
        self.flush = flushes(device, scalar)
        self._failures: list[Mismatch] = []

    def compare(self, arguments: Sequence[Values], actual: Values, wanted: Expected) -> None:
        exact = np.asarray(wanted.values)
        ulp, bound = (None if x is None else np.asarray(x) for x in (wanted.ulp, wanted.bound))
        rule = Rule(ulp, bound, wanted.signed_zero, self.flush)
        if ulp is not None:
            self._record(arguments, judge(actual, exact, rule)[""], float(ulp))
        types = ", ".join(self._type_of(values) for values in arguments)
        try:
            assert_close(
                actual,
                exact,
                ulp=ulp,
                bound=bound,
                signed_zero=rule.signed_zero,
                flush=rule.flush,
                what=f"{self._function}({types})",
            )
        except Mismatch as failure:
            wrong, error, _ = judge(actual, exact, rule)[""]
            worst = int(np.where(wrong, np.fmin(error, np.inf), -1).max(1).argmax())
            call = f"{self._function}({', '.join(_show(values[worst]) for values in arguments)})"
            text = f"{failure}\ncall {worst}: {call} = {_show(actual[worst])}"
            self._failures.append(Mismatch(text, failure.worst_error))

    def conclude(self) -> None:
        __tracebackhide__ = True
        if self._failures:
            sizes = [each.worst_error for each in self._failures if each.worst_error is not None]
            worst = max(sizes) if len(sizes) == len(self._failures) else None
            raise Mismatch("\n".join(map(str, self._failures)), worst)

    def _record(self, arguments: Sequence[Values], judgement: Judgement, bound: float) -> None:
        wrong, error, _ = judgement
        # A rightful NaN, overflow or flush counts as no error, and a wrong NaN as an infinite one.
        by_call = np.where(wrong | (error <= bound), np.fmin(error, np.inf), 0).max(1)
        worst = int(by_call.argmax())
        self._device.record_accuracy(
            Accuracy(
                function=self._function,
                type=self._scalar.name,
                width=arguments[0].shape[1],
                worst=float(by_call[worst]),
                bound=bound,
                worst_input=tuple(_show(values[worst]) for values in arguments),
                count=error.size,
            )
        )

    def _type_of(self, values: Values) -> str:
        name = next(each.name for each in INTEGERS + FLOATS if each.dtype == values.dtype)
        return name if values.shape[1] == 1 else f"{name}{values.shape[1]}"


def _show(lanes: Values) -> str:
    texts = [_hexadecimal(x) if isinstance(x, float) else str(x) for x in lanes.tolist()]
    return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"


def _hexadecimal(value: float) -> str:
    digits, mark, exponent = value.hex().partition("p")
    return digits.rstrip("0").rstrip(".") + mark + exponent
