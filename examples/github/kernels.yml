# Copy this to .github/workflows, and replace OWNER. Your kernelgate.yaml's required targets must run on a CPU.
on: [push, pull_request]

permissions:
  contents: read

jobs:
  kernels:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1/2, 2/2]
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/kernelgate@main
        with:
          shard: ${{ matrix.shard }}

  merge:
    needs: kernels
    # GitHub counts a skipped job as passed.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --quiet "kernelgate @ git+https://github.com/OWNER/kernelgate@main"
      - uses: actions/download-artifact@v7
        with:
          pattern: kernelgate-*
          path: parts
      - run: kernelgate report parts/*/results.json --config kernelgate.yaml --out reports/all
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: reports/all
          overwrite: true
      # A rerun job that dies leaves its earlier artifact in place.
      - if: needs.kernels.result != 'success'
        run: exit 1
