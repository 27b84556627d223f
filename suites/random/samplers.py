"""How the kernels of samplers.cl are launched."""

from pathlib import Path
from typing import Any

import numpy as np

from kernelgate import Array, Device, Program
from kernelgate.testing import Values, grid

SOURCE = Path(__file__).with_name("samplers.cl")
VALUES_PER_WORK_ITEM = {"uniform": 4, "normal": 4, "truncated_normal": 1, "gamma": 1}
#: A normal value needs a logarithm that is accurate near 1. NaN marks a draw that is still to come.
GATES = {
    "uniform": (),
    "normal": ("strict_math",),
    "truncated_normal": ("strict_math", "nonfinite"),
    "gamma": ("strict_math",),
}


def sample(
    name: str,
    device: Device,
    program: Program,
    dtype: np.dtype[Any],
    n: int,
    key: Values,
    *parameters: float,
) -> Array:
    out, sizes = device.empty(n, dtype), grid(device, -(-n // VALUES_PER_WORK_ITEM[name]))
    program[f"sample_{name}"](out, n, key, *parameters, **sizes)
    return out
