"""What llvm's checks cost, against unchecked llvm and against Oclgrind's race check.

Counts the CPU time of the device process, best of several launches. Exits 1 on a miss.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from kernelgate import Device, LocalMemory, assert_close
from kernelgate.backends import descriptors
from kernelgate.config.model import Target
from kernelgate.device.api import open_device
from kernelgate.matrix import load_matrix

KERNELS = Path(__file__).with_name("kernels")
CONFIG = """
targets:
  - llvm
  - {name: unchecked, backend: llvm, checks: []}
  - {name: oclgrind, backend: opencl-cpu, sanitize: true, env: {OCLGRIND_UNINITIALIZED: "0"}}
"""
FASTER_THAN_OCLGRIND, SLOWER_THAN_UNCHECKED, SHADOW, GROWTH = 50, 10, 5, 1.25

#: A launch, and a check of its result.
Job = tuple[Callable[[], None], Callable[[], None]]


def small_numbers(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(8, size=shape, dtype=np.int8).astype(np.float32)


def matmul(device: Device, work: int) -> Job:
    n = round(work ** (1 / 3) / 16) * 16
    a, kernel = small_numbers(n, n), device.build(KERNELS / "checked.cl").matmul
    x, c = device.array(a), device.empty((n, n), np.float32)
    y = device.array(a)
    return (
        lambda: kernel(x, y, c, n, global_size=(n, n), local_size=(16, 16)),
        lambda: assert_close(c.get(), a @ a),
    )


def reduction(device: Device, work: int) -> Job:
    a = small_numbers(work // 256, 256).astype(np.int32)
    kernel = device.build(KERNELS / "reduction.cl").reduce
    x, sums = device.array(a), device.empty(len(a), np.int32)
    return (
        lambda: kernel(x, sums, LocalMemory(1024), global_size=a.size, local_size=256),
        lambda: assert_close(sums.get(), a.sum(axis=1, dtype=np.int32)),
    )


def stencil(device: Device, work: int) -> Job:
    n = round(work**0.5 / 16) * 16
    a, kernel = small_numbers(n, n), device.build(KERNELS / "checked.cl").stencil
    x, y = device.array(a), device.empty((n, n), np.float32)
    inner = a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[:-2, 1:-1] + a[2:, 1:-1]
    return (
        lambda: kernel(x, y, n, global_size=(n, n), local_size=(16, 16)),
        lambda: assert_close(y.get()[1:-1, 1:-1], inner),
    )


def usage(native: object) -> tuple[float, int]:
    # `ru_maxrss` would start at the peak of the process that started this one.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return time.process_time(), int(peak) * 1024


def measure(target: Target, prepare: Callable[[Device, int], Job], work: int) -> tuple[float, int]:
    """A launch's seconds, and what the launches added to the peak memory of a new process."""
    with open_device(target) as device:
        launch, check = prepare(device, work)
        marks = [device.call(usage)]
        for _ in range(2 if target.sanitize else 5):
            launch()
            marks.append(device.call(usage))
        check()
    return min(np.diff([seconds for seconds, _ in marks])), marks[-1][1] - marks[0][1]


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "kernelgate.yaml")).write_text(CONFIG)
        matrix = load_matrix(config, descriptors(), environ={}, cwd=Path(folder))
    checked, unchecked, oclgrind = matrix.targets
    misses = 0

    def report(what: str, figure: float, met: bool, target: str) -> None:
        nonlocal misses
        misses += not met
        print(f"  {what}: {figure:.2f} ({target}){'' if met else '  MISSED'}")

    # Each size is a count of multiplications or of work-items. Oclgrind gets the smallest.
    for prepare, small, work, tenfold in (
        (matmul, 96**3, 240**3, 512**3),
        (reduction, 1 << 16, 1 << 20, 10 << 20),
        (stencil, 256**2, 1024**2, 3232**2),
    ):
        (seconds, memory), (longer, more) = (measure(checked, prepare, n) for n in (work, tenfold))
        print(f"{prepare.__name__}: {seconds * 1e3:.0f} ms, and {more / 2**20:.1f} MB at ten times")
        gain = measure(oclgrind, prepare, small)[0] / measure(checked, prepare, small)[0]
        report("times as fast as Oclgrind", gain, gain >= FASTER_THAN_OCLGRIND, "at least 50")
        cost = seconds / measure(unchecked, prepare, work)[0]
        report("times unchecked llvm", cost, cost <= SLOWER_THAN_UNCHECKED, "at most 10")
        growth = longer / seconds * work / tenfold
        report("time for each unit at ten times", growth, growth <= GROWTH, "linear is 1")
        # The difference between two sizes leaves out what any launch needs, such as stacks.
        written = {matmul: 4 * (512**2 - 240**2), reduction: (tenfold - work) // 64}
        shadow = (more - memory) / written.get(prepare, 4 * (tenfold - work))
        report("shadow bytes for each byte written", shadow, shadow <= SHADOW, "at most 5")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
