"""An operation is a row of data: a kernel, how to launch it, and a reference."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pytest

from kernelgate.device.api import Array, Device, Program
from kernelgate.errors import ArgumentError
from kernelgate.numerics.compare import assert_close
from kernelgate.numerics.formats import Values
from kernelgate.testing.accuracy import may_flush
from kernelgate.testing.choices import Choice, parametrize
from kernelgate.testing.relaxed import promises, tamed, without_undefined
from kernelgate.testing.scalars import FLOAT, Scalar
from kernelgate.testing.shapes import SANITIZED_GROUPS, SIZES, Shape, group_size


@dataclass(frozen=True)
class Expected:
    """A reference with the rule for meeting it, as `assert_close` takes them."""

    values: npt.ArrayLike
    ulp: npt.ArrayLike | None = None
    bound: npt.ArrayLike | None = None
    ordered: bool = True
    signed_zero: bool = True


@dataclass(frozen=True)
class Operation(Choice):
    name: str
    source: Path
    #: `(rng, dtype, *shape.extents, **shape.options)` gives the arguments of the next two.
    inputs: Callable[..., tuple[Any, ...]]
    #: `(device, program, *arguments)` gives an output, or a dict of named outputs.
    launch: Callable[..., Array | Values | Mapping[str, Array | Values]]
    #: `(*arguments)` gives the same from the host alone. A bare array must be met exactly.
    reference: Callable[..., Expected | Values | Mapping[str, Expected | Values]]
    types: Sequence[Scalar] = (FLOAT,)
    shapes: Sequence[Shape] = SIZES
    defines: Mapping[str, object] = field(default_factory=dict)
    #: How many groups an extent keeps under a sanitizer. Two, if the work grows with its square.
    sanitized_groups: int = SANITIZED_GROUPS

    def __post_init__(self) -> None:
        if not (self.types and self.shapes):
            raise ArgumentError(f"the operation {self.name} needs a type and a shape")

    def __str__(self) -> str:
        return self.name

    def check(self, device: Device, rng: np.random.Generator, scalar: Scalar, shape: Shape) -> None:
        __tracebackhide__ = True
        program = build(device, self.source, scalar, **self.defines)
        extents = shape.on(device, self.sanitized_groups).extents
        arguments = self.inputs(rng, scalar.dtype, *extents, **shape.options)
        arguments = tuple(tamed(device, each) for each in arguments)
        outputs = _named(self.launch(device, program, *arguments))
        references = _named(self.reference(*arguments))
        if not outputs or outputs.keys() != references.keys():
            raise ArgumentError(
                f"{self.name}: the launch gave {list(outputs)}, the reference {list(references)}"
            )
        for name, output in outputs.items():
            _compare(device, name, output, references[name])


def operation_cases(operations: Iterable[Operation]) -> pytest.MarkDecorator:
    """Run a test of `operation`, `scalar` and `shape` for each row's types and shapes."""
    rows = [(op, scalar, shape) for op in operations for scalar in op.types for shape in op.shapes]
    return parametrize(["operation", "scalar", "shape"], rows)


def build(device: Device, source: Path, scalar: Scalar = FLOAT, /, **defines: object) -> Program:
    """Build with `T` as the type, `T_BITS` as its width and `GROUP` as `group_size(device)`."""
    standard = {"T": scalar.name, "T_BITS": 8 * scalar.dtype.itemsize, "GROUP": group_size(device)}
    return device.build(source, {**standard, **defines})


def _named(result: object) -> Mapping[str, Any]:
    return result if isinstance(result, Mapping) else {"result": result}


def _compare(device: Device, name: str, output: Array | Values, wanted: Expected | Values) -> None:
    __tracebackhide__ = True
    actual = output.get() if isinstance(output, Array) else output
    rule = wanted if isinstance(wanted, Expected) else Expected(wanted)
    # A device without a type's subnormals may flush what it computes, but not what it only moves.
    computed = rule.ulp is not None or rule.bound is not None
    actual, values = without_undefined(device, actual, rule.values)
    assert_close(
        actual,
        values,
        ulp=rule.ulp,
        bound=rule.bound,
        ordered=rule.ordered,
        signed_zero=rule.signed_zero and promises(device, "signed_zeros"),
        flush=computed and may_flush(device, actual.real.dtype),
        what=name,
    )
