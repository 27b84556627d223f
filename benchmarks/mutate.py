"""How fast mutants are judged: `python benchmarks/mutate.py`. Exits 1 if the target is missed.

Target: at least 100 mutants of a small kernel a minute with two workers, over the whole command.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from runs import judged, own_caches

from kernelgate.config.bundled import SUITES
from kernelgate.results.file import load_results

LEAST_A_MINUTE = 100


def main() -> int:
    command = [sys.executable, "-m", "kernelgate", "mutate", "--target=llvm", "-n2"]
    command.append(f"--suite={SUITES / 'nn/test_matmul.py'}")
    with tempfile.TemporaryDirectory() as name:
        folder, started = Path(name), time.perf_counter()
        subprocess.run(command, cwd=folder, env=own_caches(folder), check=True, capture_output=True)
        seconds = time.perf_counter() - started
        mutation = load_results(folder / "reports/latest").mutation
    assert mutation
    count, used = mutation.score.total, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{count} mutants of a tiled matmul in {seconds:.1f} s, with an empty cache")
    print(f"{used.ru_utime + used.ru_stime:.1f} s of CPU")
    rate = 60 * count / seconds
    return not judged(f"{rate:.0f} a minute", f"at least {LEAST_A_MINUTE}", rate >= LEAST_A_MINUTE)


if __name__ == "__main__":
    sys.exit(main())
