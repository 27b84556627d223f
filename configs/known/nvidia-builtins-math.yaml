# Defects of NVIDIA's math functions. examples/defects/math_values.py shows OpenCL's, and
# cuda_lgamma.py CUDA's.
known:
  - reason: >-
      NVIDIA's OpenCL gives +0 where tanpi and fract must give -0.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: '^\S+ of \S+ values are zeros of the wrong sign'
    pattern: builtins/test_math.py::test_accuracy[{tanpi,fract}-{float,double}*]

  - reason: >-
      NVIDIA's OpenCL stores 0 or 1 as the sign of lgamma_r, where it must be 1 or -1.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: 'worst: the sign of lgamma_r'
    pattern: builtins/test_math.py::test_accuracy[lgamma_r-{float,double}*]

  - reason: >-
      CUDA's double lgamma passes its table's 4 ULP just outside the range with no bound.
    backend: cuda
    driver: NVRTC 13.0
    worst_error: 6.5
    intermittent: true
    message: 'worst: lgamma\(-0x1\.[01][0-9a-f]*p\+1\)'
    pattern: builtins/test_math.py::test_accuracy[lgamma-double*]
