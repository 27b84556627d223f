"""Finds a target's CUDA device and opens it. Only device processes import this."""

from dataclasses import replace
from typing import Any

from kernelgate.backends.cuda import compile_only, libnvrtc, portable, probe
from kernelgate.backends.cuda.choice import choose
from kernelgate.backends.protocol import Connection, DeviceInfo, Discovery
from kernelgate.config.facts import Facts, FactValue, Version
from kernelgate.config.model import Target
from kernelgate.errors import ToolchainError


def connect(target: Target) -> Connection:
    if target.compile_only:
        return compile_only.connect(target)
    if target.sanitize:
        from kernelgate.backends.cuda import sanitized

        return sanitized.connect(target, _connect_to_gpu)
    return _connect_to_gpu(target)


def _connect_to_gpu(target: Target) -> Connection:
    if fault := probe.driver_fault():
        return Connection(fault)
    try:
        import pycuda.driver as cuda
    except ImportError as error:
        return Connection(_without_pycuda(error))
    from kernelgate.backends.cuda.runtime import CudaDriver

    try:
        compiler = libnvrtc.load()
    except ToolchainError as error:
        reason = str(error).removesuffix(f": {libnvrtc.INSTALL_NVRTC}")
        return Connection(Discovery(None, reason, libnvrtc.INSTALL_NVRTC))
    try:
        cuda.init()
        major, rest = divmod(cuda.get_driver_version(), 1000)
        version = Version(major, rest // 10)
        devices = [cuda.Device(index) for index in range(cuda.Device.count())]
        described = [_describe(each, version, compiler.version) for each in devices]
    except cuda.Error as error:
        return Connection(Discovery(None, f"a CUDA query failed: {error}", "run nvidia-smi"))
    if version.major < compiler.version.major:
        reason = f"the driver, for CUDA {version}, cannot load NVRTC {compiler.version}'s code"
        return Connection(Discovery(None, reason, f"update it, or {libnvrtc.USE_NVRTC_12}"))
    index, discovery = choose(described, target, compiler.computes)
    if index is None:
        return Connection(discovery)
    try:
        return Connection(discovery, CudaDriver(devices[index]))
    except cuda.Error as error:
        reason = f"{described[index].name} cannot be opened: {error}"
        remedy = "check its free memory and compute mode with nvidia-smi"
        return Connection(replace(discovery, device=None, reason=reason, remedy=remedy))


def _without_pycuda(error: ImportError) -> Discovery:
    if isinstance(error, ModuleNotFoundError) and error.name == "pycuda":
        return Discovery(
            None,
            "PyCUDA is not installed",
            "pip install 'kernelgate[cuda]' (it builds with g++ and the CUDA toolkit)",
        )
    return Discovery(
        None,
        f"PyCUDA does not load: {error}",
        "pip install --force-reinstall --no-cache-dir pycuda",
    )


def _describe(device: Any, cuda_version: Version, nvrtc_version: Version) -> DeviceInfo:
    compute = Version(*device.compute_capability())
    values: dict[str, FactValue] = {
        "name": device.name(),
        "type": "gpu",
        "vendor": "NVIDIA",
        "max_group_size": device.max_threads_per_block,
        "local_memory": device.max_shared_memory_per_block,
        "max_allocation": device.total_memory(),
        "denormals": True,
        "half_denormals": True,
        "compute": compute,
        "cuda": cuda_version,
        "nvrtc": nvrtc_version,
    }
    release = probe.driver_version()
    driver = f"NVIDIA {release}".strip() + f", CUDA {cuda_version}, NVRTC {nvrtc_version}"
    facts = Facts(values, portable.extensions(compute))
    return DeviceInfo(device.name(), "gpu", driver, "CUDA", release or str(cuda_version), facts)
