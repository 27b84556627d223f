"""A device's aspects as conditions spell them, and the OpenCL extensions that they amount to."""

from collections.abc import Collection

#: Those that native/runtime.cpp asks about.
ASPECTS = {
    name: f"aspect_{name}"
    for name in (
        *("cpu", "gpu", "accelerator", "emulated", "fp16", "fp64", "atomic64"),
        *(f"usm_{kind}_allocations" for kind in ("device", "host", "shared", "system")),
    )
}
#: Each extension of portable kernels, and the aspect that brings it. None is every device.
EXTENSIONS = {
    "cl_khr_byte_addressable_store": None,
    "cl_khr_global_int32_base_atomics": None,
    "cl_khr_global_int32_extended_atomics": None,
    "cl_khr_local_int32_base_atomics": None,
    "cl_khr_local_int32_extended_atomics": None,
    "cl_khr_fp16": "fp16",
    "cl_khr_fp64": "fp64",
    "cl_khr_int64_base_atomics": "atomic64",
    "cl_khr_int64_extended_atomics": "atomic64",
}


def features_of(aspects: Collection[str]) -> frozenset[str]:
    extensions = [name for name, aspect in EXTENSIONS.items() if aspect in (None, *aspects)]
    return frozenset([*(ASPECTS[name] for name in aspects), *extensions])
