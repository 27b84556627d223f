import shlex
from dataclasses import replace

import pytest

from kernelgate.backends import cuda
from kernelgate.backends.llvm import Options
from kernelgate.config.facts import Version
from kernelgate.config.model import Target
from kernelgate.device.api import open_device
from kernelgate.device.host import DeviceHost
from kernelgate.toolchain.compiler import find_clang


@pytest.fixture
def device(device_on):
    return device_on("llvm")


@pytest.fixture(scope="module", params=["host", "sanitized", "gpu"])
def cuda_device(request, device_on):
    """For CUDA source: llvm, llvm with `sanitize`, and a GPU if there is one."""
    if request.param == "host":
        yield device_on("llvm")
        return
    target = Target("llvm", "llvm", Options(), sanitize=True)
    with open_device(gpu_target() if request.param == "gpu" else target) as opened:
        yield opened


@pytest.fixture(scope="session", params=["host", "gpu"])
def hopper(request):
    """llvm as sm_90, and a GPU that has at least its instructions."""
    target = Target("llvm", "llvm", Options(arch=("sm_90",)))
    with open_device(gpu_target() if request.param == "gpu" else target) as opened:
        if opened.facts["compute"] < Version(9):
            pytest.skip("needs compute capability 9.0")
        yield opened


def gpu_target():
    target = Target("cuda", "cuda", cuda.Options())
    host = DeviceHost(target)
    reason = host.discovery.reason
    host.stop()
    if reason.startswith(("no NVIDIA driver", "no CUDA device:", "PyCUDA is not installed")):
        pytest.skip(f"needs a CUDA GPU: {reason}")
    return target


@pytest.fixture(scope="session")
def unchecked():
    """A device with `checks: []`, for what a faulty kernel does when nothing stops it."""
    with open_device(Target("llvm", "llvm", Options(checks=()))) as device:
        yield device


@pytest.fixture
def target():
    """`target(compiler, env=...)` is an llvm target of the test's own."""
    plain = Target("llvm", "llvm")
    return lambda compiler=None, **changes: replace(
        plain, options=Options(compiler and str(compiler)), **changes
    )


@pytest.fixture(scope="session")
def wrap_clang():
    """Writes a script that runs some shell commands and then the real clang."""

    def write(path, commands):
        path.write_text(f'#!/bin/sh\n{commands}\nexec {shlex.join(find_clang())} "$@"\n')
        path.chmod(0o755)
        return path

    return write
