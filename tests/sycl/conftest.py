import os

import pytest

from kernelgate.backends import descriptors
from kernelgate.backends.sycl.discover import find_toolchain
from kernelgate.config.bundled import CONFIGS
from kernelgate.device.api import open_device
from kernelgate.errors import MissingTool
from kernelgate.matrix import load_matrix


@pytest.fixture(scope="session")
def toolchain():
    """A compiler that KERNELGATE_SYCL names must work. With none named or found, tests skip."""
    try:
        return find_toolchain(None)
    except MissingTool as error:
        if os.environ.get("KERNELGATE_SYCL"):
            raise
        pytest.skip(f"{error}, and KERNELGATE_SYCL names none")


@pytest.fixture(scope="session")
def device(toolchain):
    matrix = load_matrix(CONFIGS / "sycl.yaml", descriptors(), environ={}, cwd=CONFIGS)
    with open_device(matrix.targets[0]) as opened:
        yield opened
