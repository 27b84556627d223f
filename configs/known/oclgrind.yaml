# Confirmed defects of Oclgrind. See docs/known-failures.md for the keys, and for what confirms one.
known:
  # Right on NVIDIA's OpenCL and on PoCL 5.0.
  - reason: Oclgrind's linear filter gives wrong colours inside the image with CLK_ADDRESS_NONE.
    platform: Oclgrind
    driver_version: "21.10"
    message: "^stored components: "
    pattern: runtime/test_opencl_images.py::test_sampling_follows_the_formulas[*-NONE-LINEAR]
  # Right on PoCL, on llvm and in PyTorch. 2**62 + 3 * 2**38 - 1 lies below a tie of float.
  - reason: Oclgrind rounds a long twice on its way to float, as if by way of double.
    platform: Oclgrind
    driver_version: "21.10"
    message: "^(2 of 12 casts are wrong\n)?long to (float|complex64): .*\n.*off by 1 ULP"
    pattern: casts/test_dynamic.py::test_{one_type_to_many,pair}[*-long-{ungated,float,complex64}]
  # examples/defects/oclgrind_uninitialized.py shows it. The checker takes the mask modulo the bytes
  # of a lane, not the number of lanes, and so reads past its own record.
  - reason: Oclgrind reports a shuffle of a short vector as uninitialised.
    platform: Oclgrind
    driver_version: "21.10"
    intermittent: true
    message: "^uninitialised read in kernel 'dispatch' at shuffle.cl:"
    pattern: builtins/test_relational.py::test_shuffle_reads_only_*[shuffle-{int,uint,long,ulong,float,double}]
