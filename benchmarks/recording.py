"""What watching a program costs. Exits 1 if a target is missed.

`python benchmarks/recording.py -- COMMAND...` times a command plain, counted and recorded, in turn.
Targets: counting adds under 3% to its wall time, and recording under 25%, with saving included.

`python benchmarks/recording.py` records 1,000 and then 100,000 distinct launches of one kernel.
Target: the program's memory, the scratch folder and the recording each grow by under 1 MiB.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from kernelgate.recording.format import Caps
from kernelgate.recording.watch import watch

MAX_COST = {"counted": 0.03, "recorded": 0.25}
MAX_GROWTH = 2**20
LAUNCHES = (1_000, 100_000)
LOOP = Path(__file__).with_name("launch_loop.py")


def plain_seconds(command: Sequence[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def watched_seconds(command: Sequence[str], caps: Caps | None, platform: str) -> float:
    started = time.perf_counter()
    with watch(caps) as watching, tempfile.TemporaryDirectory() as folder:
        environment = watching.environment(os.environ, platform)
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
        if not watching.counts().launches:
            sys.exit("no launch was counted, so there is nothing to measure")
        if caps and not watching.save(Path(folder), lambda origin: "command").launches:
            sys.exit("no launch was recorded, so there is nothing to measure")
    return time.perf_counter() - started


def measure_cost(command: Sequence[str], repeats: int, platform: str) -> bool:
    watched = partial(watched_seconds, command, platform=platform)
    watched(None)  # This builds the layer, and fills the driver's cache.
    rounds = [(plain_seconds(command), watched(None), watched(Caps())) for _ in range(repeats)]
    plain, *others = zip(*rounds, strict=True)
    base = statistics.median(plain)
    print(f"plain     {base:7.2f} s  from {min(plain):.2f} to {max(plain):.2f} s")
    met = True
    for (name, limit), times in zip(MAX_COST.items(), others, strict=True):
        seconds = statistics.median(times)
        cost = seconds / base - 1
        met &= cost < limit
        print(
            f"{name:9} {seconds:7.2f} s  {cost:+.1%}  target {limit:.0%}: {verdict(cost < limit)}"
        )
    return met


def footprint(launches: int) -> tuple[int, int, int]:
    with watch(Caps()) as watching, tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, str(LOOP), str(launches)]
        memory = int(subprocess.check_output(command, env=watching.environment(os.environ)))
        counted = sum(each.launches for each in watching.counts().launches)
        if counted != launches:
            sys.exit(f"{counted} of {launches} launches were counted")
        recorded = len(watching.save(Path(folder), lambda origin: "loop").launches)
        sizes = memory, size_of(watching.folder), size_of(Path(folder))
    shown = "  ".join(f"{each / 1024:9,.0f}" for each in sizes)
    print(f"{launches:8,}  {recorded:8}  {shown}")
    return sizes


def measure_growth() -> bool:
    print("launches  recorded  added RSS    scratch  recording  (KiB)")
    few, many = map(footprint, LAUNCHES)
    met = all(after - before < MAX_GROWTH for before, after in zip(few, many, strict=True))
    print(f"target: each grows by under 1 MiB: {verdict(met)}")
    return met


def size_of(folder: Path) -> int:
    return sum(each.stat().st_size for each in folder.rglob("*") if each.is_file())


def verdict(met: bool) -> str:
    return "met" if met else "MISS"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--platform", default="", help="its name, which a system's run knows")
    parser.add_argument("command", nargs="*")
    options = parser.parse_args()
    met = (
        measure_cost(options.command, options.repeats, options.platform)
        if options.command
        else measure_growth()
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
