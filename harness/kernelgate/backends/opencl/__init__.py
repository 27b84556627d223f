"""The `opencl` and `opencl-cpu` backends, through PyOpenCL."""

import re
from dataclasses import replace

from kernelgate.backends.common_gates import COMMON_GATES
from kernelgate.backends.opencl.environment import apply_environment
from kernelgate.backends.opencl.features import FEATURES, VENDOR_FEATURES
from kernelgate.backends.opencl.library import select_library
from kernelgate.backends.opencl.options import Options
from kernelgate.backends.opencl.visibility import EXPOSURE
from kernelgate.config.facts import FactKind
from kernelgate.config.model import Descriptor, Mode


def _respell_version(fact: str, text: str) -> str:
    # The spelling of __OPENCL_VERSION__. Read as version 120.0, it would close every gate.
    if macro := re.fullmatch(r"(1[12]|2[012]|3[01])0", text):
        raise ValueError(f"{text} is ambiguous; did you mean '{'.'.join(macro[1])}'?")
    return text


ANY_DEVICE = Descriptor(
    name="opencl",
    family="opencl",
    driver=f"{__name__}.driver",
    options=Options,
    facts={
        "opencl": FactKind.VERSION,
        "opencl_c": FactKind.VERSION,
        "profile": FactKind.TEXT,
        "rounding": FactKind.TEXT,
        "half_rounding": FactKind.TEXT,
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
    respell_version=_respell_version,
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
