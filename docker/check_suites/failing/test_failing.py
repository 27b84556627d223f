"""Wrong on purpose: docker/check needs a red run."""

from pathlib import Path

import numpy as np
import pytest

import kernelgate


def test_off_by_one(device):
    program = device.build(Path(__file__).with_name("off_by_one.cl"))
    indices = device.empty((64,), np.int32)
    program.write_indices(indices, global_size=64)
    kernelgate.assert_close(indices.get(), np.arange(64, dtype=np.int32), ulp=0)


@pytest.mark.only_on("llvm", reason="it is CUDA source")
def test_race(device):
    program = device.build(Path(__file__).with_name("race.cu"))
    program.reverse(device.empty(64, np.int32), grid=1, block=64)
