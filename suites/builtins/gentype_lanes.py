"""A built-in or operator that works lane by lane, as a row of data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from kernelgate import Device
from kernelgate.testing import Choice, Expected, Scalar, Values, thinned
from kernelgate.testing.accuracy import may_flush
from kernelgate.testing.relaxed import admitted

from .gentype import INTEGERS, Batch, Family, Findings
from .gentype_inputs import is_subnormal, operands

#: How far beyond their type the integers in a reference get: not at all, by a bit, or by many.
Reach = Literal["none", "sum", "product"]


@dataclass(frozen=True)
class Form:
    """What a reference may know of the type and width that it is asked about."""

    scalar: Scalar
    width: int

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.scalar.dtype

    @property
    def bits(self) -> int:
        return 8 * self.dtype.itemsize

    def exact(self, values: Values, reach: Reach) -> Values:
        """Integers in a type that cannot overflow. Python's are slow, so they come last."""
        if self.dtype.kind == "f" or reach == "none":
            return values
        if self.bits == 64:
            return values.astype(object)
        # x * y + z of 32 bits fits 64 with the same signedness, where a difference needs a sign.
        unsigned = self.dtype == np.uint32 and reach == "product"
        return values.astype(np.uint64 if unsigned else np.int64)

    def wrap(self, exact: Values, dtype: str | None = None) -> Values:
        """The low bits, as this type or another."""
        if exact.dtype == object:
            exact = (exact & (1 << 64) - 1).astype(np.uint64)
        return exact.astype(dtype or self.dtype)

    def saturate(self, exact: Values) -> Values:
        limits = np.iinfo(self.dtype)
        return np.asarray(np.clip(exact, limits.min, limits.max).astype(self.dtype))

    def no_overflow(self, exact: Values) -> Values:
        """Where a result is defined: unsigned arithmetic wraps, and signed must fit."""
        limits = np.iinfo(self.dtype)
        return np.asarray((exact >= limits.min) & (exact <= limits.max) | (limits.min == 0))

    def truth(self, holds: Values) -> Values:
        """True is 1 for a scalar, and has all bits set in a vector."""
        return np.where(holds, 1 if self.width == 1 else -1, 0).astype(f"i{self.dtype.itemsize}")

    def chosen(self, condition: Values) -> Values:
        """A scalar condition is tested against zero, and a vector's lanes by their top bit."""
        return np.asarray(condition != 0 if self.width == 1 else condition >> self.bits - 1 != 0)


@dataclass(frozen=True)
class Lanewise(Choice):
    name: str
    #: For each overload, whether each argument is a vector or a scalar: "vv vs".
    overloads: str
    #: `(form, *arguments)`, with `Form.exact` arguments. A bare array must be met bit for bit.
    reference: Callable[..., Values | Expected]
    types: Sequence[Scalar] = INTEGERS
    #: `(form, *arguments)` says where the specification defines a result. No other lane is sent.
    defined: Callable[..., Values] | None = None
    #: `(rng, dtype, arity, width, level)` gives the arguments.
    inputs: Callable[..., list[Values]] = operands
    reach: Reach = "product"

    def __str__(self) -> str:
        return self.name

    @property
    def calls(self) -> dict[str, str]:
        """The overloads, by their names in the kernel."""
        return {
            f"{self.name}_{overload}" if "s" in overload else self.name: overload
            for overload in self.overloads.split()
        }

    def check(
        self, family: Family, device: Device, rng: np.random.Generator, scalar: Scalar, level: str
    ) -> None:
        __tracebackhide__ = True
        kernel = family.build(device, scalar, level)
        findings = Findings(device, self.name, scalar, lanewise=True)
        batches, expectations = [], []
        for width in kernel.forms:
            form = Form(scalar, width)
            for call, overload in self.calls.items():
                if width == 1 and "s" in overload:
                    continue
                with np.errstate(all="ignore"):
                    lanes = self._arguments(device, rng, form, overload, level)
                    lanes = [thinned(device, x) for x in lanes]
                    wanted = self.reference(form, *(form.exact(x, self.reach) for x in lanes))
                if isinstance(wanted, Expected):
                    like = lanes[0]
                else:
                    like, wanted = wanted, Expected(wanted)
                sent = [x[:, :1] if k == "s" else x for x, k in zip(lanes, overload, strict=True)]
                batches.append(Batch(call, width, sent, like))
                expectations.append(wanted)
        for batch, actual, wanted in zip(batches, kernel.run(batches), expectations, strict=True):
            findings.compare(batch.arguments, actual, wanted)
        findings.conclude()

    def _arguments(
        self, device: Device, rng: np.random.Generator, form: Form, overload: str, level: str
    ) -> list[Values]:
        """All at the form's width, with a scalar repeated in each lane."""
        drawn = self.inputs(rng, form.dtype, len(overload), form.width, level)
        lanes = [
            x[:, :1].repeat(form.width, 1) if kind == "s" else x
            for x, kind in zip(drawn, overload, strict=True)
        ]
        usable = np.all([admitted(device, x) for x in lanes], 0)
        if self.defined:
            usable &= self.defined(form, *(form.exact(x, self.reach) for x in lanes))
        if may_flush(device, form.scalar.dtype):
            usable &= ~np.any([is_subnormal(x) for x in lanes], 0)
        if usable.all():
            return lanes
        # An unusable lane copies a usable one of its call, which keeps the scalars as they are.
        rows = np.flatnonzero(usable.any(1))
        usable = usable[rows]
        source = np.where(usable, np.arange(form.width), usable.argmax(1)[:, None])
        source += rows[:, None] * form.width
        return [x.take(source) for x in lanes]


def calls_of(functions: Iterable[Lanewise]) -> list[str]:
    return [call for function in functions for call in function.calls]
