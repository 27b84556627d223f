"""What a device promises of its math functions, and the record of what it kept."""

import numpy as np
import numpy.typing as npt

from kernelgate.device.accuracy import Accuracy
from kernelgate.device.api import Device
from kernelgate.numerics.accuracy import Finding
from kernelgate.numerics.accuracy_bounds import Table
from kernelgate.testing.relaxed import promises


def table_of(device: Device) -> Table:
    """A device with a compute capability runs CUDA's library."""
    return "cuda" if "compute" in device.facts else "opencl"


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
