"""`kernelgate run compile` with empty caches: its time, and its slowest build on NVRTC.

Arguments go to `kernelgate run`, as in `--target cuda --level full`. With any, the time of the
whole run has no target.
"""

import sys
import tempfile
from pathlib import Path

from runs import judged, timed_run

from kernelgate.cli.common import usable_cores

COLD_SECONDS, BUILD_SECONDS = 180, 5


def main() -> int:
    arguments = sys.argv[1:]
    with tempfile.TemporaryDirectory() as name:
        run = timed_run(Path(name), "compile", *arguments)
    for target in sorted({case.target for case in run.cases if case.target}):
        seconds = sum(case.duration for case in run.cases if case.target == target)
        print(f"{target}: its cases took {seconds:.0f} s")

    met = []
    took = f"cold, {usable_cores()} cores: {len(run.cases):,} cases in {run.seconds:.0f} s"
    if arguments:
        print(took)
    else:
        met.append(judged(took, f"at most {COLD_SECONDS} s on two", run.seconds <= COLD_SECONDS))
    # A case ends at its first launch, so its time is little more than that of its builds.
    if on_nvrtc := [case for case in run.cases if (case.target or "").startswith("cuda")]:
        slowest = max(on_nvrtc, key=lambda case: case.duration)
        said = f"the slowest on NVRTC, {slowest.id} on {slowest.target}: {slowest.duration:.1f} s"
        met.append(judged(said, f"at most {BUILD_SECONDS} s", slowest.duration <= BUILD_SECONDS))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
