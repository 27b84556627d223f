known:
  # MPFR gives 0. examples/defects/cuda_jn_zero.py shows it.
  - reason: CUDA's jn and jnf give NaN at x = 0, where the value is 0.
    backend: cuda
    driver: NVRTC 13.0
    message: '^1 of .*\nworst: jnf?\(0x80, 0x0p\+0\) = nan'
    pattern: builtins/test_cuda_math.py::test_a_function_keeps_cudas_bound[{jn,jnf}]

  # examples/defects/cuda_intrinsics.py tries every float from 0.5 to 2: 578 are beyond the bound.
  - reason: CUDA's __log10f is off by up to 1.088 times the 2^-24 that its guide gives.
    backend: cuda
    driver: NVRTC 13.0
    intermittent: true
    worst_error: 6.486e-08
    message: '^\d of .*\nworst: .* absolute, allowed 5.96e-08$'
    case: builtins/test_cuda_math.py::test_a_function_keeps_cudas_bound[__log10f]
