"""What isolation costs: 2,000 small cases, against pytest with PyOpenCL in its own process.

Both sides use one xdist worker, one prebuilt program, and the same copies and check.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES, ROUNDS, TARGET = 2000, 11, 1.3

COMMON = f'''
import numpy as np, pytest
SOURCE = """kernel void twice(global const float *x, global float *y) {{
    y[get_global_id(0)] = 2 * x[get_global_id(0)];
}}"""
cases = pytest.mark.parametrize("n", range({CASES}))
'''
ISOLATED = """
@cases
def test_twice(device, n):
    x = np.arange(256, dtype=np.float32) + n
    y = device.empty(x.shape, x.dtype)
    device.build(SOURCE).twice(device.array(x), y, global_size=256, local_size=64)
    np.testing.assert_array_equal(y.get(), 2 * x)
"""
IN_PROCESS = """
import pyopencl as cl, pyopencl.array as cla

@pytest.fixture(scope="session")
def built():
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    return queue, cl.Program(queue.context, SOURCE).build().twice

@cases
def test_twice(built, n):
    queue, twice = built
    x = np.arange(256, dtype=np.float32) + n
    y = cla.empty(queue, x.shape, x.dtype)
    on_device = cla.to_device(queue, x)
    twice(queue, (256,), (64,), on_device.data, y.data)
    np.testing.assert_array_equal(y.get(), 2 * x)
"""


def seconds(folder: Path, *command: str) -> float:
    start = time.perf_counter()
    environment = {**os.environ, "PYOPENCL_CTX": "0"}  # The same PoCL for both.
    subprocess.run(
        [sys.executable, "-m", *command, "-n1"],
        cwd=folder,
        env=environment,
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return time.perf_counter() - start


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "test_isolated.py").write_text(COMMON + ISOLATED)
        (folder / "test_in_process.py").write_text(COMMON + IN_PROCESS)
        ours = ("kernelgate", "run", "--target=opencl-cpu", "--suite=test_isolated.py")
        theirs = ("pytest", "-q", "test_in_process.py")
        pairs = [(seconds(folder, *ours), seconds(folder, *theirs)) for _ in range(ROUNDS + 1)]
    isolated, in_process = map(statistics.median, zip(*pairs[1:], strict=True))
    ratio = isolated / in_process
    print(f"kernelgate run {isolated:.2f} s, in-process pytest {in_process:.2f} s")
    print(f"{ratio:.2f} times (target: at most {TARGET}): {'met' if ratio <= TARGET else 'MISSED'}")
    return ratio > TARGET


if __name__ == "__main__":
    sys.exit(main())
