"""The llvm backend: clang compiles a kernel to host code, with no OpenCL involved."""

from dataclasses import dataclass, field

from kernelgate.backends.common_gates import (
    COMMON_GATES,
    DOT_PRODUCT_EXTENSION,
    IMAGE_EXTENSIONS,
    IMAGE_GATES,
    SUB_GROUP_EXTENSIONS,
    SUBSET_EXTENSIONS,
)
from kernelgate.backends.cuda.architecture import respell_version
from kernelgate.backends.llvm.gpu import NVIDIA_FEATURES, Gpu
from kernelgate.backends.llvm.visibility import EXPOSURE
from kernelgate.backends.protocol import Check
from kernelgate.config.facts import FactKind
from kernelgate.config.model import Descriptor, Mode, Target


@dataclass(frozen=True)
class Options:
    #: The clang to use, by path or by its name on PATH. Default: pip's, else one on PATH.
    compiler: str | None = field(default=None, metadata={"path": True})
    #: What is checked at each access.
    checks: tuple[Check, ...] = tuple(Check)
    #: The GPU to run as, such as sm_75 or gfx90a. Each becomes a target.
    arch: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "arch", tuple(Gpu.named(each).name for each in self.arch))


def _languages(target: Target) -> tuple[str, ...]:
    is_amd = any(Gpu.named(each).is_amd for each in (target.options or Options()).arch)
    return ("opencl", "cuda", "hip") if is_amd else ("opencl", "cuda")


DESCRIPTORS = (
    Descriptor(
        name="llvm",
        driver=f"{__name__}.driver",
        needs="`pip install pyelftools`, and clang 15 or later with a linker (or ziglang)",
        options=Options,
        languages=_languages,
        facts={
            "clang": FactKind.VERSION,
            "opencl_c": FactKind.VERSION,
            # Only a target with `arch` has these: the last, and one of the others.
            "compute": FactKind.VERSION,
            "gfx": FactKind.VERSION,
            "warp_size": FactKind.NUMBER,
        },
        gates={
            "fp16": ("cl_khr_fp16",),
            "fp64": ("true",),
            "int32_atomics": ("true",),
            "int64_atomics": ("true",),
            **{gate: (feature,) for feature, (gate, _) in NVIDIA_FEATURES.items()},
            **IMAGE_GATES,
            "subgroups": ("true",),
            "c11_atomics": ("true",),
            "ordered_atomics": ("true",),
            "work_group_functions": ("true",),
            **COMMON_GATES,
        },
        features=SUBSET_EXTENSIONS
        | SUB_GROUP_EXTENSIONS
        | IMAGE_EXTENSIONS
        | {DOT_PRODUCT_EXTENSION, *NVIDIA_FEATURES},
        respell_version=respell_version,
        split_on="arch",
        modes=frozenset({Mode.RUN, Mode.SANITIZE}),
        emulates=True,
        builds_mutants=True,
        exposure=EXPOSURE,
    ),
)
