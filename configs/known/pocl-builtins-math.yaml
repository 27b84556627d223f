# Defects of PoCL's math built-ins. examples/defects/math_values.py shows each against MPFR or the
# specification's edge values, and fmod_endless.py the last.
# Each message spells out every line after "worst:", so that any other wrong value fails to match.
known:
  # A lane of 2^23 or more, beside one below 0.01.
  - reason: >-
      In a float vector, one large lane makes PoCL reduce the small angles beside it wrongly.
    link: https://github.com/pocl/pocl/issues/2327
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n right\ when\ all\ lanes\ are\ equal.*
        >=\ ((8\.389|8\.39\d|8\.[4-9]\d+|9\.\d+)e\+06|\S+e\+(0[7-9]|[1-3]\d)|inf)
        \ and\ one\ <=\ (0\.000e\+00|\S+e-(0[3-9]|[1-4]\d))
        (,\ and\ one\ that.+)? )+
      \Z
    pattern: builtins/test_math.py::test_accuracy[{sin,cos,tan,sincos,half_sin,half_tan}-float{2,3,4,8,16}]

  - reason: >-
      PoCL's tgamma loses precision for negative arguments whose result is tiny.
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    worst_error: 25000
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n beyond\ the\ bound(,\ for\ a\ subnormal\ result)?:\ [\d,]+,\ by\ up\ to\ \S+\ ULP,\ at
        ( ,?\ ((whole\ )?-(3[4-9]|4[01])(\.\d+)?(\ to\ -(3[4-9]|4[01])(\.\d+)?)?) )+ )+
      \Z
    pattern: builtins/test_math.py::test_accuracy[tgamma-float*]

  - reason: >-
      PoCL's tgamma loses precision for negative arguments whose result is tiny.
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n beyond\ the\ bound(,\ for\ a\ subnormal\ result)?:\ [\d,]+,\ by\ up\ to\ \S+\ ULP,\ at
        ( ,?\ ((whole\ )?-1(7\d|8[0-4])(\.\d+)?(\ to\ -1(7\d|8[0-4])(\.\d+)?)?) )+ )+
      \Z
    pattern: builtins/test_math.py::test_accuracy[tgamma-double*]

  - reason: >-
      PoCL's sinpi, cospi and tanpi give zeros of the wrong sign.
    link: https://github.com/pocl/pocl/issues/2322
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (whole\ [-+.e\d]+(\ to\ [-+.e\d]+)?) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[{sinpi,tanpi}-{float,double}*]

  - reason: >-
      PoCL's sinpi, cospi and tanpi give zeros of the wrong sign.
    link: https://github.com/pocl/pocl/issues/2322
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (-?(\d+\.5|[\d.]+e\+\d+|\d{9})(\ to\ -?(\d+\.5|[\d.]+e\+\d+|\d{9}))?) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[cospi-{float,double}*]

  - reason: >-
      PoCL gives +0 for fract(-0) and fract(-inf).
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (-inf|-0) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[fract-{float,double}*]

  - reason: >-
      PoCL gives +0 for the double atanpi(-0).
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (-0) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[atanpi-double*]

  - reason: >-
      PoCL's float tanh of an infinity is one step short of 1.
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ edge\ value:\ [\d,]+,\ by\ up\ to\ 1\ ULP,\ at
        ( ,?\ (-?inf) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[tanh-float*]

  - reason: >-
      PoCL's double exp overflows just before the result does.
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n beyond\ the\ bound:\ [\d,]+,\ by\ up\ to\ \S+\ ULP,\ at
        ( ,?\ ((whole\ )?709\.78(2[67]\d*)?(\ to\ 709\.78(2[67]\d*)?)?) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[exp-double*]

  - reason: >-
      PoCL's lgamma_r stores a sign of 1 or -1 at the poles, where OpenCL prescribes 0.
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ edge\ value\ \(the\ sign\):\ [\d,]+,\ at
        ( ,?\ (whole\ -[+.e\d]+(\ to\ -[+.e\d]+)?|-?0) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[lgamma_r-{float,double}*]

  - reason: >-
      PoCL's vector ldexp can be one step off when the result is subnormal.
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    worst_error: 1
    message: |-
      (?x) \A .+ \n worst:.+
      \n beyond\ the\ bound,\ for\ a\ subnormal\ result:.+
      \Z
    pattern: builtins/test_math.py::test_accuracy[ldexp{,_mixed}-{float,double}{2,3,4,8,16}]

  # Each wrong value is of a subnormal number, a zero, an infinity or a NaN, or is spoilt by a lane
  # that is one.
  - reason: >-
      With AVX-512, a subnormal lane of a double8 makes PoCL scale the wrong lanes.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: |-
      (?x) \A .+ \n worst:.+
      ( ( \n (beyond\ the\ bound|wrong\ edge\ value
          |wrong\ sign\ of\ zero)[^:]*:\ [\d,]+(,\ by\ up\ to\ \S+\ ULP)?,\ at
        ( ,?\ ((whole\ )?-?(0|[12]\.\d+e-308|[\d.]+e-(309|3[12]\d))
          (\ to\ -?(0|[12]\.\d+e-308|[\d.]+e-(309|3[12]\d)))?|-?inf|nan) )+ )
      | \n right\ when\ all\ lanes\ are\ equal.+not\ a\ normal\ number )+
      \Z
    pattern: builtins/test_math.py::test_accuracy[{frexp,pow,pown,powr,rootn}-double{8,16}]

  # A wrong value among the vectors of normal numbers is reported as a failure, not a time-out.
  - reason: >-
      With AVX-512, PoCL's remainders of a double8 with subnormal lanes never return.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    status: timeout
    pattern: builtins/test_math.py::test_accuracy[{fmod,remainder,remquo}-double{8,16}]
