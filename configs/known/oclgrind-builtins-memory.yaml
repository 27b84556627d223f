# Defects of Oclgrind in conversions.
known:
  # examples/defects/convert_rtp.py shows it. PoCL, NVIDIA and llvm are right.
  - reason: Oclgrind's convert_T_rtp to an integer rounds negative numbers down.
    platform: Oclgrind
    driver_version: "21.10"
    message: 'smallest: convert_[a-z]+_rtp\(-0x'
    pattern: builtins/test_conversions.py::test_convert_rounds_and_saturates[convert_*{char,short,int,long}-{float,double}*]

  # The defect that oclgrind.yaml lists for casts. PoCL, NVIDIA and llvm are right.
  - reason: Oclgrind rounds a long twice on its way to float, as if by way of double.
    platform: Oclgrind
    driver_version: "21.10"
    message: "^convert_float: .*\\n.*off by 1 ULP"
    pattern: builtins/test_conversions.py::test_convert_rounds_and_saturates[convert_float-long*]
