"""What a code object says of its kernels. LLVM's AMDGPUUsage describes the note that holds it."""

import io
from collections.abc import Mapping
from typing import Any

from kernelgate.backends.groups import as_triple
from kernelgate.backends.protocol import KernelNeeds, KernelResources
from kernelgate.errors import BuildError

_NT_AMDGPU_METADATA = 32
_REGISTER_BYTES = 4

#: One kernel's entry in the note.
Metadata = Mapping[str, Any]


def read_metadata(image: bytes) -> dict[str, Metadata]:
    """By symbol."""
    # A build that the cache answers needs neither.
    import msgpack
    from elftools.elf.elffile import ELFFile

    sections: Any = ELFFile(io.BytesIO(image)).iter_sections("SHT_NOTE")
    for note in (note for section in sections for note in section.iter_notes()):
        if (note["n_name"], note["n_type"]) == ("AMDGPU", _NT_AMDGPU_METADATA):
            kernels = msgpack.unpackb(note["n_descdata"])["amdhsa.kernels"]
            return {each[".name"]: each for each in kernels}
    raise BuildError("the code object has no metadata; it needs code object version 3 or later")


def needs_of(kernel: Metadata) -> KernelNeeds:
    required = kernel.get(".reqd_workgroup_size")
    return KernelNeeds(
        kernel[".group_segment_fixed_size"],
        as_triple(required) if required else None,
        kernel[".max_flat_workgroup_size"],
    )


def resources_of(kernel: Metadata) -> KernelResources:
    """Vector registers only: scalar ones belong to a wave, and spill into vector ones."""
    return KernelResources(
        registers=kernel[".vgpr_count"],
        spills=kernel.get(".vgpr_spill_count", 0) * _REGISTER_BYTES,
        stack=kernel[".private_segment_fixed_size"],
        shared_memory=kernel[".group_segment_fixed_size"],
    )
