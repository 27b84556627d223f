# Defects of the *-builtins-math.yaml files that a sweep of scalar floats meets too.
# examples/defects/math_values.py shows each.
known:
  - reason: >-
      PoCL's sinpi, cospi, tanpi and fract give zeros of the wrong sign.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: '^\S+ of \S+ values are zeros of the wrong sign'
    pattern: builtins/test_exhaustive.py::test_every_float[{sinpi,cospi,tanpi,fract}-float]

  - reason: >-
      PoCL's tgamma loses precision for negative arguments whose result is tiny.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: 'worst: tgamma\(-0x1\.?[0-9a-f]*p\+5\) = -?0x'
    pattern: builtins/test_exhaustive.py::test_every_float[tgamma-float]

  - reason: >-
      PoCL's float tanh of an infinity is one step short of 1.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    worst_error: 1
    message: 'worst: tanh\(-?inf\)'
    pattern: builtins/test_exhaustive.py::test_every_float[tanh-float]

  - reason: >-
      PoCL's lgamma_r stores a sign of 1 or -1 at the poles, where OpenCL prescribes 0.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: 'worst: the sign of lgamma_r\(\S+\) = -?1, exact 0'
    pattern: builtins/test_exhaustive.py::test_every_float[lgamma_r-float]

  - reason: >-
      NVIDIA's OpenCL gives +0 where tanpi and fract must give -0.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: '^\S+ of \S+ values are zeros of the wrong sign'
    pattern: builtins/test_exhaustive.py::test_every_float[{tanpi,fract}-float]

  - reason: >-
      NVIDIA's OpenCL stores 0 or 1 as the sign of lgamma_r, where it must be 1 or -1.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: 'worst: the sign of lgamma_r'
    pattern: builtins/test_exhaustive.py::test_every_float[lgamma_r-float]
