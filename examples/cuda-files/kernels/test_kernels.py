"""Inputs are small integers, so every sum is exact in any order."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import assert_close

HERE = Path(__file__).parent
BLOCK = 256
TILE = 16


@pytest.mark.parametrize("n", [1, 1000, 100_003])
@pytest.mark.parametrize(("name", "dtype"), [("int", np.int32), ("float", np.float32)])
def test_reduction(device, rng, name, dtype, n):
    x = rng.integers(1, 100, n).astype(dtype)
    total = device.zeros(1, dtype)
    kernel = device.build(HERE / "reduce.cu")[f"sum<{name}>"]
    kernel(device.array(x), total, n, global_size=8 * BLOCK, local_size=BLOCK)
    assert_close(total.get(), x.sum(dtype=dtype, keepdims=True), ulp=0)


@pytest.mark.parametrize("n", [1, 1000, 20_011])
def test_scan(device, rng, n):
    x = rng.integers(-100, 100, n, np.int32)
    blocks = -(-n // BLOCK)
    out, totals, offsets, whole = (device.empty(size, np.int32) for size in (n, blocks, blocks, 1))
    program = device.build(HERE / "scan.cu")
    block = {"local_size": BLOCK, "shared_bytes": 4 * BLOCK}
    program.scan_blocks(device.array(x), out, totals, n, global_size=blocks * BLOCK, **block)
    program.scan_blocks(totals, offsets, whole, blocks, global_size=BLOCK, **block)
    program.add_offsets(out, offsets, n, global_size=blocks * BLOCK, local_size=BLOCK)
    assert_close(out.get(), np.cumsum(x, dtype=np.int32))


@pytest.mark.parametrize(("m", "n", "k"), [(1, 1, 1), (64, 64, 64), (37, 50, 71)])
def test_matmul(device, rng, m, n, k):
    a, b = (rng.integers(1, 9, shape).astype(np.float16) for shape in ((m, k), (k, n)))
    c = device.empty((m, n), np.float32)
    grid = {"global_size": (n + -n % TILE, m + -m % TILE), "local_size": (TILE, TILE)}
    program = device.build(HERE / "matmul.cu", {"TILE": TILE})
    program.matmul(device.array(a), device.array(b), c, m, n, k, **grid)
    assert_close(c.get(), a.astype(np.float32) @ b.astype(np.float32), ulp=0)
