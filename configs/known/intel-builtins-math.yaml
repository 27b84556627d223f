# Defects of Intel's CPU runtime. examples/defects/math_values.py shows the first three, and
# ldexp_half_vector.py the last.
# Each message spells out every line after "worst:", so that any other wrong value fails to match.
known:
  - reason: >-
      Intel's lgamma_r stores a sign of 1 or -1 at the poles, where OpenCL prescribes 0.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ edge\ value\ \(the\ sign\):\ [\d,]+,\ at
        ( ,?\ (whole\ -[+.e\d]+(\ to\ -[+.e\d]+)?|-?0) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[lgamma_r-*]

  - reason: >-
      Intel's half fract is wrong for NaN, the infinities and -0.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ edge\ value:\ [\d,]+,\ at
        ( ,?\ (-?inf|nan) )+ )
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (-0) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[fract-half*]

  - reason: >-
      Intel's float fmod(x, x) is x, not 0, for some numbers under 2^-125.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    intermittent: true
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ edge\ value:\ [\d,]+,\ by\ up\ to\ \S+\ ULP,\ at
        ( ,?\ (-?((1\.|2\.[0-3])\d*e-38|[.\d]+e-(39|4\d))(\ to\ -?((1\.|2\.[0-3])\d*e-38|[.\d]+e-(39|4\d)))?) )+ )
      \Z
    pattern:
      - builtins/test_math.py::test_accuracy[fmod-float*]
      - builtins/test_math_widths.py::test_every_width[fmod-float]

  - reason: >-
      Intel's library lacks ldexp(halfn, int), so the program of these three cannot be built.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    status: build-error
    message: |-
      Symbols not found: \[ _Z5ldexpDv\d+_Dhi \]
    pattern: builtins/test_math.py::test_accuracy[{fmax,fmin,ldexp}_mixed-half{2,3,4,8,16}]
