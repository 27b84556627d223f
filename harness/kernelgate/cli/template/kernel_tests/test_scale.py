"""A test that takes `device` runs once for each target in kernelgate.yaml."""

from pathlib import Path

import numpy as np
import pytest

import kernelgate

GROUP_SIZE = 64


@pytest.mark.parametrize("count", [1, GROUP_SIZE, 1000])
def test_scale(device: kernelgate.Device, rng: np.random.Generator, count: int) -> None:
    program = device.build(Path(__file__).with_name("scale.cl"))
    x = rng.random(count, dtype=np.float32)
    y = device.empty(x.shape, x.dtype)  # Poisoned, so an unwritten element fails.
    groups = -(-count // GROUP_SIZE)

    program.scale(
        device.array(x), y, 2.5, count, global_size=groups * GROUP_SIZE, local_size=GROUP_SIZE
    )

    # One multiplication is correctly rounded on every target, as it is in numpy.
    kernelgate.assert_close(y.get(), np.float32(2.5) * x, ulp=0)
