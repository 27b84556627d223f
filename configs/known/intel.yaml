# Defects of Intel's CPU runtime that examples/defects/shuffle_printf.py shows. PoCL is right.
known:
  - reason: Intel's shuffle of four 64-bit lanes takes a lane's upper half from another lane.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: '\Awrong for (?![\s\S]*\nshuffle\([a-z]+(2|8|16),)'
    pattern: builtins/test_relational.py::test_shuffle_reads_only_*[shuffle-{long,ulong,double}]

  - reason: Intel's shuffle of halves does not link.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    status: build-error
    message: 'Symbols not found: \[ _Z7shuffleDv\d+_Dh'
    pattern: builtins/test_relational.py::test_shuffle_reads_only_*[{shuffle,shuffle2}-half]

  - reason: Intel's printf returns the number of characters, where OpenCL C says 0.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: "^what printf returned: "
    case: runtime/test_printf.py::test_printf_formats_each_kind_of_value
