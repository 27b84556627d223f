# SYCL, on a GPU if there is one and else on the CPU: `kernelgate run sycl`.
# The compiler is KERNELGATE_SYCL, or icpx on PATH; docs/targets.md says how to install one.
version: 1
targets:
  - backend: sycl
    fallback: true
timeout: 300
