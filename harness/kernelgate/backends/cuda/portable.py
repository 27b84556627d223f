"""What portable kernels have on CUDA, and how they are entered."""

from collections.abc import Sequence

from kernelgate.config.facts import Version
from kernelgate.dialect.source import Parameter, ParameterKind

#: Each OpenCL extension, and the compute capability that brings it.
EXTENSIONS = {
    "cl_khr_byte_addressable_store": Version(1),
    "cl_khr_global_int32_base_atomics": Version(1, 1),
    "cl_khr_global_int32_extended_atomics": Version(1, 1),
    "cl_khr_local_int32_base_atomics": Version(1, 2),
    "cl_khr_local_int32_extended_atomics": Version(1, 2),
    "cl_khr_fp64": Version(1, 3),
    "cl_khr_int64_base_atomics": Version(2),
    "cl_khr_int64_extended_atomics": Version(3, 5),
    "cl_khr_fp16": Version(5, 3),
}
_CARRIERS = {
    ParameterKind.BUFFER: "Buffer",
    ParameterKind.LOCAL: "Local",
    ParameterKind.VALUE: "Value",
}


def extensions(compute: Version) -> frozenset[str]:
    """The OpenCL extensions that portable kernels have at a compute capability."""
    return frozenset(name for name, since in EXTENSIONS.items() if compute >= since)


def entry_point(symbol: str, function: str, parameters: Sequence[Parameter]) -> str:
    """The `__global__` function that calls a translated kernel; see native/platform.hpp."""
    declared = ", ".join(
        f"kg::entry::{_CARRIERS[each.kind]}<kg::entry::Parameter<{i}, decltype({function})>> a{i}"
        for i, each in enumerate(parameters)
    )
    passed = ", ".join(f"kg::entry::unpack(a{i})" for i in range(len(parameters)))
    return f'extern "C" __global__ void {symbol}({declared}) {{ {function}({passed}); }}'
