"""Default gates on the facts that every backend has."""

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
