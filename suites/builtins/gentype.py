"""Building, launching and judging the kernels that gentype.h makes.

A form is a type at one width. Arguments and results are arrays of (calls, lanes).
"""

import csv
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import pytest

from kernelgate import Accuracy, Device, Mismatch, Program, assert_close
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
    Judgement,
    Scalar,
    Values,
    full,
    group_size,
    judge_elements,
    parametrize,
    round_up,
)
from kernelgate.testing.accuracy import may_flush
from kernelgate.testing.relaxed import promises, without_undefined

from .each_type import padded
from .faults import Faults
from .language import newest_options

SIGNED = (CHAR, SHORT, INT, LONG)
INTEGERS = (CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG)
FLOATS = (HALF, FLOAT, DOUBLE)
WIDTHS = (1, 2, 3, 4, 8, 16)
#: A GPU's compiler takes seconds for more forms than this, so it gets a build for each lane size.
MOST_GPU_FORMS = 32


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
    #: Types that `quick` too builds alone, at every width.
    apart: Sequence[Scalar] = ()
    #: Whether it needs the device's highest version of OpenCL C.
    newest: bool = False

    def cases(self, functions: Sequence[Typed]) -> pytest.MarkDecorator:
        """Run a test of `function` and `scalar`. By type, so that a worker needs few builds."""
        rows = [
            (function, scalar if scalar in (*self.quick, *self.apart) else full(scalar)[0])
            for scalar in INTEGERS + FLOATS
            for function in functions
            if scalar in function.types
        ]
        return parametrize(["function", "scalar"], rows)

    def build(self, device: Device, scalar: Scalar, level: str) -> "Kernel":
        together = level == "quick" and scalar in self.quick
        if together:
            usable = [each for each in self.quick if all(map(device.is_open, each.gates))]
            many = sum(map(len, self.quick.values())) > MOST_GPU_FORMS
            if many and device.facts["type"] == "gpu":
                usable = [each for each in usable if each.dtype.itemsize == scalar.dtype.itemsize]
            forms = [(each.name, width) for each in usable for width in self.quick[each]]
        else:
            forms = [(scalar.name, width) for width in self.widths]
        defines: dict[str, object] = {f"DO_{name.upper()}": i for i, name in enumerate(self.calls)}
        # Few kernels save PoCL's first launches. But Rusticl runs every branch for every work-item,
        # which is slow for many types or values, and Intel's compiler hangs on char3 beside char2.
        homes = [("three" if n == 3 else name) if together else f"{name}{n}" for name, n in forms]
        kernels = [homes.index(each) for each in homes]
        cases = dict.fromkeys(kernels, "")
        for i, (name, n) in enumerate(forms):
            cases[kernels[i]] += f"FOR_{name}({i},{n})"
        defines["KERNELS"] = "".join(f"DISPATCH({i},{each})" for i, each in cases.items())
        numbers = {width: i for i, (name, width) in enumerate(forms) if name == scalar.name}
        options = newest_options(device) if self.newest else []
        program = device.build(self.source, defines, options=options)
        return Kernel(device, program, self.calls, numbers, kernels)


class Batch(NamedTuple):
    """Many calls of one function at one width."""

    call: str
    width: int
    arguments: Sequence[Values]
    #: Has the shape and type of the results.
    like: Values


@dataclass(frozen=True)
class Kernel:
    device: Device
    program: Program
    calls: Sequence[str]
    #: The number of the form, for each width of the case's type.
    forms: Mapping[int, int]
    #: The number of the kernel that has each form.
    kernels: Sequence[int]

    def run(self, batches: Sequence[Batch]) -> list[Values]:
        """The results of each, all of one type. Launches and buffers cost more than calls do."""
        group, dtype = group_size(self.device), batches[0].like.dtype
        inputs: list[Values] = []
        jobs, shapes = [], []
        sent = written = 0
        for call, width, arguments, like in batches:
            # A multiple of 16 keeps the next batch aligned for any vector.
            items = round_up(len(like), max(group, 16))
            starts = np.arange(0, items, group)
            job = np.zeros((starts.size, 6), np.int32)
            job[:, :2] = self.forms[width], self.calls.index(call)
            for column, values in enumerate(arguments, 2):
                block = _laid_out(values, items, reduces=like.shape[1] == 1)
                job[:, column] = sent + starts * block.strides[0]
                inputs.append(block.ravel().view(np.uint8))
                sent += block.nbytes
            stride = padded(like.shape[1])
            job[:, 5] = (written + starts * stride) * dtype.itemsize
            written += items * stride
            jobs.append(job)
            shapes.append((items, stride))

        table, out = np.concatenate(jobs), self.device.empty(written, dtype)
        data = self.device.array(np.concatenate(inputs))
        kernels = np.take(self.kernels, table[:, 0])
        for number in np.unique(kernels):
            own = table[kernels == number]
            self.program[f"dispatch{number}"](
                self.device.array(own), data, out, global_size=len(own) * group, local_size=group
            )

        blocks = np.split(out.get(), np.cumsum([math.prod(shape) for shape in shapes[:-1]]))
        return [
            block.reshape(shape)[: len(batch.like), : batch.like.shape[1]]
            for block, shape, batch in zip(blocks, shapes, batches, strict=True)
        ]


