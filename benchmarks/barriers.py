"""A barrier-heavy reduction on llvm should take at most 20 times as long as on PoCL.

Times whole launches as a test sees them, taking turns between the targets so that both meet the
same load. PoCL uses every core and llvm one. Exits 1 on a miss.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from kernelgate import Device, LocalMemory
from kernelgate.backends import descriptors
from kernelgate.config.bundled import CONFIGS
from kernelgate.device.api import open_device
from kernelgate.matrix import load_matrix

KERNEL = Path(__file__).with_name("kernels") / "reduction.cl"
GROUP = 256
LIMIT = 20


def prepare(device: Device, groups: int) -> Callable[[], float]:
    """A function that runs the reduction, checks it, and gives the launch's seconds."""
    values = np.random.default_rng(0).integers(-1000, 1000, (groups, GROUP), np.int32)
    kernel, array = device.build(KERNEL).reduce, device.array(values)

    def run() -> float:
        sums = device.empty(groups, np.int32)
        start = time.perf_counter()
        kernel(array, sums, LocalMemory(4 * GROUP), global_size=values.size, local_size=GROUP)
        seconds = time.perf_counter() - start
        np.testing.assert_array_equal(sums.get(), values.sum(axis=1))
        return seconds

    run()  # PoCL compiles at the first launch.
    return run


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=4096, help=f"of {GROUP} work-items each")
    parser.add_argument("--repeats", type=int, default=15)
    options = parser.parse_args()
    names = ["llvm", "opencl-cpu"]
    config = CONFIGS / "default.yaml"
    matrix = load_matrix(config, descriptors(), targets=names, environ={}, cwd=Path.cwd())
    with ExitStack() as stack:
        devices = [stack.enter_context(open_device(target)) for target in matrix.targets]
        runs = [prepare(device, options.groups) for device in devices]
        rounds = [[run() for run in runs] for _ in range(options.repeats)]

    print(f"{options.groups * GROUP:,} work-items in groups of {GROUP}, {options.repeats} launches")
    medians = {}
    for device, times in zip(devices, zip(*rounds, strict=True), strict=True):
        medians[device.target] = statistics.median(times)
        print(
            f"{device.target:<10} median {medians[device.target] * 1e3:7.2f} ms, "
            f"best {min(times) * 1e3:7.2f} ms  ({device.name})"
        )
    ratio = medians["llvm"] / medians["opencl-cpu"]
    print(f"ratio {ratio:.1f}, limit {LIMIT}: {'met' if ratio <= LIMIT else 'MISSED'}")
    return int(ratio > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
