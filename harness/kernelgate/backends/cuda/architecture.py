"""The names of CUDA architectures, and what portable kernels have on each."""

import re
from typing import NamedTuple, Self

from kernelgate.backends.common_gates import SUB_GROUP_EXTENSIONS
from kernelgate.config.facts import Version

_NAMED = re.compile(r"(?:sm|compute)[_-]?([1-9][0-9]?)([0-9])([af]?)")
_DOTTED = re.compile(r"([1-9][0-9]?)\.([0-9])(?:\.?([af]))?")
#: Each OpenCL extension, and the compute capability that brings it.
EXTENSIONS = {
    "cl_khr_3d_image_writes": Version(1),
    "cl_khr_depth_images": Version(1),
    "cl_khr_byte_addressable_store": Version(1),
    "cl_khr_global_int32_base_atomics": Version(1, 1),
    "cl_khr_global_int32_extended_atomics": Version(1, 1),
    "cl_khr_local_int32_base_atomics": Version(1, 2),
    "cl_khr_local_int32_extended_atomics": Version(1, 2),
    "cl_khr_fp64": Version(1, 3),
    "cl_khr_int64_base_atomics": Version(2),
    "cl_khr_int64_extended_atomics": Version(3, 5),
    "cl_khr_fp16": Version(5, 3),
    # A sub-group is a warp, so a kernel cannot choose its size.
    **dict.fromkeys(SUB_GROUP_EXTENSIONS - {"cl_intel_required_subgroup_size"}, Version(7)),
}


class Architecture(NamedTuple):
    compute: Version
    #: "a" adds the instructions of just this architecture, and "f" those of its family.
    suffix: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        """`compute_90` is taken for `sm_90`: only real code shows what the assembler refuses."""
        plain = text.strip().lower()
        if match := _NAMED.fullmatch(plain) or _DOTTED.fullmatch(plain):
            return cls(Version(int(match[1]), int(match[2])), match[3] or "")
        hint = "write it as sm_86, sm_90a, compute_120 or 8.6"
        if re.fullmatch(r"[2-9][0-9][af]?|1[0-9]{2}[af]?", plain):
            hint = f"did you mean 'sm_{plain}'?"
        raise ValueError(f"{text!r} is not a CUDA architecture; {hint}")

    def __str__(self) -> str:
        return f"sm_{self.compute.major}{self.compute.minor}{self.suffix}"


def respell_version(fact: str, text: str) -> str:
    """For conditions, where a suffix (9.0a, sm_100f) names no later device."""
    if fact != "compute":
        return text
    if match := _NAMED.fullmatch(text) or _DOTTED.fullmatch(text):
        return f"{match[1]}.{match[2]}"
    # Read as version 53.0, this would close the gate on every device.
    if short := re.fullmatch(r"([2-9]|[1-9][0-9])([0-9])[af]?", text):
        raise ValueError(f"{text} is ambiguous; did you mean '{short[1]}.{short[2]}'?")
    return re.sub(r"(?<=[0-9])\.?[af]$", "", text)


def extensions(compute: Version) -> frozenset[str]:
    """The OpenCL extensions that portable kernels have at a compute capability."""
    return frozenset(name for name, since in EXTENSIONS.items() if compute >= since)
