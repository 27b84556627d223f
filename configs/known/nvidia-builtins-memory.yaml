# Defects of NVIDIA's OpenCL in conversions and atomics.
known:
  # The same source is right on llvm, on PoCL, and on the same GPU through CUDA.
  # See examples/defects/convert_sat_nan.py.
  - reason: NVIDIA's convert_T_sat gives the top bit for NaN, not 0, from double or to 64 bits.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: '^wrong for NaN \((convert_\w+_sat\w*,? ?)+\)\n'
    pattern:
      - builtins/test_conversions.py::test_convert_rounds_and_saturates[convert_*{char,short,int,long}-double*]
      - builtins/test_conversions.py::test_convert_rounds_and_saturates[convert_*long-float*]

  # The same source is right on PoCL. One program holds all of a type's functions.
  # See examples/defects/atomic_float_exchange.py.
  - reason: NVIDIA declares atomic_compare_exchange for float and double, but does not define it.
    platform: NVIDIA CUDA
    driver_version: "580"
    status: build-error
    message: Unresolved extern function '_Z39atomic_compare_exchange_strong_explicit
    pattern: builtins/test_atomics.py::test_some_serial_order_gives_the_results[*-{float,double}-relaxed]
