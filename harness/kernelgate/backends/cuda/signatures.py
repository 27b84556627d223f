"""Joins the parameters that a CUDA source declares to their slots in the cubin."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kernelgate.backends.cuda.compiled import Kernel, Slot
from kernelgate.toolchain.signatures import read_signatures
from kernelgate.toolchain.source import Parameter, ParameterKind


def describe_kernels(
    entries: Mapping[str, tuple[Slot, ...]], debug_cubin: bytes | None
) -> dict[str, Kernel]:
    kernels = {}
    for name, signature in read_signatures(entries, debug_cubin).items():
        slots = entries[signature.symbol]
        kernels[name] = Kernel(signature.symbol, _sized(signature.parameters or (), slots), slots)
    return kernels


def _sized(declared: Sequence[Parameter], slots: Sequence[Slot]) -> tuple[Parameter, ...]:
    if len(declared) != len(slots):
        return tuple(Parameter("", ParameterKind.UNKNOWN, size=slot.size) for slot in slots)
    return tuple(
        replace(each, size=slot.size) if each.kind is ParameterKind.VALUE else each
        for each, slot in zip(declared, slots, strict=True)
    )