def _laid_out(values: Values, items: int, reduces: bool) -> Values:
    """Repeat a call to fill the last group, and a lane to fill the padding of three.

    The call's own lane keeps a division defined. But it would not change `any` or `all`, so a
    function that `reduces` its lanes gets one from the call before.
    """
    count, lanes = values.shape
    block = np.empty((items, padded(lanes)), values.dtype)
    block[:count, :lanes] = values
    block[:count, lanes:] = np.roll(values[:, :1], int(reduces), 0)
    block[count:] = block[0]
    return block


def widened(values: Values) -> Values:
    """In a type whose own roundings, overflow and underflow are far below any bound here."""
    return values.astype(np.longdouble if values.dtype == np.float64 else np.float64)


@cache
def ulp_bound(function: str, scalar: Scalar, width: int) -> float:
    lines = Path(__file__).with_name("gentype_opencl.csv").read_text().splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    (row,) = (row for row in rows if (row["function"], row["type"]) == (function, scalar.name))
    return float(row["ulp"]) + float(row["ulp_per_lane"]) * width


class Findings:
    """Judges each form of a case, so that a fault in one does not hide those of the next."""

    def __init__(
        self, device: Device, function: str, scalar: Scalar, lanewise: bool = False
    ) -> None:
        self._lanewise = lanewise
        self._device, self._function, self._scalar = device, function, scalar
        self.flush = may_flush(device, scalar.dtype)
        self._faults = Faults()

    def compare(self, arguments: Sequence[Values], actual: Values, wanted: Expected) -> None:
        actual, exact = without_undefined(self._device, actual, np.asarray(wanted.values))
        ulp, bound = (None if x is None else np.asarray(x) for x in (wanted.ulp, wanted.bound))
        signed_zero = wanted.signed_zero and promises(self._device, "signed_zeros")
        rule: dict[str, Any] = {
            "ulp": ulp,
            "bound": bound,
            "signed_zero": signed_zero,
            "flush": self.flush,
        }
        if ulp is not None:
            self._record(arguments, judge_elements(actual, exact, **rule), float(ulp))
        types = ", ".join(map(_type_of, arguments))
        try:
            assert_close(actual, exact, what=f"{self._function}({types})", **rule)
        except Mismatch as failure:
            wrong, error, _ = judge_elements(actual, exact, **rule)
            sizes = np.where(wrong, np.fmin(error, np.inf), -1)
            kinds = _kinds(arguments, exact, self._lanewise)
            found, lines = np.unique(kinds[wrong]).tolist(), [str(failure)]
            for kind in found:
                worst = int(np.where(kinds == kind, sizes, -1).max(1).argmax())
                given = ", ".join(_show(values[worst]) for values in arguments)
                lines.append(f"call {worst}: {self._function}({given}) = {_show(actual[worst])}")
            form = _type_of(max(arguments, key=lambda values: values.shape[1]))
            if self._lanewise and len({values.shape[1] for values in arguments}) > 1:
                form += " with scalars"
            self._faults.add(
                form, found, Mismatch("\n".join(lines), failure.worst_error, failure.wrong_elements)
            )

    def conclude(self) -> None:
        __tracebackhide__ = True
        self._faults.conclude()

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


def _kinds(arguments: Sequence[Values], exact: Values, lanewise: bool) -> Values:
    """What is special about each result. For floats, that is the largest argument that it reads."""
    dtype = arguments[0].dtype
    if dtype.kind != "f":
        limits = np.iinfo(exact.dtype)
        at_a_limit = (exact == limits.min) | (exact == limits.max)
        return np.where(at_a_limit, "results at a limit", "ordinary values")
    sizes = [abs(values) for values in arguments if values.dtype == dtype]
    size = reduce(np.maximum, sizes if lanewise else [x.max(1, keepdims=True) for x in sizes])
    info = np.finfo(dtype)
    tests = {
        "NaN": np.isnan(size),
        "infinity": np.isinf(size),
        "zero": size == 0,
        "subnormal values": size < info.smallest_normal,
        "tiny values": size < np.sqrt(info.smallest_normal),
        "huge values": size > np.sqrt(info.max) / 2,
    }
    kinds = np.select(list(tests.values()), list(tests), "ordinary values")
    return np.broadcast_to(kinds, exact.shape)


_NAMES = {each.dtype: each.name for each in INTEGERS + FLOATS}


def _type_of(values: Values) -> str:
    name = _NAMES[values.dtype]
    return name if values.shape[1] == 1 else f"{name}{values.shape[1]}"


def _show(lanes: Values) -> str:
    texts = [_hexadecimal(x) if isinstance(x, float) else str(x) for x in lanes.tolist()]
    return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"


def _hexadecimal(value: float) -> str:
    digits, mark, exponent = value.hex().partition("p")
    return digits.rstrip("0").rstrip(".") + mark + exponent
