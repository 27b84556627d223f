"""On PoCL, a sweep should check at least half as many values a CPU-second as run unchecked.

At width 16 it should also check 5 times as many as numpy does in float64 on the host, as a
geometric mean over sin, exp and log. CPU time is that of the host and the device process together,
without compiling. The inputs are runs of floats spread evenly over all 2^32. Exits 1 on a miss.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import numpy.typing as npt

from kernelgate import Device
from kernelgate.backends import descriptors
from kernelgate.config.bundled import CONFIGS
from kernelgate.device.api import open_device
from kernelgate.matrix import load_matrix
from kernelgate.numerics.accuracy_bounds import bound_for
from kernelgate.numerics.functions import FUNCTIONS
from kernelgate.numerics.sweep import sweep
from kernelgate.numerics.sweep_models import BLOCK, BLOCKS, inputs_of

KERNEL = Path(__file__).with_name("kernels") / "unchecked.cl"
RUNS = 32
#: Blocks in a run, by width. A whole binade has 2,048.
RUN_BLOCKS = {1: 128, 16: 1024}
#: Blocks in a launch of the unchecked kernel; and in one piece of numpy's work, to stay in cache.
LAUNCH, PIECE = 1024, 8
LEAST_SHARE, LEAST_GAIN = 0.5, 5

Blocks = npt.NDArray[np.uint32]
Method = Callable[[Device, str, int, Blocks], None]


def sample(length: int) -> Blocks:
    starts = np.arange(RUNS) * (BLOCKS // RUNS) + BLOCKS // RUNS // 2
    return (starts[:, None] + np.arange(length)).ravel().astype(np.uint32)


def swept(device: Device, name: str, width: int, blocks: Blocks) -> None:
    sweep(device, FUNCTIONS[name], bound_for(name, np.float32), blocks=blocks, width=width).check()


def unchecked(device: Device, name: str, width: int, blocks: Blocks, judge: bool = False) -> None:
    kernel = device.build(KERNEL, {"FUNCTION": name, "WIDTH": width}).unchecked
    results = device.empty((LAUNCH, BLOCK), np.float32)
    for first in (blocks * np.uint32(BLOCK)).reshape(-1, LAUNCH):
        kernel(device.array(first), results, global_size=results.size // width)
        if judge:
            judge_with_numpy(name, first, results.get())


def on_host(device: Device, name: str, width: int, blocks: Blocks) -> None:
    unchecked(device, name, width, blocks, judge=True)


@np.errstate(all="ignore")
def judge_with_numpy(name: str, first: Blocks, results: npt.NDArray[np.float32]) -> None:
    """The least that a check on the host can do: it has no rules for edges."""
    limit = bound_for(name, np.float32).limit
    for start in range(0, first.size, PIECE):
        x = inputs_of(first[start : start + PIECE]).view(np.float32)
        exact = getattr(np, name)(x.astype(np.float64))
        binade = (exact.view(np.uint64) & np.uint64(0x7FF << 52)).view(np.float64)
        errors = abs(results[start : start + PIECE] - exact) / np.maximum(binade, 2.0**-126)
        if ((errors * 2.0**23 > limit) & (binade < 2.0**128)).any():
            raise SystemExit(f"{name} is wrong near {x[0, 0]}")


def rates(device: Device, name: str, width: int, repeats: int) -> dict[Method, float]:
    """Million values a CPU-second: the best of several turns, so that all meet the same load."""

    def clock() -> float:
        return time.process_time() + device.call(lambda native: time.process_time())

    blocks = sample(RUN_BLOCKS[width])
    inputs: dict[Method, Blocks] = {unchecked: blocks, swept: blocks}
    if width == 16:
        inputs[on_host] = sample(RUN_BLOCKS[1])
    best = dict.fromkeys(inputs, 0.0)
    for method in inputs:
        method(device, name, width, blocks[:LAUNCH])  # PoCL compiles at the first launch.
    for _ in range(repeats):
        for method, chosen in inputs.items():
            start = clock()
            method(device, name, width, chosen)
            best[method] = max(best[method], chosen.size * BLOCK / (clock() - start) / 1e6)
    return best


def verdict(value: float, least: float) -> str:
    return f"{value:.2f}, at least {least}: {'met' if value >= least else 'MISSED'}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    config = CONFIGS / "default.yaml"
    matrix = load_matrix(config, descriptors(), targets=["opencl-cpu"], environ={}, cwd=Path.cwd())
    shares, gains = [], []
    with open_device(matrix.targets[0]) as device:
        print(f"million values a CPU-second on {device.name}")
        for width in RUN_BLOCKS:
            for name in ("sin", "exp", "log"):
                rate = rates(device, name, width, options.repeats)
                shares.append(rate[swept] / rate[unchecked])
                line = f"{name} width {width:<2}  swept {rate[swept]:6.1f}"
                line += f"  unchecked {rate[unchecked]:6.1f}"
                if on_host in rate:
                    gains.append(rate[swept] / rate[on_host])
                    line += f"  numpy {rate[on_host]:5.1f}"
                print(f"{line}  share {verdict(shares[-1], LEAST_SHARE)}", flush=True)
    gain = statistics.geometric_mean(gains)
    print(f"gain over numpy at width 16 {verdict(gain, LEAST_GAIN)}")
    return int(min(shares) < LEAST_SHARE or gain < LEAST_GAIN)


if __name__ == "__main__":
    sys.exit(main())
