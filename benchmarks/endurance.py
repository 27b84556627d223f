"""20,000 cases, of which 100 crash and 100 hang: are the statuses right, and does anything grow?"""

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

TARGETS, CASES_EACH = ("llvm", "opencl-cpu"), 10_000
#: A figure is flat if its peak in the run's last third is within this of that in the first.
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
STATUSES = [{50: "crash", 150: "timeout"}.get(n % 200, "pass") for n in range(CASES_EACH)]


def usage(run: psutil.Process) -> Counter[str]:
    found: Counter[str] = Counter()
    for process in (run, *run.children(recursive=True)):
        with suppress(psutil.Error, OSError):
            status = Path(f"/proc/{process.pid}/status").read_text().split()
            found["processes"] += 1
            if "RssShmem:" in status:  # A zombie has none.
                found["shared memory, kB"] += int(status[status.index("RssShmem:") + 1])
            found["descriptors"] += process.num_fds()
            found["memory, MB"] += process.memory_info().rss >> 20
    found["files in /dev/shm"] = len(list(Path("/dev/shm").iterdir()))
    return found


def watch(folder: Path) -> tuple[int, list[tuple[float, Counter[str]]], list[psutil.Process]]:
    """The exit code, the usage at each share of the cases, and the processes left behind."""
    samples, seen = [], set()
    run = psutil.Popen([*RUN, "-n2"], cwd=folder, stdout=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.Error, OSError):
            done = (folder / "reports/latest" / JOURNAL_FILE).read_bytes().count(b"\n")
            samples.append((done / (len(TARGETS) * CASES_EACH), usage(run)))
            seen.update(run.children(recursive=True))
        time.sleep(0.5)
    _, alive = psutil.wait_procs(seen, timeout=2)
    return run.returncode, samples, [each for each in alive if each.status() != "zombie"]


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = f"targets: [{', '.join(TARGETS)}]\nsuites: [./test_many.py]\ntimeout: 2\n"
        (folder / "kernelgate.yaml").write_text(config)
        (folder / "test_many.py").write_text(f"STATUSES = {STATUSES}\n{TESTS}")
        code, samples, left = watch(folder)
        results = load_results(folder / "reports/latest")

    got = Counter((c.target, c.id.partition("[")[2], str(c.status)) for c in results.cases)
    due = Counter(
        (t, f"{n}-{status}]", status) for t in TARGETS for n, status in enumerate(STATUSES)
    )
    counts = Counter(status for _, _, status in got.elements())
    print(f"{results.run.duration:.0f} s:", ", ".join(f"{n:,} {s}" for s, n in counts.items()))
    odd = (got - due).total() + (due - got).total()
    met = [
        judged(f"{odd} cases wrong, lost or doubled", "none", not odd),
        judged(f"exit code {code}", "1", code == 1),
        judged(f"{len(left)} processes left", "none", not left),
    ]
    for what in samples[0][1]:
        early = max(used[what] for done, used in samples if 0.02 < done < 1 / 3)
        late = max(used[what] for done, used in samples if 2 / 3 < done < 0.98)
        said = f"{what}: {early:,} in the first third, {late:,} in the last"
        met.append(judged(said, f"within {FLAT - 1:.0%}", late <= FLAT * early))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
