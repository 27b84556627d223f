"""How long llvm takes to build: `python benchmarks/build.py [--against PYTHON] [FILE...]`.

Targets: a typical CUDA file builds in under 3 s with an empty cache, and a small file no slower
than with the Kernelgate that PYTHON imports. Exits 1 if one is missed. FILEs count as typical.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from runs import judged, own_caches

MAX_SECONDS = 3.0
REPEATS = 5
#: Two medians of the same work differ by about this much.
NOISE = 1.05
TYPICAL = Path(__file__).with_name("kernels") / "typical.cu"
SMALL = {
    "small.cl": "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }",
    "small.cu": "__global__ void twice(float *x) { x[threadIdx.x] *= 2; }",
}
#: The second build differs by a macro, so the cache has only what all programs share.
BUILD_TWICE = """
import sys, time
from pathlib import Path
from kernelgate.backends.llvm import Options
from kernelgate.config.model import Target
from kernelgate.device.api import open_device

with open_device(Target("llvm", "llvm", Options())) as device:
    device.empty(1, "int32")
    for defines in ({}, {"EDITED": 1}):
        start = time.perf_counter()
        device.build(Path(sys.argv[1]), defines)
        print(time.perf_counter() - start)
"""


def build_seconds(python: str, file: Path) -> list[float]:
    """With an empty cache, and after an edit."""
    with tempfile.TemporaryDirectory() as folder:
        command = [python, "-c", BUILD_TWICE, str(file.absolute())]
        printed = subprocess.check_output(command, cwd=folder, env=own_caches(Path(folder)))
    return list(map(float, printed.split()))


def medians(pythons: list[str], file: Path) -> list[list[float]]:
    """For each of `pythons`. They take turns, so that a busy machine slows all alike."""
    rounds = [[build_seconds(each, file) for each in pythons] for _ in range(REPEATS)]
    return [
        [statistics.median(times) for times in zip(*runs, strict=True)]
        for runs in zip(*rounds, strict=True)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[TYPICAL])
    parser.add_argument("--against", metavar="PYTHON")
    arguments = parser.parse_args()
    met = []
    for file in arguments.files:
        ((cold, edited),) = medians([sys.executable], file)
        figure = f"{file.name}: {cold:.2f} s cold, {edited:.2f} s after an edit"
        met.append(judged(figure, f"under {MAX_SECONDS} s cold", cold < MAX_SECONDS))
    with tempfile.TemporaryDirectory() as folder:
        for name, text in SMALL.items():
            (file := Path(folder, name)).write_text(text)
            own, *others = medians([sys.executable, *filter(None, [arguments.against])], file)
            for at, state in enumerate(("cold", "after an edit")):
                figure = f"{name}: {own[at]:.3f} s {state}"
                if not others:
                    print(figure)
                    continue
                before = others[0][at]
                met.append(judged(figure, f"{before:.3f} s", own[at] <= before * NOISE))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
