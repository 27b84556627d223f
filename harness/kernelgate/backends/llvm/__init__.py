"""The llvm backend: clang compiles a kernel to host code, with no OpenCL involved."""

from dataclasses import dataclass, field

from kernelgate.backends.common_gates import COMMON_GATES, NO_TENSOR_TYPES, OUTSIDE_THE_SUBSET
from kernelgate.backends.llvm.visibility import EXPOSURE
from kernelgate.backends.protocol import Check
from kernelgate.config.facts import FactKind
from kernelgate.config.model import Descriptor, Mode


@dataclass(frozen=True)
class Options:
    #: The clang to use, by path or by its name on PATH. Default: pip's, else one on PATH.
    compiler: str | None = field(default=None, metadata={"path": True})
    #: What is checked at each access.
    checks: tuple[Check, ...] = tuple(Check)


DESCRIPTORS = (
    Descriptor(
        name="llvm",
        driver=f"{__name__}.driver",
        needs="`pip install pyelftools`, and clang 15 or later with a linker (or ziglang)",
        options=Options,
        facts={"clang": FactKind.VERSION},
        gates={
            "fp16": ("true",),
            "fp64": ("true",),
            "int32_atomics": ("true",),
            "int64_atomics": ("true",),
            **NO_TENSOR_TYPES,
            **OUTSIDE_THE_SUBSET,
            **COMMON_GATES,
        },
        modes=frozenset({Mode.RUN, Mode.SANITIZE}),
        exposure=EXPOSURE,
    ),
)
