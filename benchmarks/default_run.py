"""`kernelgate run` with no arguments: its time cold and warm."""

import sys
import tempfile
from pathlib import Path

from runs import judged, timed_run

COLD_SECONDS, WARM_SECONDS = 100, 45
#: The default targets are optional, and the figures are for these two.
TARGETS = {"llvm", "opencl-cpu"}


def main() -> int:
    met = []
    with tempfile.TemporaryDirectory() as name:
        for caches, most in (("cold", COLD_SECONDS), ("warm", WARM_SECONDS)):
            run = timed_run(Path(name))
            if (ran := {case.target for case in run.cases if case.target}) != TARGETS:
                raise SystemExit(f"this needs {sorted(TARGETS)}, and {sorted(ran)} ran")
            took = f"{caches}: {len(run.cases):,} cases in {run.seconds:.0f} s"
            met.append(judged(took, f"at most {most} s", run.seconds <= most))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
