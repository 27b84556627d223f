"""The time from a kernel's segfault to the next right result on the same target."""

import contextlib
import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np

import kernelgate
from kernelgate.backends import descriptors
from kernelgate.device.api import open_device
from kernelgate.matrix import load_matrix

SOURCE = "kernel void put(global int *out, long at) { out[at] = 7; }"
ROUNDS, TARGET_SECONDS = 10, 1.0


def recover(device: kernelgate.Device) -> float:
    put = device.build(SOURCE).put
    start = time.perf_counter()
    with contextlib.suppress(kernelgate.DeviceCrash):
        put(device.zeros(1, np.int32), 1 << 44, global_size=1)
        raise SystemExit("the kernel did not crash")
    out = device.zeros(1, np.int32)
    put(out, 0, global_size=1)
    assert out.get()[0] == 7
    return time.perf_counter() - start


def main() -> int:
    missed = False
    for target in load_matrix(Path("cpu"), descriptors(), environ=os.environ, cwd=Path()).targets:
        with open_device(target) as device:
            times = [recover(device) for _ in range(ROUNDS + 1)][1:]
        met = max(times) < TARGET_SECONDS
        missed |= not met
        print(
            f"{target.name}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s"
            f" (target: under {TARGET_SECONDS:g} s): {'met' if met else 'MISSED'}"
        )
    return missed


if __name__ == "__main__":
    sys.exit(main())
