"""20,000 cases, of which 100 crash and 100 hang: are the statuses right, and does anything grow?

It runs once on each target that is named, or on both.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from runs import RUN, judged

from kernelgate.results.file import load_results
from kernelgate.results.folder import JOURNAL_FILE

TARGETS, CASES = ("llvm", "opencl-cpu"), 20_000
#: A figure is flat if its peak in the run's last third is within this of its peak between the
#: last fault and the end of the first third.
FLAT = 1.10
TESTS = '''
import numpy as np, pytest

SOURCE = """kernel void put(volatile global int *out, long at, int value) {
    do out[at] = value; while (value < 0);
}"""

@pytest.mark.parametrize(("n", "status"), enumerate(STATUSES))
def test_it(device, n, status):
    out = device.empty(1024, np.int32)
    at, value = {"pass": (0, n), "crash": (1 << 44, n), "timeout": (0, -1)}[status]
    device.build(SOURCE).put(out, at, value, global_size=1)
    assert out.get()[0] == n
'''
#: A fault replaces the device process, which would hide a leak there. So all come in the first
#: tenth of the cases, and one process serves the rest.
FAULTY = CASES // 10
STATUSES = [{5: "crash", 15: "timeout"}.get(n % 20, "pass") for n in range(FAULTY)]
STATUSES += ["pass"] * (CASES - FAULTY)


def usage(run: psutil.Process) -> Counter[str]:
    found: Counter[str] = Counter()
    shared: dict[int, int] = {}
    for process in (run, *run.children(recursive=True)):
        with suppress(psutil.Error, OSError):
            found["processes"] += 1
            found["descriptors"] += process.num_fds()
            found["memory, MB"] += process.memory_info().rss >> 20
            for link in Path(f"/proc/{process.pid}/fd").iterdir():
                if str(link.readlink()).startswith(("/memfd:", "/dev/shm/")):
                    shared[link.stat().st_ino] = link.stat().st_blocks // 2
    found["shared memory, kB"] = sum(shared.values())
    return found


def watch(folder: Path) -> tuple[int, list[tuple[float, Counter[str]]], list[psutil.Process]]:
    """The exit code, the usage at each share of the cases, and the processes left behind."""
    samples, seen = [], set()
    run = psutil.Popen([*RUN, "-n1"], cwd=folder, stdout=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.Error, OSError):
            done = (folder / "reports/latest" / JOURNAL_FILE).read_bytes().count(b"\n")
            samples.append((done / CASES, usage(run)))
            seen.update(run.children(recursive=True))
        time.sleep(0.5)
    _, alive = psutil.wait_procs(seen, timeout=2)
    return run.returncode, samples, [each for each in alive if each.status() != "zombie"]


def endures(target: str) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = f"targets: [{target}]\nsuites: [./test_many.py]\ntimeout: 2\n"
        (folder / "kernelgate.yaml").write_text(config)
        (folder / "test_many.py").write_text(f"STATUSES = {STATUSES}\n{TESTS}")
        code, samples, left = watch(folder)
        results = load_results(folder / "reports/latest")

    got = Counter((c.id.partition("[")[2], str(c.status)) for c in results.cases)
    due = Counter((f"{n}-{status}]", status) for n, status in enumerate(STATUSES))
    counts = Counter(status for _, status in got.elements())
    tally = ", ".join(f"{count:,} {status}" for status, count in counts.items())
    print(f"{target}: {tally} in {results.run.duration:.0f} s")
    odd = (got - due).total() + (due - got).total()
    for case in results.cases:
        if not case.id.endswith(f"-{case.status}]"):
            print(f"{case.id} is a {case.status}: {case.message}")
    met = [
        judged(f"{odd} cases wrong, lost or doubled", "none", not odd),
        judged(f"exit code {code}", "1", code == 1),
        judged(f"{len(left)} processes left", "none", not left),
    ]
    for what in samples[0][1]:
        early = max(used[what] for done, used in samples if FAULTY / CASES < done < 1 / 3)
        late = max(used[what] for done, used in samples if 2 / 3 < done < 0.98)
        said = f"{what}: {early:,} early, {late:,} late"
        met.append(judged(said, f"within {FLAT - 1:.0%}", late <= FLAT * early))
    return all(met)


if __name__ == "__main__":
    sys.exit(sum(not endures(target) for target in sys.argv[1:] or TARGETS) > 0)
