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
    message: "^uninitialised read in kernel 'dispatch\\d*' at shuffle.cl:"
    pattern: builtins/test_relational.py::test_shuffle_reads_only_*[shuffle-{int,uint,long,ulong,float,double}]
  # The same script shows it. The checker takes a double for two floats.
  - reason: Oclgrind reports vstore_half of a double as uninitialised.
    platform: Oclgrind
    driver_version: "21.10"
    intermittent: true
    message: '\Auninitialised read .*(\n.*){4}@_Z\d+vstorea?_half\w*?(Dv\d+_)?dm'
    pattern:
      - casts/test_dynamic.py::test_one_type_to_many[*-{double,complex128}-ungated]
      - casts/test_dynamic.py::test_pair[*-{double,complex128}-half]
      - builtins/test_vload.py::test_half_store_rounds_once[*-double-*]
  # examples/defects/oclgrind_builtins.py shows it. OpenCL C says 0, as PoCL and NVIDIA give.
  - reason: Oclgrind's printf returns an arbitrary number.
    platform: Oclgrind
    driver_version: "21.10"
    message: "^what printf returned: "
    case: runtime/test_printf.py::test_printf_formats_each_kind_of_value
