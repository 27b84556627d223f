"""What 16 workers gain over one: the bundled suites on `opencl-cpu`, each run with empty caches.

Arguments go to `kernelgate run`, as in `-k "not generated"`.
"""

import sys
import tempfile
from pathlib import Path

from runs import judged, timed_run

from kernelgate.cli.common import usable_cores

WORKERS, LEAST_GAIN = 16, 10


def seconds_with(workers: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        run = timed_run(Path(name), "--target=opencl-cpu", f"-n{workers}", *sys.argv[1:])
    print(f"-n {workers}: {len(run.cases):,} cases in {run.seconds:.1f} s", flush=True)
    longest = max(run.cases, key=lambda case: case.duration)
    print(f"  the longest, {longest.id}, took {longest.duration:.1f} s", flush=True)
    return run.seconds


def main() -> int:
    if (cores := usable_cores()) < WORKERS:
        raise SystemExit(f"this needs {WORKERS} cores, and has {cores}")
    gain = seconds_with(1) / seconds_with(WORKERS)
    return not judged(f"{gain:.1f} times as fast", f"at least {LEAST_GAIN}", gain >= LEAST_GAIN)


if __name__ == "__main__":
    sys.exit(main())
