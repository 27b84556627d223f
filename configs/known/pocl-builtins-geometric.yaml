# Confirmed defects of PoCL's geometric built-ins. See docs/known-failures.md for the keys.
known:
  # examples/defects/normalize_nan.py shows it with PyOpenCL alone. Right on llvm and cuda.
  - reason: PoCL's normalize gives 0, not NaN, for a scalar NaN.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    status: fail
    message: '^normalize\(\w+\): 1 of .*\n.*\ncall \d+: normalize\(nan\) = 0x0p\+0$'
    pattern: builtins/test_geometric.py::test_meets_its_bound[normalize-{float,double}]
