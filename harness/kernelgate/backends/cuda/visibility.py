"""Shows a foreign process one GPU, or none."""

import os
from typing import Any

from kernelgate.backends.cuda.sanitizer import attach
from kernelgate.backends.cuda.sanitizer.log import faults_by_kernel
from kernelgate.config.model import Exposure, Sanitizer

_VISIBLE = "CUDA_VISIBLE_DEVICES"


def show(native: Any) -> dict[str, str | None]:
    gpus = native.driver.Device
    index = next(each for each in range(gpus.count()) if gpus(each) == native.device)
    return variables_for(index, os.environ.get(_VISIBLE))


def variables_for(index: int, visible: str | None) -> dict[str, str | None]:
    """`index` counts among the GPUs that `visible` lists, by number or by UUID."""
    return {
        _VISIBLE: visible.split(",")[index].strip() if visible else str(index),
        "CUDA_DEVICE": "0",  # PyCUDA's choice among the visible ones.
        "TVM_TEST_TARGETS": "cuda",
    }


EXPOSURE = Exposure(show, hide={_VISIBLE: ""}, sanitizer=Sanitizer(attach, faults_by_kernel))
