"""A cuda target with NVRTC and no GPU. Its facts follow from its architecture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kernelgate.backends.cuda import libnvrtc, portable
from kernelgate.backends.cuda.architecture import Architecture
from kernelgate.backends.cuda.compiled import Compiled
from kernelgate.backends.cuda.nvrtc import compile_source
from kernelgate.backends.protocol import Connection, DeviceInfo, Discovery
from kernelgate.config.facts import Facts, FactValue, Version
from kernelgate.config.model import Target
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.toolchain.build_options import keep_architecture
from kernelgate.toolchain.source import Parameter, Source


@dataclass(frozen=True)
class UnloadedModule:
    native: Compiled

    @property
    def kernels(self) -> Mapping[str, Sequence[Parameter]]:
        return {name: each.parameters for name, each in self.native.kernels.items()}

    @property
    def log(self) -> str:
        return self.native.log


@dataclass(frozen=True)
class CudaCompiler:
    arch: str

    def build(self, source: Source) -> UnloadedModule:
        keep_architecture(source.options, self.arch)
        return UnloadedModule(compile_source(source, self.arch))


def connect(target: Target) -> Connection:
    try:
        nvrtc = libnvrtc.load()
    except ToolchainError as error:
        reason = str(error).removesuffix(f": {libnvrtc.INSTALL_NVRTC}")
        return Connection(Discovery(None, reason, libnvrtc.INSTALL_NVRTC))
    arch = Architecture.parse(target.options.arch[0])
    if not _knows(nvrtc, arch):
        return Connection(Discovery(None, nvrtc.refusal(str(arch)), _remedy(nvrtc, arch)))
    return Connection(Discovery(_describe(arch, nvrtc.version)), CudaCompiler(str(arch)))


def _knows(nvrtc: libnvrtc.Nvrtc, arch: Architecture) -> bool:
    if arch.suffix and arch.compute in nvrtc.computes:
        try:  # NVRTC does not list which architectures take a suffix.
            nvrtc.compile("", "empty.cu", [f"-arch={arch}"])
        except BuildError:
            return False
    return arch.compute in nvrtc.computes


def _remedy(nvrtc: libnvrtc.Nvrtc, arch: Architecture) -> str:
    change = "change the target's `arch`"
    if Version(5) <= arch.compute < nvrtc.computes[0]:
        return f"{change}, or {libnvrtc.USE_NVRTC_12}"
    if arch.compute > nvrtc.computes[-1]:
        return f"{change}, or pip install --upgrade nvidia-cuda-nvrtc"
    return change


def _describe(arch: Architecture, nvrtc: Version) -> DeviceInfo:
    values: dict[str, FactValue] = {
        "name": str(arch),
        "type": "gpu",
        "vendor": "NVIDIA",
        # The CUDA programming guide gives these two for every architecture since 2.0.
        "max_group_size": 1024,
        "local_memory": 48 << 10,
        # No architecture fixes this. It is small, so that tests make no huge inputs for nothing.
        "max_allocation": 1 << 30,
        "denormals": True,
        "half_denormals": True,
        "compute": arch.compute,
        "cuda": nvrtc,
        "nvrtc": nvrtc,
    }
    facts = Facts(values, portable.extensions(arch.compute))
    return DeviceInfo(str(arch), "gpu", f"NVRTC {nvrtc}", "CUDA", str(nvrtc), facts)
