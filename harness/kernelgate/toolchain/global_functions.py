"""How CUDA and HIP enter a translated kernel."""

from collections.abc import Sequence

from kernelgate.toolchain.source import Parameter


def entry_point(symbol: str, function: str, parameters: Sequence[Parameter]) -> str:
    """The `__global__` function that calls a translated kernel; see kernelgate/entry.hpp."""
    declared = ", ".join(
        f"kg::entry::{each.kind.title()}<kg::entry::Parameter<{i}, decltype({function})>> a{i}"
        for i, each in enumerate(parameters)
    )
    passed = ", ".join(f"kg::entry::unpack(a{i})" for i in range(len(parameters)))
    return f'extern "C" __global__ void {symbol}({declared}) {{ {function}({passed}); }}'
