"""The GPU that a target with `arch` runs as: its macros, headers, facts and limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from kernelgate.backends.architectures import GpuArchitecture, find_architecture
from kernelgate.backends.common_gates import SUBSET_EXTENSIONS
from kernelgate.backends.cuda.architecture import Architecture, extensions
from kernelgate.backends.groups import LOCAL_ALIGNMENT, Grid, round_up
from kernelgate.backends.hip.discover import gfx_version
from kernelgate.backends.protocol import Argument, Geometry, KernelNeeds, LocalMemory
from kernelgate.config.facts import FactValue, Version
from kernelgate.errors import BuildError
from kernelgate.toolchain.source import Language

#: What llvm has only in NVIDIA's form: each feature's gate, and the first GPU that has it.
NVIDIA_FEATURES = {
    "int8_dot": ("int8", Version(6, 1)),
    "wmma": ("tensor_cores", Version(7)),
    "bf16_instructions": ("bf16", Version(8)),
    "fp8_instructions": ("fp8", Version(8, 9)),
}


@dataclass(frozen=True)
class Gpu:
    architecture: GpuArchitecture
    #: NVIDIA's compute capability, or AMD's gfx version.
    version: Version

    @classmethod
    def named(cls, text: str) -> Self:
        """Raises `ValueError`."""
        if (name := text.strip().lower()).startswith("gfx"):
            return cls(find_architecture(name), gfx_version(name))
        try:
            nvidia = Architecture.parse(text)
        except ValueError as error:
            raise ValueError(f"{error} (AMD's are written as gfx90a)") from None
        return cls(find_architecture(str(nvidia)), nvidia.compute)

    @property
    def name(self) -> str:
        return self.architecture.name

    @property
    def is_amd(self) -> bool:
        return self.architecture.vendor == "AMD"

    @property
    def in_lockstep(self) -> bool:
        """NVIDIA's lanes are scheduled independently from Volta on."""
        return self.is_amd or self.version < Version(7)

    @property
    def facts(self) -> dict[str, FactValue]:
        return {
            "gfx" if self.is_amd else "compute": self.version,
            "warp_size": self.architecture.warp_size,
            "max_group_size": self.architecture.limits.items,
            "local_memory": self.architecture.shared_memory,
        }

    @property
    def features(self) -> frozenset[str]:
        if self.is_amd:
            return SUBSET_EXTENSIONS - ({"cl_khr_fp16"} if self.version < Version(8) else set())
        own = {name for name, (_, since) in NVIDIA_FEATURES.items() if self.version >= since}
        return extensions(self.version) | own

    @property
    def flags(self) -> list[str]:
        """For native/cuda_on_host/architecture.h."""
        return [
            "-DKG_AMD" if self.is_amd else f"-DKG_SM={self.version.major}{self.version.minor}",
            f"-DKG_WARP_SIZE={self.architecture.warp_size}",
            *(["-DKG_LOCKSTEP"] if self.in_lockstep else []),
        ]

    @property
    def macros(self) -> list[str]:
        """The lines that define what the vendor's compiler does for just this architecture."""
        major, minor, _ = self.version
        if self.is_amd:
            processor = self.name.partition(":")[0]
            values = {f"__{processor}__": "1", f"__GFX{major}__": "1"}
            values["__amdgcn_processor__"] = f'"{processor}"'
        else:
            names = ["__CUDA_ARCH__", "__CUDA_ARCH_LIST__"]
            names += ["__CUDA_ARCH_FAMILY_SPECIFIC__"] * self.name.endswith(("a", "f"))
            names += ["__CUDA_ARCH_SPECIFIC__"] * self.name.endswith("a")
            values = dict.fromkeys(names, f"{major}{minor}0")
            if self.name.endswith("a"):
                values[f"__CUDA_ARCH_FEAT_SM{major}{minor}_ALL"] = "1"
        return [f"#define {name} {value}" for name, value in values.items()]

    def check_own_arrays(self, file: str, kernel: str, size: int) -> None:
        """Both vendors' compilers refuse a kernel whose own arrays do not fit."""
        if size > (limit := self.architecture.shared_memory):
            raise BuildError(
                f"{file}: error: kernel '{kernel}' declares {size:,} bytes of shared (local) "
                f"memory, which is over the limit of {limit:,} ({self.name})"
            )

    def plan_launch(
        self,
        kernel: str,
        arguments: Sequence[Argument],
        geometry: Geometry,
        needs: KernelNeeds,
        language: Language,
    ) -> Grid:
        """As the cuda backend does, which aligns `__local` arguments and opts in only for CUDA."""
        local_bytes = 0
        for each in arguments:
            if isinstance(each, LocalMemory):
                local_bytes = round_up(local_bytes, LOCAL_ALIGNMENT) + each.nbytes
        opt_in = language is not Language.OPENCL
        return self.architecture.plan_launch(kernel, geometry, needs, local_bytes, opt_in=opt_in)
