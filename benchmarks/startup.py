"""How soon the command answers: `python benchmarks/startup.py`. Exits 1 if the target is missed.

Target: the median wall time of `kernelgate --help` is under 0.3 s.
"""

import statistics
import subprocess
import sys
import time

MAX_SECONDS = 0.3
REPEATS = 11


def median_seconds(*arguments: str) -> float:
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> int:
    bare = median_seconds("-c", "pass")
    seconds = median_seconds("-m", "kernelgate", "--help")
    met = seconds < MAX_SECONDS
    print(f"Python alone       {bare:.3f} s")
    print(f"kernelgate --help  {seconds:.3f} s  target {MAX_SECONDS} s: {'met' if met else 'MISS'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
