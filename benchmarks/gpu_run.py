"""`kernelgate run gpu` on an NVIDIA GPU: `cuda`, then `opencl`, each with empty caches."""

import sys
import tempfile
from pathlib import Path

from runs import judged, own_caches, timed_run

from kernelgate.cli.common import usable_cores

CORES, COLD_SECONDS = 16, 25


def is_quick(target: str) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # NVIDIA's driver keeps its builds there, for OpenCL too.
        env = own_caches(folder) | {"CUDA_CACHE_PATH": str(folder / "nvidia")}
        run = timed_run(folder, "gpu", f"--target={target}", env=env)
    took = f"{target}, {usable_cores()} cores: {len(run.cases):,} cases in {run.seconds:.1f} s"
    met = judged(took, f"at most {COLD_SECONDS} s on {CORES}", run.seconds <= COLD_SECONDS)
    longest = max(run.cases, key=lambda case: case.duration)
    print(f"  the longest, {longest.id}, took {longest.duration:.1f} s", flush=True)
    return met


def main() -> int:
    met = [is_quick(target) for target in ("cuda", "opencl")]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
