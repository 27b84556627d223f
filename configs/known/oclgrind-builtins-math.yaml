# Defects of Oclgrind's math built-ins. examples/defects/math_values.py shows each against MPFR or
# the specification's edge values.
known:
  - reason: Oclgrind's sinpi, cospi and tanpi multiply by pi first, and so miss zeros and poles.
    platform: Oclgrind
    driver_version: "21.10"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n (beyond\ the\ bound|wrong\ edge\ value|wrong\ sign\ of\ zero) .+ )+
      \Z
    pattern:
      - builtins/test_math.py::test_accuracy[{sinpi,cospi,tanpi}-{float,double}*]
      - builtins/test_math_widths.py::test_every_width[{sinpi,cospi,tanpi}-*]

  # It calls the C library's, whose manual gives 4 ULP. OpenCL allows 2.
  - reason: Oclgrind's cbrt of a double is off by up to 4 ULP.
    platform: Oclgrind
    driver_version: "21.10"
    worst_error: 4
    message: '\A.+\nworst:.+\nbeyond the bound: .+\Z'
    pattern:
      - builtins/test_math.py::test_accuracy[cbrt-double*]
      - builtins/test_math_widths.py::test_every_width[cbrt-double]

  - reason: Oclgrind's ldexp applies a scalar exponent to lane 0 alone.
    platform: Oclgrind
    driver_version: "21.10"
    message: '\A.+\nworst: .+; lane [1-9]\d* of '
    pattern:
      - builtins/test_math.py::test_accuracy[ldexp_mixed-{float,double}*]
      - builtins/test_math_widths.py::test_every_width[ldexp_mixed-*]
