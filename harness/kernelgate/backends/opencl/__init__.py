"""The `opencl` and `opencl-cpu` backends, through PyOpenCL."""

from dataclasses import replace

from kernelgate.backends.common_gates import COMMON_GATES
from kernelgate.backends.opencl.environment import apply_environment
from kernelgate.backends.opencl.exposure import EXPOSURE
from kernelgate.backends.opencl.features import FEATURES, VENDOR_FEATURES
from kernelgate.backends.opencl.library import select_library
from kernelgate.backends.opencl.options import Options
from kernelgate.config.facts import FactKind
from kernelgate.config.model import Descriptor, Mode

ANY_DEVICE = Descriptor(
    name="opencl",
    family="opencl",
    driver=f"{__name__}.driver",
    options=Options,
    facts={
        "opencl": FactKind.VERSION,
        "opencl_c": FactKind.VERSION,
        "images": FactKind.FLAG,
        "int32_atomics": FactKind.FLAG,
        "subgroups": FactKind.FLAG,
        "ordered_atomics": FactKind.FLAG,
        "work_group_functions": FactKind.FLAG,
        "compute_units": FactKind.NUMBER,
    },
    gates={
        "fp16": ("cl_khr_fp16",),
        "fp64": ("cl_khr_fp64",),
        "int32_atomics": ("int32_atomics == true",),
        "int64_atomics": ("cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"),
        "images": ("images == true",),
        "subgroups": ("subgroups == true",),
        "int8": ("cl_khr_integer_dot_product",),
        "bf16": ("false",),
        "fp8": ("false",),
        "tensor_cores": ("false",),
        "image3d_writes": ("cl_khr_3d_image_writes",),
        "c11_atomics": ("opencl_c >= 2.0",),
        "ordered_atomics": ("ordered_atomics == true",),
        "work_group_functions": ("work_group_functions == true",),
        **COMMON_GATES,
    },
    requires=("opencl >= 1.2",),
    features=FEATURES,
    vendor_features=VENDOR_FEATURES,
    apply_environment=apply_environment,
    prepare=select_library,
    exposure=EXPOSURE,
    modes=frozenset({Mode.RUN, Mode.SANITIZE}),
    sanitizer_closes={
        "images": "what read_image returns counts as uninitialised",
        "partial_writes": "a host write to part of a buffer makes the rest count as unwritten",
        "pointer_results": "sincos and its kin cannot store to private memory",
    },
)
CPU_ONLY = replace(ANY_DEVICE, name="opencl-cpu")

DESCRIPTORS = (CPU_ONLY, ANY_DEVICE)
