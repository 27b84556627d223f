"""The source of a failed case's program, as the results keep it."""

from dataclasses import dataclass

from kernelgate.toolchain.source import Source


@dataclass(frozen=True)
class KernelSource:
    name: str
    text: str


def kernel_source_of(built: Source) -> KernelSource:
    return KernelSource(built.name, built.readable_text)
