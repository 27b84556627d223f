# Defects of the *-builtins-math.yaml files that a sweep of scalar floats meets too.
# examples/defects/math_values.py shows each.
# Each message spells out every line after "worst:", so that any other wrong value fails to match.
known:
  - reason: >-
      PoCL's sinpi, cospi and tanpi give zeros of the wrong sign.
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (whole\ [-+.e\d]+(\ to\ [-+.e\d]+)?) )+ )
      ( \n .+\ not\ judged )? \Z
    pattern: builtins/test_exhaustive.py::test_every_float[{sinpi,tanpi}-float]

  - reason: >-
      PoCL's sinpi, cospi and tanpi give zeros of the wrong sign.
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (-?(\d+\.5|[\d.]+e\+\d+|\d{9})(\ to\ -?(\d+\.5|[\d.]+e\+\d+|\d{9}))?) )+ )
      ( \n .+\ not\ judged )? \Z
    pattern: builtins/test_exhaustive.py::test_every_float[cospi-float]

  - reason: >-
      PoCL gives +0 for fract(-0) and fract(-inf).
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (-inf|-0) )+ )
      ( \n .+\ not\ judged )? \Z
    pattern: builtins/test_exhaustive.py::test_every_float[fract-float]

  - reason: >-
      PoCL's tgamma loses precision for negative arguments whose result is tiny.
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    worst_error: 25000
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n beyond\ the\ bound(,\ for\ a\ subnormal\ result)?:\ [\d,]+,\ by\ up\ to\ \S+\ ULP,\ at
        ( ,?\ ((whole\ )?-(3[4-9]|4[01])(\.\d+)?(\ to\ -(3[4-9]|4[01])(\.\d+)?)?) )+ )+
      ( \n .+\ not\ judged )? \Z
    pattern: builtins/test_exhaustive.py::test_every_float[tgamma-float]

  - reason: >-
      PoCL's float tanh of an infinity is one step short of 1.
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ edge\ value:\ [\d,]+,\ by\ up\ to\ 1\ ULP,\ at
        ( ,?\ (-?inf) )+ )
      ( \n .+\ not\ judged )? \Z
    pattern: builtins/test_exhaustive.py::test_every_float[tanh-float]

  - reason: >-
      PoCL's lgamma_r stores a sign of 1 or -1 at the poles, where OpenCL prescribes 0.
    platform: Portable Computing Language
    driver_version: 3.0 to 7
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ edge\ value\ \(the\ sign\):\ [\d,]+,\ at
        ( ,?\ (whole\ -[+.e\d]+(\ to\ -[+.e\d]+)?|-?0) )+ )
      ( \n .+\ not\ judged )? \Z
    pattern: builtins/test_exhaustive.py::test_every_float[lgamma_r-float]

  - reason: >-
      NVIDIA's OpenCL gives +0 where tanpi must give -0.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (whole\ [-+.e\d]+(\ to\ [-+.e\d]+)?|-0) )+ )
      ( \n .+\ not\ judged )? \Z
    pattern: builtins/test_exhaustive.py::test_every_float[tanpi-float]

  - reason: >-
      NVIDIA's OpenCL gives +0 for fract(-0) and fract(-inf).
    platform: NVIDIA CUDA
    driver_version: "580"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (-inf|-0) )+ )
      ( \n .+\ not\ judged )? \Z
    pattern: builtins/test_exhaustive.py::test_every_float[fract-float]

  - reason: >-
      NVIDIA's OpenCL stores 0 or 1 as the sign of lgamma_r, where it must be 1 or -1.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n [^:\n]+\(the\ sign\):.+ )+
      ( \n .+\ not\ judged )? \Z
    pattern: builtins/test_exhaustive.py::test_every_float[lgamma_r-float]

  - reason: >-
      Intel's lgamma_r stores a sign of 1 or -1 at the poles, where OpenCL prescribes 0.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ edge\ value\ \(the\ sign\):\ [\d,]+,\ at
        ( ,?\ (whole\ -[+.e\d]+(\ to\ -[+.e\d]+)?|-?0) )+ )
      ( \n .+\ not\ judged )? \Z
    pattern: builtins/test_exhaustive.py::test_every_float[lgamma_r-float]
