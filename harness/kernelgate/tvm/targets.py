"""The TVM target that stands for a device."""

from collections.abc import Callable
from typing import Any

import pytest

from kernelgate.backends import descriptors
from kernelgate.config.facts import Version
from kernelgate.device.api import Device
from kernelgate.errors import ArgumentError
from kernelgate.toolchain.build_options import split_preprocessor_options

#: The kind whose code TVM runs itself.
NATIVE_KIND = "llvm"
#: TVM's own default for OpenCL. A CPU driver allows thousands, and compiles slowly for them.
_OPENCL_THREADS = 256


def _llvm(device: Device) -> dict[str, Any]:
    if device.sanitized:
        pytest.skip("TVM compiles llvm code itself, so the target's sanitizer would see none of it")
    # Macros and include folders mean nothing to generated code, on any target.
    if others := split_preprocessor_options(device.build_options)[1]:
        raise ArgumentError(
            f"TVM compiles llvm code itself, so it cannot apply the build_options of "
            f"{device.target} ({' '.join(others)}); run this test on a target without them"
        )
    return {"kind": NATIVE_KIND}


def _opencl(device: Device) -> dict[str, Any]:
    limit = device.facts["max_group_size"]
    assert isinstance(limit, int)
    threads = min(limit, _OPENCL_THREADS)
    return {"kind": "opencl", "max_num_threads": threads, "max_threads_per_block": threads}


def _cuda(device: Device) -> dict[str, Any]:
    compute = device.facts["compute"]
    assert isinstance(compute, Version)
    return {
        "kind": "cuda",
        "arch": f"sm_{compute.major}{compute.minor}",
        "max_threads_per_block": device.facts["max_group_size"],
        "max_shared_memory_per_block": device.facts["local_memory"],
    }


#: By TVM's kind of target, which is the name of a backend or of its family.
_BY_KIND: dict[str, Callable[[Device], dict[str, Any]]] = {
    "llvm": _llvm,
    "opencl": _opencl,
    "cuda": _cuda,
}


def target_for(device: Device) -> dict[str, Any]:
    """What `tvm.target.Target` takes. Skips the case if TVM has no code for this device."""
    kind = descriptors()[device.backend].family or device.backend
    if kind not in _BY_KIND:
        pytest.skip(
            f"TVM generates no source for the backend {device.backend}, "
            f"only for {', '.join(_BY_KIND)}"
        )
    return _BY_KIND[kind](device)
