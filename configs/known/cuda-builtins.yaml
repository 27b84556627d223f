known:
  # MPFR gives 0. examples/defects/cuda_jn_zero.py shows it. NVRTC 13.5 gives 0.
  - reason: CUDA's jn and jnf give NaN at x = 0, where the value is 0.
    backend: cuda
    driver: NVRTC 13.0
    message: '^1 of .*\nworst: jnf?\(0x80, 0x0p\+0\) = nan'
    pattern: builtins/test_cuda_math.py::test_a_function_keeps_cudas_bound[{jn,jnf}]
