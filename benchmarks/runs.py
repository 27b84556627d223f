"""What the benchmarks of whole runs share: the command, its clock, and a figure's verdict."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from kernelgate.results.file import load_results
from kernelgate.results.model import Case, Results

RUN = (sys.executable, "-m", "kernelgate", "run")


@dataclass(frozen=True)
class Timed:
    seconds: float
    results: Results

    @property
    def cases(self) -> list[Case]:
        """Those that ran, so not the skips or an unavailable target's."""
        return [case for case in self.results.cases if case.status.tried]


def own_caches(folder: Path) -> dict[str, str]:
    """An environment whose caches are in `folder`, so that its first run is cold."""
    caches = {"KERNELGATE_CACHE_DIR": folder / "kernelgate", "POCL_CACHE_DIR": folder / "pocl"}
    kept = {name: value for name, value in os.environ.items() if not name.endswith("_TARGETS")}
    return kept | {name: str(path) for name, path in caches.items()}


def timed_run(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> Timed:
    """A red run may have done less work, so it gives no figure."""
    start = time.perf_counter()
    ran = subprocess.run(
        [*RUN, *arguments],
        cwd=folder,
        env=env or own_caches(folder),
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if ran.returncode:
        raise SystemExit(f"{ran.stdout}{ran.stderr}exit {ran.returncode} after {seconds:.1f} s")
    return Timed(seconds, load_results(folder / "reports/latest"))


def judged(figure: str, target: str, met: bool) -> bool:
    print(f"{figure} (target: {target}): {'met' if met else 'MISSED'}", flush=True)
    return met
