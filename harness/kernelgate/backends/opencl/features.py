"""The extension and feature names that conditions may use. Any other is taken for a misspelling."""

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
