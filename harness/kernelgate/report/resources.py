"""How reports word what kernels need of a GPU."""

from collections.abc import Iterable
from itertools import groupby

from kernelgate.report.text import counted
from kernelgate.results.model import KernelRecord
from kernelgate.results.resources import Growth


def kernel_title(kernel: KernelRecord) -> str:
    """`scan in kernels/scan.cu -DN=4`."""
    return f"{kernel.name} in {kernel.program} {kernel.options}".rstrip()


def hungriest_first(kernels: Iterable[KernelRecord]) -> list[KernelRecord]:
    return sorted(kernels, key=lambda each: (-each.spills, -each.registers, each.key))


def resource_summaries(kernels: Iterable[KernelRecord]) -> list[str]:
    """A line for each target. Results list kernels by target."""
    lines = []
    for target, group in groupby(kernels, lambda each: each.target):
        own = list(group)
        top = max(own, key=lambda each: each.registers)
        lines.append(
            f"{counted(len(own), 'kernel')} on {target}, {sum(k.spills > 0 for k in own):,} with"
            f" spills; at most {top.registers:,} registers ({top.name}),"
            f" {max(k.stack for k in own):,} bytes of stack"
            f" and {max(k.shared_memory for k in own):,} of shared memory"
        )
    return lines


def growth_text(growth: Growth) -> str:
    """`registers 32 -> 40, spills 0 -> 16 bytes`."""
    return ", ".join(
        f"{name.replace('_', ' ')} {was:,} -> {now:,}{'' if name == 'registers' else ' bytes'}"
        for name, (was, now) in growth.figures.items()
    )
