# Runs each target in its own container, then merges the reports. See docs/ci.md.

x-confined: &confined
  user: ${KERNELGATE_USER:?set it to your uid:gid, so that the reports are yours}
  network_mode: none
  init: true
  volumes:
    - ..:/src:ro
    - ../reports:/reports

x-cpu: &cpu
  <<: *confined
  build:
    context: ..
    dockerfile: docker/cpu.Dockerfile
    target: cpu
    args: [BASE]

x-tools: &tools
  <<: *confined
  profiles: [tools]
  build:
    context: ..
    dockerfile: docker/cpu.Dockerfile
    target: tools
    args: [BASE]

x-nvidia: &nvidia
  <<: *confined
  profiles: [gpu]
  build:
    context: ..
    dockerfile: docker/nvidia.Dockerfile
  deploy:
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: all, capabilities: [gpu]}

services:
  llvm:
    <<: *cpu
    command: run cpu --target llvm --out /reports/llvm
  opencl-cpu:
    <<: *cpu
    command: run cpu --target opencl-cpu --out /reports/opencl-cpu
  cuda:
    <<: *nvidia
    command: run gpu --target cuda --out /reports/cuda
  opencl:
    <<: *nvidia
    command: run gpu --target opencl --out /reports/opencl
  intel:
    <<: *tools
    command: run intel --out /reports/intel
  rusticl:
    <<: *tools
    command: run rusticl --out /reports/rusticl
  variants:
    <<: *tools
    command: run variants --out /reports/variants
  compile:
    <<: *tools
    command: run compile --out /reports/compile
  sanitize:
    <<: *tools
    command: run sanitize --out /reports/sanitize

  # No depends_on: it can only wait for success, and a red run needs its report most.
  report:
    <<: *cpu
    profiles: [report]
    command: report /reports/llvm /reports/opencl-cpu --config cpu --out /reports/merged
  report-gpu:
    <<: *cpu
    profiles: [report]
    command: >-
      report /reports/llvm /reports/opencl-cpu /reports/cuda /reports/opencl
      --config gpu --out /reports/merged
  report-tools:
    <<: *cpu
    profiles: [report]
    command: >-
      report /reports/llvm /reports/opencl-cpu /reports/intel /reports/rusticl /reports/variants
      /reports/compile /reports/sanitize --config cpu --out /reports/merged
