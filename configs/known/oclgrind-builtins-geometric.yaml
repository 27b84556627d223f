# Defects of Oclgrind's geometric built-ins.
known:
  # examples/defects/mad_sat_sign_step_normalize.py shows it. PoCL, NVIDIA and llvm are right.
  - reason: Oclgrind's normalize gives NaN for a vector whose length overflows a double.
    platform: Oclgrind
    driver_version: "21.10"
    message: '^wrong for huge values \(double2, double3, double4\)\n'
    pattern:
      - builtins/test_geometric.py::test_meets_its_bound[normalize-double]
      - builtins/test_geometric.py::test_vectors_meet_the_bound[normalize-double]
