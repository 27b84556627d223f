# Defects of PoCL's math built-ins. examples/defects/math_values.py shows each against MPFR or the
# specification's edge values, and fmod_endless.py the last.
known:
  - reason: >-
      In a float vector, one large lane makes PoCL reduce the small angles beside it wrongly.
    link: https://github.com/pocl/pocl/issues/2327
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: 'values are beyond'
    pattern: builtins/test_math.py::test_accuracy[{sin,cos,tan,sincos,half_sin,half_tan}-float{2,3,4,8,16}]

  - reason: >-
      PoCL's tgamma loses precision for negative arguments whose result is tiny.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: 'worst: tgamma\(-0x1\.?[0-9a-f]*p\+[57]\) = -?0x'
    pattern: builtins/test_math.py::test_accuracy[tgamma-{float,double}*]

  - reason: >-
      PoCL's sinpi, cospi and tanpi give zeros of the wrong sign.
    link: https://github.com/pocl/pocl/issues/2322
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: '^\S+ of \S+ values are zeros of the wrong sign'
    pattern: builtins/test_math.py::test_accuracy[{sinpi,cospi,tanpi}-{float,double}*]

  - reason: >-
      PoCL gives +0 for fract(-0), fract(-inf) and the double atanpi(-0).
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: '^\S+ of \S+ values are zeros of the wrong sign'
    pattern:
      - builtins/test_math.py::test_accuracy[fract-{float,double}*]
      - builtins/test_math.py::test_accuracy[atanpi-double*]

  - reason: >-
      PoCL's float tanh of an infinity is one step short of 1.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    worst_error: 1
    message: 'worst: tanh\(-?inf\)'
    pattern: builtins/test_math.py::test_accuracy[tanh-float*]

  - reason: >-
      PoCL's double exp overflows just before the result does.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: 'worst: exp\(0x1\.62e42f[0-9a-f]*p\+9\) = inf'
    pattern: builtins/test_math.py::test_accuracy[exp-double*]

  - reason: >-
      PoCL's lgamma_r stores a sign of 1 or -1 at the poles, where OpenCL prescribes 0.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: 'worst: the sign of lgamma_r\(\S+\) = -?1, exact 0'
    pattern: builtins/test_math.py::test_accuracy[lgamma_r-{float,double}*]

  - reason: >-
      PoCL's vector ldexp can be one step off when the result is subnormal.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    worst_error: 1
    pattern: builtins/test_math.py::test_accuracy[ldexp-{float,double}{2,3,4,8,16}]

  - reason: >-
      With AVX-512, a subnormal lane of a double8 makes PoCL scale the wrong lanes.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    pattern: builtins/test_math.py::test_accuracy[{frexp,pow,pown,powr,rootn}-double{8,16}]

  - reason: >-
      With AVX-512, PoCL's remainders of a double8 with subnormal lanes are wrong or never return.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    status: [fail, timeout]
    pattern: builtins/test_math.py::test_accuracy[{fmod,remainder,remquo}-double{8,16}]
