"""How fast the stand-in nvcc builds: `python benchmarks/nvcc.py [FILE.cu [OPTION]...]`.

Target: once the one-time work is done, the median wall time to compile and link one file is at
most that of NVIDIA's nvcc, which must be on PATH. Exits 1 on a miss. The stand-in's cache holds
nothing of a program's own, and each build gets a new macro to make sure.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SAMPLE = Path(__file__).with_name("kernels") / "vector_add.cu"
REPEATS = 5


def seconds(command: list[str], cache: Path) -> tuple[float, float]:
    """Wall time and CPU time."""
    environment = {**os.environ, "KERNELGATE_CACHE_DIR": str(cache)}
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([*command, f"-DBUILD_{time.time_ns()}"], check=True, env=environment)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    if not (nvcc := shutil.which("nvcc")):
        sys.exit("NVIDIA's nvcc is not on PATH")
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch, "cache")
        words = [*(sys.argv[1:] or [str(SAMPLE)]), "-o", str(Path(scratch, "program"))]
        ours = [sys.executable, "-m", "kernelgate.nvcc", *words]
        first = seconds(ours, cache)
        rounds = [(seconds(ours, cache), seconds([nvcc, *words], cache)) for _ in range(REPEATS)]
    own, theirs = (
        [statistics.median(each) for each in zip(*times, strict=True)]
        for times in zip(*rounds, strict=True)
    )
    once = [a - b for a, b in zip(first, own, strict=True)]
    for name, (wall, cpu) in (("one-time work", once), ("stand-in", own), ("nvcc", theirs)):
        print(f"{name:14} {wall:6.2f} s, {cpu:6.2f} s of CPU")
    met = own[0] <= theirs[0]
    print(f"target, no slower than nvcc: {'met' if met else 'MISS'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
