"""What portable kernels have on CUDA."""

from kernelgate.config.facts import Version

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


def extensions(compute: Version) -> frozenset[str]:
    """The OpenCL extensions that portable kernels have at a compute capability."""
    return frozenset(name for name, since in EXTENSIONS.items() if compute >= since)
