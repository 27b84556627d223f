"""The `nvrtc12` extra, which cannot be installed beside `dev`: `tox -e nvrtc12`."""

import os
from pathlib import Path

import pytest

from kernelgate.backends.cuda import libnvrtc
from kernelgate.backends.cuda.compile import compile_source
from kernelgate.errors import BuildError
from kernelgate.toolchain.source import Language, Source

HALF = """
#include <cuda_fp16.h>
#include <cuda/std/type_traits>
__global__ void k(__half *x) { x[0] = __hfma(x[0], x[1], x[2]); }
"""
WMMA = """
#include <mma.h>
using namespace nvcuda::wmma;
__global__ void k(const half *a, const half *b, float *c) {
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0.0f);
    load_matrix_sync(left, a, 16);
    load_matrix_sync(right, b, 16);
    mma_sync(sum, left, right, sum);
    store_matrix_sync(c, sum, 16, mem_row_major);
}
"""


@pytest.fixture
def nvrtc_12():
    if libnvrtc.load().version.major != 12 and not os.environ.get("KERNELGATE_REQUIRE_NVRTC_12"):
        pytest.skip("it needs the nvrtc12 extra")


def test_the_headers_of_each_of_its_wheels_are_searched(tmp_path):
    folders = [Path(tmp_path, f"cuda_{name}", "include") for name in ("runtime", "cccl", "nvcc")]
    for folder in folders:
        folder.mkdir(parents=True)
    (folders[0] / libnvrtc.LANDMARK).touch()
    assert libnvrtc.include_folders([("wheels", folders[0])]) == folders


@pytest.mark.parametrize("arch", ["sm_52", "sm_53"])
def test_a_portable_kernel_compiles_for_maxwell(nvrtc_12, arch):
    source = Source("kernel void k(global float *x) { *x = sin(*x); }")
    assert f".target {arch}" in compile_source(source, arch).ptx


def test_half_arithmetic_starts_at_sm_53(nvrtc_12):
    source = Source(HALF, Language.CUDA)
    assert "fma.rn.f16" in compile_source(source, "sm_53").ptx
    with pytest.raises(BuildError, match="__hfma"):
        compile_source(source, "sm_52")


def test_a_wmma_kernel_compiles(nvrtc_12):
    assert "wmma.mma.sync" in compile_source(Source(WMMA, Language.CUDA), "sm_70").ptx
