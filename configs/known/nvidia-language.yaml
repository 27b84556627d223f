# Defects that the `language` suite finds in NVIDIA's OpenCL. The scripts are in examples/defects/.
known:
  # prefetch_count.py shows it. OpenCL C 1.2, 6.12.10 has only size_t, and PoCL and Intel's CPU
  # runtime build the program.
  - reason: NVIDIA's OpenCL also declares prefetch with an int count, so a uint is ambiguous.
    platform: NVIDIA CUDA
    driver_version: "580"
    status: build-error
    message: call to 'prefetch' is ambiguous
    case: language/test_group_copies.py::test_prefetch_takes_a_count_that_is_no_size_t
