name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  harness:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # .ci/run installs Debian's Chromium and Oclgrind.
    container: python:${{ matrix.python }}-bookworm
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/run

  lowest:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install --quiet tox && tox -e lowest

  cpu:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        target: [llvm, opencl-cpu]
        shard: [1/2, 2/2]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          config: cpu
          target: ${{ matrix.target }}
          shard: ${{ matrix.shard }}

  gpu:
    # Not for pull requests, which would run anyone's code on the runner's machine.
    if: vars.KERNELGATE_GPU == 'true' && github.event_name != 'pull_request'
    runs-on: [self-hosted, linux, nvidia-gpu]
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {target: cuda, extras: cuda}
          - {target: opencl, extras: ""}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          config: gpu
          target: ${{ matrix.target }}
          extras: ${{ matrix.extras }}

  merge:
    needs: [cpu, gpu]
    # GitHub counts a skipped job as passed, so this one runs whatever became of the others.
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --quiet .
      - uses: actions/download-artifact@v7
        with:
          pattern: kernelgate-*
          path: parts
      - id: merge
        name: Merge, and fail if a shard or a target left no results
        env:
          GPU_JOB: ${{ needs.gpu.result }}
        run: |
          targets="llvm, opencl-cpu"
          if [ "$GPU_JOB" != skipped ]; then targets+=", cuda, opencl"; fi
          echo "targets: [$targets]" > "$RUNNER_TEMP/required.yaml"
          shopt -s globstar
          kernelgate report parts/**/results.json --config "$RUNNER_TEMP/required.yaml" \
            --out reports/all
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: reports/all
          overwrite: true
      # A rerun job that dies leaves the artifact of its earlier attempt in place.
      - if: contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')
        name: Fail if a job did
        run: exit 1
