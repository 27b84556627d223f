"""The `opencl` and `opencl-cpu` backends, through PyOpenCL."""

import re
from dataclasses import replace

from kernelgate.backends.common_gates import COMMON_GATES
from kernelgate.backends.opencl.options import Options, apply_environment, select_library
from kernelgate.backends.opencl.visibility import EXPOSURE
from kernelgate.config.facts import FactKind
from kernelgate.config.model import Descriptor, Mode

# The names that conditions may use. Any other is taken for a misspelling.
_KHRONOS_EXTENSIONS = """
    3d_image_writes async_work_group_copy_fence byte_addressable_store command_buffer
    command_buffer_multi_device command_buffer_mutable_dispatch create_command_queue
    d3d10_sharing d3d11_sharing depth_images device_enqueue_local_arg_types device_uuid
    dx9_media_sharing egl_event egl_image expect_assume extended_async_copies extended_bit_ops
    extended_versioning external_memory external_memory_android_hardware_buffer
    external_memory_dma_buf external_memory_dx external_memory_opaque_fd external_memory_win32
    external_semaphore external_semaphore_dx_fence external_semaphore_opaque_fd
    external_semaphore_sync_fd external_semaphore_win32 fp16 fp64 gl_depth_images gl_event
    gl_msaa_sharing gl_sharing global_int32_base_atomics global_int32_extended_atomics icd
    icd_unloadable il_program image2d_from_buffer initialize_memory int64_base_atomics
    int64_extended_atomics integer_dot_product kernel_clock local_int32_base_atomics
    local_int32_extended_atomics mipmap_image mipmap_image_writes pci_bus_info priority_hints
    select_fprounding_mode semaphore spir spirv_extended_debug_info spirv_linkonce_odr
    spirv_no_integer_wrap_decoration spirv_queries srgb_image_writes subgroup_ballot
    subgroup_clustered_reduce subgroup_extended_types subgroup_named_barrier
    subgroup_non_uniform_arithmetic subgroup_non_uniform_vote subgroup_rotate subgroup_shuffle
    subgroup_shuffle_relative subgroups suggested_local_work_size terminate_context
    throttle_hints unified_svm work_group_uniform_arithmetic
"""

_LANGUAGE_FEATURES = """
    3d_image_writes atomic_order_acq_rel atomic_order_seq_cst atomic_scope_all_devices
    atomic_scope_device device_enqueue fp16 fp64 generic_address_space images int64
    integer_dot_product_input_4x8bit integer_dot_product_input_4x8bit_packed
    kernel_clock_scope_device kernel_clock_scope_sub_group kernel_clock_scope_work_group pipes
    program_scope_global_variables read_write_images subgroups work_group_collective_functions
"""

FEATURES = frozenset(
    [f"cl_khr_{name}" for name in _KHRONOS_EXTENSIONS.split()]
    + [f"__opencl_c_{name}" for name in _LANGUAGE_FEATURES.split()]
    + ["cles_khr_int64", "cles_khr_2d_image_array_writes"]
)

VENDOR_FEATURES = (
    r"(?:cl_(?:altera|amd|apple|APPLE|arm|clang|exp|ext|img|intel|loader|mesa|nv|pocl|qcom|ti|viv)"
    r"|__opencl_c_ext)_\w+"
)


def _respell_version(fact: str, text: str) -> str:
    # The spelling of __OPENCL_VERSION__. Read as version 120.0, it would close every gate.
    if macro := re.fullmatch(r"(1[12]|2[012]|3[01])0", text):
        raise ValueError(f"{text} is ambiguous; did you mean '{'.'.join(macro[1])}'?")
    return text


ANY_DEVICE = Descriptor(
    name="opencl",
    family="opencl",
    driver=f"{__name__}.driver",
    needs="`pip install pyopencl`, and the OpenCL driver or Oclgrind",
    options=Options,
    languages=lambda target: ("opencl",),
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
