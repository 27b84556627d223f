# Defects of NVIDIA's math functions. examples/defects/math_values.py shows OpenCL's, and
# cuda_lgamma.py CUDA's.
# Each message spells out every line after "worst:", so that any other wrong value fails to match.
known:
  - reason: >-
      NVIDIA's OpenCL gives +0 where tanpi must give -0.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (whole\ [-+.e\d]+(\ to\ [-+.e\d]+)?|-0) )+ )
      \Z
    pattern:
      - builtins/test_math.py::test_accuracy[tanpi-{float,double}*]
      - builtins/test_math_widths.py::test_every_width[tanpi-*]

  - reason: >-
      NVIDIA's OpenCL gives +0 for fract(-0) and fract(-inf).
    platform: NVIDIA CUDA
    driver_version: "580"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n wrong\ sign\ of\ zero:\ [\d,]+,\ at
        ( ,?\ (-inf|-0) )+ )
      \Z
    pattern: builtins/test_math.py::test_accuracy[fract-{float,double}*]

  - reason: >-
      NVIDIA's OpenCL stores 0 or 1 as the sign of lgamma_r, where it must be 1 or -1.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n [^:\n]+\(the\ sign\):.+ )+
      \Z
    pattern:
      - builtins/test_math.py::test_accuracy[lgamma_r-{float,double}*]
      - builtins/test_math_widths.py::test_every_width[lgamma_r-*]

  - reason: >-
      CUDA's double lgamma passes its table's 4 ULP just outside the range with no bound.
    backend: cuda
    driver: [NVRTC 12.9, NVRTC 13.]
    worst_error: 6.5
    intermittent: true
    message: |-
      (?x) \A .+ \n worst:.+
      ( \n beyond\ the\ bound:\ [\d,]+,\ by\ up\ to\ \S+\ ULP,\ at
        ( ,?\ ((whole\ )?-2\.([01]\d*|2([0-5]\d*|6[0-3]?\d*)?)
          (\ to\ -2\.([01]\d*|2([0-5]\d*|6[0-3]?\d*)?))?) )+ )
      \Z
    pattern:
      - builtins/test_math.py::test_accuracy[lgamma-double*]
      - builtins/test_math_widths.py::test_every_width[lgamma-double]
