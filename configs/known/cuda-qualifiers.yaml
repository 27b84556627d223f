known:
  # nvcc, hipcc and NVRTC 13.5 compile the same source.
  - reason: NVRTC takes a generic lambda inside a device function for a host function.
    backend: cuda
    driver: [NVRTC 12., NVRTC 13.0]
    status: build-error
    message: 'without execution space annotations.*\n.*\(PARAMETER'
    pattern: qualifiers/test_idioms.py::test_matches_reference[generic_lambdas-*]
