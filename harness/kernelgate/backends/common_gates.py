"""The default gates and extensions that backends share."""

COMMON_GATES = {
    "float_subnormals": ("denormals == true",),
    "half_subnormals": ("half_denormals == true",),
    "double_subnormals": ("double_denormals == true",),
    "nonfinite": ("nonfinite == true",),
    "signed_zeros": ("signed_zeros == true",),
    "strict_math": ("strict_math == true",),
    "math_bounds": ("math_bounds == true",),
    # Each has 1 MiB to spare, for guard zones and a few bytes past the power of two.
    "buffers_256mib": ("max_allocation >= 257 MiB",),
    "buffers_2gib": ("max_allocation >= 2049 MiB",),
    "buffers_4gib": ("max_allocation >= 4097 MiB",),
    # Only `sanitize` closes these.
    "full_size": ("true",),
    "partial_writes": ("true",),
    "pointer_results": ("true",),
}
#: Those that depend on the hardware, so that each backend words them itself.
HARDWARE_GATES = (
    "fp16",
    "fp64",
    "int32_atomics",
    "int64_atomics",
    "int8",
    "bf16",
    "fp8",
    "tensor_cores",
)
#: The extensions that the portable subset covers, on a device that has them all.
SUBSET_EXTENSIONS = frozenset(
    {
        "cl_khr_byte_addressable_store",
        "cl_khr_fp16",
        "cl_khr_fp64",
        "cl_khr_global_int32_base_atomics",
        "cl_khr_global_int32_extended_atomics",
        "cl_khr_int64_base_atomics",
        "cl_khr_int64_extended_atomics",
        "cl_khr_local_int32_base_atomics",
        "cl_khr_local_int32_extended_atomics",
    }
)
#: Those that the dialect's sub_groups.hpp covers.
SUB_GROUP_EXTENSIONS = frozenset(
    {
        "cl_intel_required_subgroup_size",
        "cl_khr_subgroup_ballot",
        "cl_khr_subgroup_clustered_reduce",
        "cl_khr_subgroup_extended_types",
        "cl_khr_subgroup_non_uniform_arithmetic",
        "cl_khr_subgroup_non_uniform_vote",
        "cl_khr_subgroup_rotate",
        "cl_khr_subgroup_shuffle",
        "cl_khr_subgroup_shuffle_relative",
        "cl_khr_subgroups",
    }
)
#: That of the dialect's dot_products.hpp.
DOT_PRODUCT_EXTENSION = "cl_khr_integer_dot_product"
#: Those of the backends on which an image is plain memory: llvm and cuda.
IMAGE_EXTENSIONS = frozenset({"cl_khr_3d_image_writes", "cl_khr_depth_images"})
IMAGE_GATES = dict.fromkeys(("images", "image3d_writes"), ("true",))
#: For backends that offer none of the types and units of machine learning.
NO_TENSOR_TYPES = dict.fromkeys(("int8", "bf16", "fp8", "tensor_cores"), ("false",))
#: For backends that translate: these gates mean OpenCL C's built-ins, which the subset lacks.
OUTSIDE_THE_SUBSET = {
    "images": ("false",),
    "subgroups": ("false",),
    "image3d_writes": ("false",),
    "c11_atomics": ("false",),
    "ordered_atomics": ("false",),
    "work_group_functions": ("false",),
}
#: A backend needs an entry for each.
BUNDLED_GATES = frozenset([*COMMON_GATES, *HARDWARE_GATES, *OUTSIDE_THE_SUBSET])
