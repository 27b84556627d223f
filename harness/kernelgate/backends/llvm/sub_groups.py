"""What OpenCL C's sub-groups ask of a build. The dialect's sub_groups.hpp has the functions."""

import re

from kernelgate.backends.llvm.cuda.lockstep import keep_step_at
from kernelgate.errors import BuildError

#: What warps.cpp can run.
_SIZES = (1, 2, 4, 8, 16, 32, 64)
_NON_UNIFORM = re.compile(
    r"^declare [^@\n]*(@_Z\d+sub_group_"
    r"(?:non_uniform|clustered|shuffle|rotate|elect|broadcast_first|balloti)\w*)\(",
    re.MULTILINE,
)


def with_active_items(module: str) -> str:
    """Lets the non-uniform functions tell which work-items call them together."""
    functions = _NON_UNIFORM.findall(module)
    return keep_step_at(module, functions) if functions else module


def check_size(file: str, kernel: str, size: int | None) -> None:
    if size is not None and size not in _SIZES:
        raise BuildError(
            f"{file}: error: kernel '{kernel}' has intel_reqd_sub_group_size({size}), "
            f"and llvm has the powers of two up to {_SIZES[-1]}"
        )
