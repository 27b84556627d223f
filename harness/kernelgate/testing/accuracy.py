"""What a device promises of its arithmetic and math functions, and the record of what it kept."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.device.accuracy import Accuracy
from kernelgate.device.api import Device
from kernelgate.numerics.accuracy import Finding
from kernelgate.numerics.accuracy_bounds import Bound, Table, bound_for
from kernelgate.numerics.formats import Mask, Values
from kernelgate.numerics.functions import MathFunction
from kernelgate.testing.relaxed import promises

_DIVISION_ULP = {"float16": 1.0, "float32": 2.5, "float64": 0.0}
#: Double always rounds to nearest.
_ROUNDING_FACTS = {"float16": "half_rounding", "float32": "rounding"}
#: In the embedded profile, their zero results may always be +0.
_MAY_GIVE_PLUS_ZERO = ("add", "subtract", "multiply")


def table_of(device: Device) -> Table:
    """A device with a compute capability runs CUDA's library."""
    if "compute" in device.facts:
        return "cuda"
    return "embedded" if device.facts.get("profile") == "embedded" else "opencl"


def promise_of(
    device: Device, function: MathFunction, dtype: npt.DTypeLike
) -> tuple[MathFunction, Bound]:
    """The function and its bound, as this device's profile and rounding mode have them."""
    table, kind = table_of(device), np.dtype(dtype).name
    toward_zero = device.facts.get(_ROUNDING_FACTS.get(kind, "")) == "zero"
    if table == "embedded" and kind == "float32" and function.name in _MAY_GIVE_PLUS_ZERO:
        (output,) = function.outputs
        allows = partial(_is_plus_zero, output.wide)
        function = replace(function, outputs=(replace(output, allows=allows),))
    return function, bound_for(function.name, dtype, table, toward_zero)


def _is_plus_zero(operation: Callable[..., Values], result: Values, *arguments: Values) -> Mask:
    return np.asarray((result == 0) & ~np.signbit(result) & (operation(*arguments) == 0))


def may_flush(device: Device, dtype: npt.DTypeLike) -> bool:
    """Whether the device, or a build option, gives up this type's subnormal numbers."""
    if np.dtype(dtype) == np.float32:
        return not device.facts["denormals"]
    if np.dtype(dtype) == np.float64:
        return not promises(device, "double_denormals")
    return np.dtype(dtype) == np.float16 and not device.facts["half_denormals"]


def record(device: Device, function: str, type_name: str, width: int, finding: Finding) -> None:
    """A wrong value whose error has no size, such as a NaN, is recorded as infinitely wrong."""
    worst, worst_input = finding.worst, finding.worst_input
    if finding.fault and finding.fault.error > worst:
        worst, worst_input = finding.fault.error, finding.fault.arguments
    device.record_accuracy(
        Accuracy(
            function=function,
            type=type_name,
            width=width,
            worst=worst,
            bound=finding.bound.ulp,
            worst_input=worst_input,
            count=finding.count,
            profile=finding.profile,
        )
    )


def division_ulp(dtype: npt.DTypeLike) -> float:
    """The larger of OpenCL's and CUDA's bounds, as `ulp=` takes it: 0 is correctly rounded."""
    return _DIVISION_ULP[np.dtype(dtype).name]


def division_roundings(dtype: npt.DTypeLike) -> int:
    """The same bound as a count for `gamma`. One ULP is at most two roundoffs."""
    return max(1, round(2 * division_ulp(dtype)))


def accumulator(dtype: npt.DTypeLike) -> np.dtype[Any]:
    """The type that kernels compute in: float for half, and any other type itself."""
    return np.dtype(np.float32) if np.dtype(dtype) == np.float16 else np.dtype(dtype)
