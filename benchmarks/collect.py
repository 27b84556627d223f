"""How collection grows: the time until the first case starts, for 100,000 cases and for 10,000.

The time for two cases is taken off both, or starting up would hide a growth that is not linear.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from runs import RUN, judged

FEW, MANY, MOST_GROWTH, ROUNDS = 10_000, 100_000, 12, 7
#: A capped target's device process starts after collection. Another would start beside it, and hide
#: much of the time for 10,000 cases.
CONFIG = """
targets: [{name: llvm, workers: 1}, {name: opencl-cpu, workers: 1}]
suites: [./test_many.py]
"""
TESTS = """
import pathlib, pytest

@pytest.mark.gate("fp64")
@pytest.mark.parametrize("n", range({count}))
def test_it(device, n):
    pathlib.Path("started").touch()
"""


def seconds_to_first_case(cases: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "kernelgate.yaml").write_text(CONFIG)
        (folder / "test_many.py").write_text(TESTS.format(count=cases // 2))
        start = time.perf_counter()
        with subprocess.Popen(
            [*RUN, "-n1"], cwd=folder, stdout=subprocess.DEVNULL, start_new_session=True
        ) as run:
            while not (folder / "started").exists():
                if run.poll() is not None:
                    raise SystemExit(f"the run exited {run.returncode} before its first case")
                time.sleep(0.005)
            seconds = time.perf_counter() - start
            os.killpg(run.pid, signal.SIGKILL)
    return seconds


def main() -> int:
    # In turns: 10,000 cases add so little that a drift of the machine's speed would decide.
    rounds = [[seconds_to_first_case(cases) for cases in (2, FEW, MANY)] for _ in range(ROUNDS)]
    bare, few, many = map(min, zip(*rounds, strict=True))
    print(f"2 cases {bare:.2f} s, {FEW:,} cases {few:.2f} s, {MANY:,} cases {many:.2f} s")
    print(f"with starting up, {many / few:.1f} times")
    growth = (many - bare) / (few - bare)
    return not judged(f"{growth:.1f} times", f"at most {MOST_GROWTH}", growth <= MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
