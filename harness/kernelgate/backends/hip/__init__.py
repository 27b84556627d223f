"""The hip backend: hipcc's compiler builds a kernel for an AMD architecture. Nothing is run."""

from dataclasses import dataclass, field

from kernelgate.backends.common_gates import COMMON_GATES, OUTSIDE_THE_SUBSET
from kernelgate.backends.hip.discover import FEATURES, gfx_version
from kernelgate.config.facts import FactKind
from kernelgate.config.model import Descriptor, Mode, Target
from kernelgate.toolchain.build_options import keep_architecture


@dataclass(frozen=True)
class Options:
    #: Each becomes a target.
    arch: tuple[str, ...] = ("gfx90a",)
    #: The name or path of hipcc.
    compiler: str | None = field(default=None, metadata={"path": True})


def check(target: Target) -> None:
    architectures = (target.options or Options()).arch
    if not architectures:
        raise ValueError("arch is empty: name an architecture, such as gfx90a")
    for arch in architectures:
        gfx_version(arch)
        keep_architecture(target.build_options, arch)


DESCRIPTORS = (
    Descriptor(
        name="hip",
        driver=f"{__name__}.driver",
        needs="`pip install msgpack pyelftools`, hipcc, and clang or gcc",
        options=Options,
        facts={"gfx": FactKind.VERSION, "hip": FactKind.VERSION},
        gates={
            "fp16": ("cl_khr_fp16",),
            "fp64": ("cl_khr_fp64",),
            "int32_atomics": ("true",),
            "int64_atomics": ("true",),
            "int8": ("int8_dot",),
            "bf16": ("matrix_cores",),  # The first instructions for bf16 came with them.
            "fp8": ("fp8_instructions",),
            "tensor_cores": ("matrix_cores",),
            **OUTSIDE_THE_SUBSET,
            **COMMON_GATES,
        },
        features=frozenset(FEATURES),
        modes=frozenset({Mode.COMPILE}),
        split_on="arch",
        check=check,
    ),
)
