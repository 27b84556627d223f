"""Debian's piglit program tests: our statuses and CPU time against cl-program-tester's.

Both sides use PoCL and its cache. Run it twice: the first run fills the cache, and takes long.
"""

import argparse
import ctypes
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
TARGET_RATIO, TIMEOUT_SECONDS = 0.5, 150
ENVIRONMENT = {
    **os.environ,
    "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd",
    # One binary for each kernel, not one for each size of work-group.
    "POCL_WORK_GROUP_SPECIALIZATION": "0",
}
#: Ours in piglit's words, the one that stands for a file first.
STATUSES = {
    "crash": "crash",
    "timeout": "timeout",
    "fail": "fail",
    "build-error": "fail",
    "error": "warn",
    "not-run": "not run",
    "pass": "pass",
    "skip": "skip",
}
_PR_SET_CHILD_SUBREAPER = 36


def cpu_seconds() -> float:
    """Of all the processes that have ended, orphans too."""
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_tester(name: str) -> tuple[str, list[str]]:
    """The file's status, and that of each [test]."""
    command = [PIGLIT / "bin/cl-program-tester", PIGLIT / name]
    try:
        ran = subprocess.run(
            command, env=ENVIRONMENT, cwd=PIGLIT, capture_output=True, timeout=TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return "timeout", []
    return read_tester(ran.stdout.decode(errors="replace"))


def read_tester(output: str) -> tuple[str, list[str]]:
    result = re.search(r'PIGLIT: \{"result": "(\w+)"', output)
    return result[1] if result else "crash", re.findall(r'"subtest": .* : "(\w+)"\}\}', output)


def run_ours(names: list[str], folder: Path) -> dict[str, list[dict]]:
    """The cases of each file."""
    for path in [*(PIGLIT / name for name in names), *PIGLIT.glob("*tests/cl/**/*.inc")]:
        copy = folder / "piglit" / path.relative_to(PIGLIT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    config = f"targets: [opencl-cpu]\nsuites: [./piglit]\ntimeout: {TIMEOUT_SECONDS}\n"
    (folder / "kernelgate.yaml").write_text(config)
    command = [sys.executable, "-m", "kernelgate", "run", "-n", "1", "--out", "out"]
    subprocess.run(command, env=ENVIRONMENT, cwd=folder, stdout=subprocess.DEVNULL)
    cases = defaultdict(list)
    for case in json.loads((folder / "out/results.json").read_text())["cases"]:
        cases[case["id"].partition("::")[0].removeprefix("piglit/")].append(case)
    return cases


def compare(theirs: dict[str, tuple[str, list[str]]], ours: dict[str, list[dict]]) -> None:
    pairs: Counter[tuple[str, str]] = Counter()
    sections = 0
    for name, (status, subtests) in sorted(theirs.items()):
        found = [case["status"] for case in ours[name]]
        own = next((word for each, word in STATUSES.items() if each in found), "missing")
        pairs[status, own] += 1
        same_sections = not subtests or Counter(subtests) == Counter(map(STATUSES.get, found))
        if own == status and same_sections:
            sections += len(subtests)
            continue
        print(f"{name}: piglit {status} {dict(Counter(subtests))}, ours {dict(Counter(found))}")
        for case in [each for each in ours[name] if each["status"] != "pass"][:2]:
            print(f"    {case['id'].partition('::')[2]}: {case['message'][:300]}")
    for (status, own), count in pairs.most_common():
        print(f"{count} files: piglit {status}, ours {own}")
    print(f"{sections} [test] sections are in files that agree in their counts of each status")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, help="take this many files, at random with seed 0")
    sample = parser.parse_args().sample
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    listed = subprocess.check_output(["dpkg", "-L", "piglit"], text=True).splitlines()
    paths = sorted(each for each in listed if each.endswith((".cl", ".program_test")))
    random.Random(0).shuffle(paths)
    names = [str(Path(each).relative_to(PIGLIT)) for each in paths[:sample]]

    start = cpu_seconds()
    theirs = {name: run_tester(name) for name in names}
    middle = cpu_seconds()
    with tempfile.TemporaryDirectory() as folder:
        ours = run_ours(names, Path(folder))
    their_time, our_time = middle - start, cpu_seconds() - middle

    compare(theirs, ours)
    met = our_time <= TARGET_RATIO * their_time
    print(
        f"{len(names)} files: cl-program-tester {their_time:.1f} CPU-s, Kernelgate {our_time:.1f}:"
        f" {our_time / their_time:.2f} times (target: at most {TARGET_RATIO}):"
        f" {'met' if met else 'MISSED'}"
    )
    return not met


if __name__ == "__main__":
    sys.exit(main())
