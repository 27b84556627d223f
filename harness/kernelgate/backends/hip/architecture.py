"""What an AMD architecture offers."""

import re
from collections.abc import Set

from kernelgate.config.facts import Facts, FactValue, Version

#: Each feature, and LLVM's instruction sets of which any one brings it. With none, all have it.
FEATURES: dict[str, tuple[str, ...]] = {
    "cl_khr_byte_addressable_store": (),
    "cl_khr_global_int32_base_atomics": (),
    "cl_khr_global_int32_extended_atomics": (),
    "cl_khr_local_int32_base_atomics": (),
    "cl_khr_local_int32_extended_atomics": (),
    "cl_khr_int64_base_atomics": (),
    "cl_khr_int64_extended_atomics": (),
    "cl_khr_fp64": (),
    "cl_khr_fp16": ("16-bit-insts",),
    "int8_dot": ("dot1-insts", "dot8-insts"),
    "matrix_cores": ("mai-insts", "gfx11-insts"),
    "fp8_instructions": ("fp8-insts", "fp8-conversion-insts", "gfx940-insts"),
}
_NAME = re.compile(r"gfx([0-9]{1,2})([0-9])([0-9a-f])(?::[a-z]+[+-])*")


def gfx_version(arch: str) -> Version:
    """gfx90a is 9.0.10, and gfx1030 is 10.3."""
    match = _NAME.fullmatch(arch)
    if not match:
        raise ValueError(f"arch {arch!r} is not an AMD architecture, such as gfx90a or gfx1030")
    return Version(int(match[1]), int(match[2]), int(match[3], 16))


def facts_of(arch: str, instruction_sets: Set[str], hip: Version) -> Facts:
    values: dict[str, FactValue] = {
        "name": arch,
        "type": "gpu",
        "vendor": "AMD",
        "max_group_size": 1024,
        "local_memory": 64 * 2**10,
        "max_allocation": 2**30,  # An architecture has no memory size. Nothing is allocated.
        "denormals": True,
        "half_denormals": True,
        "gfx": gfx_version(arch),
        "hip": hip,
    }
    features = (
        name for name, any_of in FEATURES.items() if not any_of or instruction_sets & set(any_of)
    )
    return Facts(values, frozenset(features))
