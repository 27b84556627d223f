"""The cuda backend: NVRTC compiles a kernel, and PyCUDA runs it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from kernelgate.backends.common_gates import COMMON_GATES
from kernelgate.backends.cuda.portable import EXTENSIONS
from kernelgate.config.facts import FactKind
from kernelgate.config.model import Descriptor, Target


@dataclass(frozen=True)
class Options:
    #: An index in the driver's order, or part of a name. Default: the first that will do.
    device: int | str | None = None
    #: Parts of the names of devices that are never taken.
    exclude: tuple[str, ...] = ()


def apply_environment(target: Target, environ: Mapping[str, str]) -> tuple[list[Target], list[str]]:
    """`CUDA_DEVICE`, PyCUDA's variable, chooses for a target that names no device."""
    value = environ.get("CUDA_DEVICE", "").strip()
    options = target.options or Options()
    if not value or options.device is not None:
        return [target], []
    chosen = replace(options, device=int(value) if value.isdecimal() else value)
    note = f"CUDA_DEVICE={value} chooses the device of target {target.name}"
    return [replace(target, options=chosen)], [note]


DESCRIPTORS = (
    Descriptor(
        name="cuda",
        driver=f"{__name__}.driver",
        options=Options,
        facts={"compute": FactKind.VERSION, "cuda": FactKind.VERSION, "nvrtc": FactKind.VERSION},
        gates={
            "fp16": ("compute >= 5.3",),
            "fp64": ("compute >= 1.3",),
            "int32_atomics": ("compute >= 1.2",),
            "int64_atomics": ("compute >= 3.5",),
            # These two mean OpenCL C's built-ins, which the portable subset lacks.
            "images": ("false",),
            "subgroups": ("false",),
            "int8": ("compute >= 6.1",),
            "bf16": ("compute >= 8.0",),
            "fp8": ("compute >= 8.9",),
            "tensor_cores": ("compute >= 7.0",),
            "image3d_writes": ("false",),
            "c11_atomics": ("false",),
            "ordered_atomics": ("false",),
            "work_group_functions": ("false",),
            **COMMON_GATES,
        },
        features=frozenset(EXTENSIONS),
        apply_environment=apply_environment,
    ),
)
