"""A newcomer's wait: `kernelgate init` and a cold `run`, then a `run` after editing the kernel."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from runs import judged, own_caches, timed_run

COLD_SECONDS, EDITED_SECONDS, ROUNDS = 10, 3, 3


def seconds(folder: Path) -> tuple[float, float]:
    # NVIDIA's driver has a cache too.
    env = own_caches(folder) | {"CUDA_CACHE_PATH": str(folder / "nvidia")}
    start = time.perf_counter()
    init = [sys.executable, "-m", "kernelgate", "init"]
    subprocess.run(init, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
    starting = time.perf_counter() - start
    cold = timed_run(folder, env=env)
    # Some caches see through a new comment, so the code itself must change.
    kernel = folder / "kernel_tests" / "scale.cl"
    before, after = kernel.read_text().split("factor * x[i]")
    kernel.write_text(f"{before}x[i] * factor{after}")
    edited = timed_run(folder, env=env)
    targets = sorted({case.target for case in edited.cases if case.target})
    print(f"{len(edited.cases)} cases on {', '.join(targets)}")
    return starting + cold.seconds, edited.seconds


def main() -> int:
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as name:
            rounds.append(seconds(Path(name)))
    cold, edited = map(statistics.median, zip(*rounds, strict=True))
    met = [
        judged(f"{what}: {took:.1f} s", f"at most {most} s", took <= most)
        for what, took, most in (
            ("init and the first run", cold, COLD_SECONDS),
            ("a run after an edit", edited, EDITED_SECONDS),
        )
    ]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
