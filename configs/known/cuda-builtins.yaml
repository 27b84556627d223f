known:
  # MPFR gives 0. examples/defects/cuda_jn_zero.py shows it.
  - reason: CUDA's jn and jnf give NaN at x = 0, where the value is 0.
    backend: cuda
    driver: [NVRTC 12.9, NVRTC 13.]
    message: '^1 of .*\nworst: jnf?\(0x80, 0x0p\+0\) = nan'
    pattern: builtins/test_cuda_math.py::test_a_function_keeps_cudas_bound[{jn,jnf}]
