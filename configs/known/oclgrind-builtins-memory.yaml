# Defects of Oclgrind in conversions.
known:
  # examples/defects/convert_rtp.py shows it. PoCL, NVIDIA and llvm are right.
  - reason: Oclgrind's convert_T_rtp to an integer rounds negative numbers down.
    platform: Oclgrind
    driver_version: "21.10"
    message: '^wrong for negative values \((convert_u[a-z]+\d*_rtp,? ?)+\)\n'
    pattern:
      - builtins/test_conversions.py::test_convert_rounds_and_saturates[convert_u{char,short,int,long}-{float,double}*]
      - builtins/test_conversions.py::test_convert_of_anything_but_nan[convert_u*]

  # examples/defects/convert_rtp.py and convert_sat_nan.py show them. PoCL 3.1 and llvm are right.
  - reason: Oclgrind swaps _rtp and _rtn for negative numbers, and its _sat of NaN is not 0.
    platform: Oclgrind
    driver_version: "21.10"
    message: '^wrong for (NaN \((convert_\w+_sat\w*,? ?)+\); )?negative values \((convert_[a-z]+\d*_rt[pn],? ?)+\)\n'
    pattern:
      - builtins/test_conversions.py::test_convert_rounds_and_saturates[convert_{char,short,int,long}-{float,double}*]
      - builtins/test_conversions.py::test_convert_of_anything_but_nan[convert_{char,short,int,long}-*]

  # The defect that oclgrind.yaml lists for casts. PoCL, NVIDIA and llvm are right.
  - reason: Oclgrind rounds a long twice on its way to float, as if by way of double.
    platform: Oclgrind
    driver_version: "21.10"
    message: '^wrong for sizes from 2\^53 \((convert_float\d*(_rte)?,? ?)+\)\n'
    worst_error: 1
    pattern: builtins/test_conversions.py::test_convert_rounds_and_saturates[convert_float-long*]
