# Defects of Oclgrind. The same sources are right on PoCL and llvm.
# examples/defects/oclgrind_builtins.py has an input for each.
known:
  - reason: Oclgrind's integer min, max and clamp apply a scalar argument to lane 0 alone.
    platform: Oclgrind
    driver_version: "21.10"
    message: '^wrong for ordinary values \((\w+ with scalars,? ?)+\)(; results at a limit \((\w+ with scalars,? ?)+\))?\n'
    pattern: builtins/test_integer.py::test_is_exact[{min,max,clamp}-*]

  - reason: Oclgrind's add_sat and sub_sat on long miss an overflow with the least value.
    platform: Oclgrind
    driver_version: "21.10"
    message: '^wrong for results at a limit \([^)]*\)\n'
    pattern: builtins/test_integer.py::test_is_exact[{add_sat,sub_sat}-long]

  - reason: Oclgrind's mad_sat on long saturates at the wrong end, or where the sum fits.
    platform: Oclgrind
    driver_version: "21.10"
    message: '^wrong for ((ordinary values|results at a limit) \([^)]*\)(; )?)+\n'
    pattern: builtins/test_integer.py::test_is_exact[mad_sat-long]

  - reason: Oclgrind's sign gives -0 for +0.
    platform: Oclgrind
    driver_version: "21.10"
    worst_error: 0
    message: '^wrong for zero \([^)]*\)\n'
    pattern: builtins/test_common.py::test_meets_its_bound[sign-{float,double}]

  - reason: Oclgrind's isnormal holds for a subnormal float.
    platform: Oclgrind
    driver_version: "21.10"
    message: '^wrong for subnormal values \([^)]*\)\n'
    pattern: builtins/test_relational.py::test_predicate_is_exact[isnormal-float]

  - reason: Oclgrind's bitselect on float picks the wrong bits, for inputs of any kind.
    platform: Oclgrind
    driver_version: "21.10"
    message: '^wrong for '
    pattern: builtins/test_relational.py::test_selection_keeps_each_bit[bitselect-float]
