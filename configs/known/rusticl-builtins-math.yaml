# Defects of the math built-ins in Mesa's Rusticl. examples/defects/math_values.py shows each.
# Each message spells out every line after "worst:", so that any other wrong value fails to match.
known:
  - reason: >-
      Rusticl's sinpi, cospi and tanpi give zeros of the wrong sign.
    platform: rusticl
    driver_version: "22.3"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (whole\ [-+.e\d]+(\ to\ [-+.e\d]+)?) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[{sinpi,tanpi}-float*]

  - reason: >-
      Rusticl's sinpi, cospi and tanpi give zeros of the wrong sign.
    platform: rusticl
    driver_version: "22.3"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (-?(\d+\.5|[\d.]+e\+\d+|\d{9})(\ to\ -?(\d+\.5|[\d.]+e\+\d+|\d{9}))?) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[cospi-float*]

  - reason: >-
      Rusticl gives +0 for fract(-0) and fract(-inf).
    platform: rusticl
    driver_version: "22.3"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (-inf|-0) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[fract-float*]

  - reason: >-
      Rusticl's lgamma of -infinity is negative.
    platform: rusticl
    driver_version: "22.3"
    message: |-
      (?x) \A .+ \n worst:.+
      \n wrong\ edge\ value:\ [\d,]+,\ at\ -inf
      \Z
    pattern: builtins/test_math.py::test_accuracy[lgamma-float*]

  - reason: >-
      Rusticl's lgamma_r of -infinity is negative, and its sign at the poles is not 0.
    platform: rusticl
    driver_version: "22.3"
    message: |-
      (?x) \A .+ \n worst:.+
      \n wrong\ edge\ value:\ [\d,]+,\ at\ -inf
      ( \n wrong\ edge\ value\ \(the\ sign\):\ [\d,]+,\ at
        ( ,?\ (whole\ -[+.e\d]+(\ to\ -[+.e\d]+)?|-?0) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[lgamma_r-float*]

  - reason: >-
      Rusticl's erfc loses precision between 2 and 8.
    platform: rusticl
    driver_version: "22.3"
    worst_error: 70
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n beyond\ the\ bound:\ [\d,]+,\ by\ up\ to\ \S+\ ULP,\ at
        ( ,?\ ((whole\ )?[2-8](\.\d+)?(\ to\ [2-8](\.\d+)?)?) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[erfc-float*]

  - reason: >-
      Rusticl's rootn flushes results in the lowest binade of normal numbers.
    platform: rusticl
    driver_version: "22.3"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n beyond\ the\ bound:\ [\d,]+,\ by\ up\ to\ \S+\ ULP,\ at
        ( ,?\ ((whole\ )?-?([12][.\d]*e-38|[4-8][.\d]*e\+37)
        (\ to\ -?([12][.\d]*e-38|[4-8][.\d]*e\+37))?) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[rootn-float*]

  - reason: >-
      Rusticl's nextafter from one zero to the other returns the first.
    platform: rusticl
    driver_version: "22.3"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (-?0) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[nextafter-float*]

  - reason: >-
      Rusticl's remainder by a subnormal number can be a zero of the wrong sign.
    platform: rusticl
    driver_version: "22.3"
    message: |-
      (?x) \A .+ \n worst:.+
      \n wrong\ sign\ of\ zero:.+
      \Z
    pattern: builtins/test_math.py::test_accuracy[remainder-float*]

  # Where a flushed factor made the product zero, that counts as beyond the bound.
  - reason: >-
      Rusticl's fma drops a zero addend, which gives a zero product the wrong sign.
    platform: rusticl
    driver_version: "22.3"
    message: |-
      (?x) \A .+ \n worst:\ fma\(\S+\ \S+\ -?0x0p\+0\)\ =\ -?0x0p\+0,.+
      ( \n beyond\ the\ bound:.+ )? \n wrong\ sign\ of\ zero:.+ \Z
    pattern: builtins/test_math.py::test_accuracy[fma-float*]

  # Too much is wrong to tell a second fault from it.
  - reason: >-
      Rusticl's tgamma is beyond its bound over most of its range, and wrong at -0.
    platform: rusticl
    driver_version: "22.3"
    message: |-
      \nworst: tgamma\(-
    pattern: builtins/test_math.py::test_accuracy[tgamma-float*]
