"""What `--coverage` costs, against a checked run without it.

Counts CPU time: of the best of several launches, and of a whole run with an empty cache of builds
and with a full one. Exits 1 on a miss.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from checks import Job, matmul, measure, reduction, stencil

from kernelgate import Device
from kernelgate.backends import descriptors
from kernelgate.matrix import load_matrix

MOST = 2


def collatz(device: Device, work: int) -> Job:
    """The worst case: a branch for every few instructions, and nothing for the checks to do."""
    kernel = device.build(Path(__file__).with_name("kernels") / "collatz.cl").collatz
    steps = device.empty(work, np.int32)
    return (
        lambda: kernel(steps, global_size=work),
        lambda: np.testing.assert_equal(steps.get()[26], 111),
    )


def whole_runs(*options: str) -> list[float]:
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "kernelgate", "run", "--target=llvm", "--suite=nn", "-n0"]
        environment = os.environ | {"KERNELGATE_CACHE_DIR": folder}
        for _ in range(2):
            before = sum(os.times()[2:4])
            subprocess.run(
                [*command, *options], cwd=folder, env=environment, check=True, capture_output=True
            )
            seconds.append(sum(os.times()[2:4]) - before)
    return seconds


def main() -> int:
    matrix = load_matrix(None, descriptors(), targets=["llvm"], environ={}, cwd=Path.cwd())
    targets = (matrix.targets[0], replace(matrix.targets[0], coverage=True))
    jobs = ((matmul, 240**3), (reduction, 1 << 20), (stencil, 1024**2), (collatz, 1 << 17))
    times = {job.__name__: [measure(each, job, work)[0] for each in targets] for job, work in jobs}
    cold, warm = map(list, zip(whole_runs(), whole_runs("--coverage"), strict=True))
    times |= {"the nn suite, cold": cold, "the nn suite, warm": warm}
    for name, (plain, covered) in times.items():
        missed = "  MISSED" if covered > MOST * plain else ""
        print(f"{name}: {plain:.3f} s, and {covered / plain:.2f} times that with coverage{missed}")
    return int(any(covered > MOST * plain for plain, covered in times.values()))


if __name__ == "__main__":
    sys.exit(main())
