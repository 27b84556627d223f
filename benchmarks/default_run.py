"""`kernelgate run` with no arguments: its time cold and warm, and where a warm run's time goes."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from runs import Timed, judged, own_caches, timed_run

import kernelgate
from kernelgate.cli.common import usable_cores
from kernelgate.config.suites import bundled_suites

COLD_SECONDS, WARM_SECONDS, LEAST_BUSY, MOST_HARNESS = 180, 45, 0.90, 0.25
#: The default targets are optional, and the figures are for these two.
TARGETS = {"llvm", "opencl-cpu"}


def busy_share(run: Timed) -> float:
    """Starting, collecting and writing the reports count as idle."""
    return sum(case.duration for case in run.results.cases) / (usable_cores() * run.seconds)


def cpu_seconds_by_owner(folder: Path) -> Counter[str]:
    samples = folder / "samples"
    sampling = {
        "PYTHONPATH": str(Path(__file__).resolve().with_name("sampler")),
        "SAMPLES_FILE": str(samples),
        "SAMPLES_PACKAGE": str(Path(kernelgate.__file__).parent),
        "SAMPLES_SUITES": str(bundled_suites()[0].folder.parent),
    }
    timed_run(folder, env=own_caches(folder) | sampling)
    spent: Counter[str] = Counter()
    for owner, seconds in map(str.split, samples.read_text().splitlines()):
        spent[owner] += float(seconds)
    return spent


def main() -> int:
    met = []
    with tempfile.TemporaryDirectory() as name:
        for caches, most in (("cold", COLD_SECONDS), ("warm", WARM_SECONDS)):
            run = timed_run(Path(name))
            if (ran := {case.target for case in run.cases if case.target}) != TARGETS:
                raise SystemExit(f"this needs {sorted(TARGETS)}, and {sorted(ran)} ran")
            took = f"{caches}: {len(run.cases):,} cases in {run.seconds:.0f} s"
            met.append(judged(took, f"at most {most} s", run.seconds <= most))
            busy = busy_share(run)
            said = f"{caches}: workers busy {busy:.1%}"
            met.append(judged(said, f"over {LEAST_BUSY:.0%}", busy > LEAST_BUSY))
        spent = cpu_seconds_by_owner(Path(name))
    print("warm CPU time:", ", ".join(f"{who} {time:.1f} s" for who, time in spent.most_common()))
    share = spent["harness"] / spent.total()
    said = f"warm: the harness's share {share:.1%}"
    met.append(judged(said, f"under {MOST_HARNESS:.0%}", share < MOST_HARNESS))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
