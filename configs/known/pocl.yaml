# Confirmed defects of PoCL. See docs/known-failures.md for the keys, and for what confirms one.
known:
  # The same source is right on Oclgrind, on llvm, and on PoCL with -cl-opt-disable.
  - reason: >-
      PoCL miscompiles a barrier inside an if/else that a whole group takes:
      work-items run a loop that they should skip.
    platform: Portable Computing Language
    driver_version: 3.0 to 3.1
    status: fail
    message: values are wrong
    case: runtime/test_groups.py::test_barrier_in_a_branch_that_the_whole_group_takes[7]

  # The next five are right on Oclgrind and on NVIDIA's OpenCL.
  - reason: PoCL crashes in clEnqueueCopyBufferRect when the target is a sub-buffer.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    status: crash
    message: SIGSEGV
    pattern: runtime/test_opencl_buffers.py::test_a_command_between_two_kernels_moves_only_its_bytes[copy_box-sub_*]

  # examples/defects/image_alpha.py shows this one and the next.
  - reason: PoCL's read_imagei and read_imageui give an alpha of 0, not 1, if the image stores none.
    link: https://github.com/pocl/pocl/issues/2255
    platform: Portable Computing Language
    driver_version: 3.0 to 7.1
    message: "^missing components: 91 of "
    worst_error: 1
    pattern: runtime/test_opencl_images.py::test_reading_converts_each_texel[2d-{R,RG}-{SIGNED,UNSIGNED}_INT*]

  - reason: PoCL's border colour for a CL_R image has an alpha of 0, not 1.
    platform: Portable Computing Language
    driver_version: 3.0 to 7.1
    message: "^missing components: "
    pattern: runtime/test_opencl_images.py::test_sampling_follows_the_formulas[*-R-FLOAT-*-CLAMP-*]

  - reason: PoCL lists one-channel CL_HALF_FLOAT images, but reads 234 from them and writes wrong values.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: "^(stored components|texels): "
    pattern:
      - runtime/test_opencl_images.py::test_reading_converts_each_texel[2d-{R,A}-HALF_FLOAT]
      - runtime/test_opencl_images.py::test_writing_converts_each_color_and_spares_other_texels[2d-{R,A}-HALF_FLOAT]

  # Right on PoCL 5.0 too.
  - reason: PoCL samples the wrong layer of an image array when coordinates are normalised.
    platform: Portable Computing Language
    driver_version: 3.0 to 3.1
    message: "^stored components: "
    pattern: runtime/test_opencl_images.py::test_sampling_follows_the_formulas[{1d,2d}_array-RGBA-FLOAT-normalised-*]

  # examples/defects/global_offset_loop.py is right on Oclgrind, and with -cl-opt-disable.
  - reason: >-
      PoCL cannot launch a kernel that calls get_global_offset in a loop over the dimensions:
      it leaves the symbol _global_offset_z undefined.
    platform: Portable Computing Language
    driver_version: "7.1"
    message: "^clWaitForEvents failed: EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"
    case: runtime/test_opencl_queues.py::test_a_global_offset_moves_global_ids_and_no_others[8x3x2-offset=(3,70001,11)-in_loop=1]

  # image_buffer_order.py shows this one and the next. It is right on PoCL 7.1, Intel and Oclgrind.
  - reason: PoCL lacks get_image_channel_order for an image1d_buffer_t, and aborts at the launch.
    platform: Portable Computing Language
    driver_version: 3.1 to 5.0
    status: crash
    message: 'undefined symbol: _Z27_cl_get_image_channel_order21ocl_image1d_buffer'
    pattern: runtime/test_opencl_images.py::test_queries_describe_the_image[1d_buffer-*]

  - reason: PoCL lacks the queries of an image1d_buffer_t, so the program for that kind does not link.
    platform: Portable Computing Language
    driver_version: "3.0"
    status: build-error
    message: 'Cannot find symbol _Z\d+get_image_\w+ocl_image1d_buffer_'
    pattern: runtime/test_opencl_images.py::test_*[1d_buffer-*]
