# Defects of PoCL under -cl-fast-relaxed-math, on the target of that name in the `variants` config.
known:
  # examples/defects/relaxed_divide.py shows it. PoCL 7.1 and Intel's runtime are within the bound.
  - reason: With unsafe math, PoCL's division of float vectors is beyond 2.5 ULP.
    target: relaxed
    platform: Portable Computing Language
    driver_version: 3.0 to 3.1
    worst_error: 3
    message: beyond 2\.5 ULP \(OpenCL, unsafe math\)
    pattern:
      - builtins/test_math.py::test_accuracy[{divide,reciprocal}-float{2,3,4,8,16}]
      - builtins/test_math_widths.py::test_every_width[{divide,reciprocal}-float]
