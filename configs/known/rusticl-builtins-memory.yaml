# Defects of Rusticl on llvmpipe in conversions and atomics.
known:
  # examples/defects/convert_sat_nan.py shows it. PoCL 3.1 and llvm are right.
  - reason: Rusticl's convert_T_sat to 32 or 64 bits gives an end of the range for NaN, not 0.
    platform: rusticl
    driver_version: "22.3"
    message: '^wrong for NaN \((convert_\w+_sat\w*,? ?)+\)\n'
    pattern: builtins/test_conversions.py::test_convert_rounds_and_saturates[convert_{int,uint,long,ulong}-float*]

  # examples/defects/atomic_float_exchange.py shows it. One program holds all of a type's functions.
  - reason: Rusticl's compiler aborts on atomic_compare_exchange of a float.
    platform: rusticl
    driver_version: "22.3"
    status: crash
    message: 'arguments of OpAtomicCompareExchange must be'
    pattern: builtins/test_atomics.py::test_some_serial_order_gives_the_results[*-float-relaxed]
