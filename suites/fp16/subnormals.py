"""cl_khr_fp16 lets a device flush subnormal halves when it computes, if it says so."""

from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate import Device
from kernelgate.testing import Values

CL_FP_DENORM = 1


def may_flush(device: Device, *values: Values) -> npt.NDArray[np.bool_]:
    """Where any of these inputs and exact results is one that the device may take for zero."""
    sizes = abs(np.array(values, np.float64))
    if "opencl" not in device.facts or device.call(_half_config) & CL_FP_DENORM:
        return np.zeros(sizes.shape[1:], bool)
    return np.asarray(((sizes > 0) & (sizes < 2.0**-14)).any(0))


def _half_config(native: Any) -> int:
    return int(native.device.half_fp_config)
