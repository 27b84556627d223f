import os

import pytest

from kernelgate.backends.llvm import Options
from kernelgate.config.model import Target
from kernelgate.device.api import open_device

TARGETS = os.environ.get("KERNELGATE_TEST_TARGETS", "llvm,opencl-cpu").replace(",", " ").split()
#: llvm translates only when it is told to.
TRANSLATED = "llvm-translated"
TRANSLATING = [TRANSLATED if n == "llvm" else n for n in TARGETS if not n.startswith("opencl")]


@pytest.fixture(scope="session")
def named_device(device_on):
    target = Target(TRANSLATED, "llvm", Options(), build_options=("--translate",))
    with open_device(target) as translated:
        yield lambda name: translated if name == TRANSLATED else device_on(name)


@pytest.fixture(scope="module", params=list(dict.fromkeys(TARGETS + TRANSLATING)))
def device(request, named_device):
    """Each target in turn. OpenCL gets a kernel untranslated, so it checks the expected values."""
    return named_device(request.param)


@pytest.fixture(scope="module", params=TRANSLATING)
def translating_device(request, named_device):
    return named_device(request.param)
