"""The TVM target that stands for a device."""

from collections.abc import Callable
from typing import Any

import pytest

from kernelgate.config.facts import Version
from kernelgate.device.api import Device

#: The kind whose code TVM runs itself.
HOST = "llvm"
#: TVM's own default for OpenCL. A CPU driver allows thousands, and compiles slowly for them.
_OPENCL_THREADS = 256


def _llvm(device: Device) -> dict[str, Any]:
    if device.sanitized:
        pytest.skip("TVM compiles llvm code itself, so the target's sanitizer would see none of it")
    return {"kind": HOST}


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


_BY_BACKEND: dict[str, Callable[[Device], dict[str, Any]]] = {
    "llvm": _llvm,
    "opencl": _opencl,
    "opencl-cpu": _opencl,
    "cuda": _cuda,
}


def target_for(device: Device) -> dict[str, Any]:
    """What `tvm.target.Target` takes. Skips the case if TVM has no code for this device."""
    if device.backend not in _BY_BACKEND:
        pytest.skip(
            f"TVM generates no source for the backend {device.backend}, "
            f"only for {', '.join(_BY_BACKEND)}"
        )
    return _BY_BACKEND[device.backend](device)
