"""cl_khr_fp16 lets a device flush subnormal halves when it computes, if it says so."""

import numpy as np
import numpy.typing as npt

from kernelgate import Device
from kernelgate.testing import Values


def may_flush(device: Device, *values: Values) -> npt.NDArray[np.bool_]:
    """Where any of these inputs and exact results is one that the device may take for zero."""
    sizes = abs(np.array(values, np.float64))
    if device.facts["half_denormals"]:
        return np.zeros(sizes.shape[1:], bool)
    return np.asarray(((sizes > 0) & (sizes < 2.0**-14)).any(0))
