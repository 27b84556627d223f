import os

import pytest

TARGETS = os.environ.get("KERNELGATE_TEST_TARGETS", "llvm,opencl-cpu").replace(",", " ").split()


@pytest.fixture(scope="module", params=TARGETS)
def device(request, device_on):
    """Each target in turn. OpenCL gets a kernel untranslated, so it checks the expected values."""
    return device_on(request.param)


@pytest.fixture(scope="module", params=[name for name in TARGETS if not name.startswith("opencl")])
def translating_device(request, device_on):
    return device_on(request.param)
