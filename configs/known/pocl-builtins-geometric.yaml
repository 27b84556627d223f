# Confirmed defects of PoCL's geometric built-ins. See docs/known-failures.md for the keys.
known:
  # examples/defects/normalize_nan.py shows it with PyOpenCL alone. Right on llvm and cuda.
  - reason: PoCL's normalize gives 0, not NaN, for a scalar NaN.
    platform: Portable Computing Language
    driver_version: 3.0 to 7.1
    status: fail
    message: '^wrong for NaN \((float|double)\)\n'
    pattern: builtins/test_geometric.py::test_meets_its_bound[normalize-{float,double}]
