"""How the reports scale: `python benchmarks/render.py`. Exits 1 if a target is missed.

Targets: writing all reports for 100,000 cases takes at most 12 times as long as for 10,000 and
under 1 GB, and the page of 100,000 opens in Chromium in under 2 s.
"""

import argparse
import resource
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.console import Console

from kernelgate.config.features import TITLES
from kernelgate.report.files import write_reports
from kernelgate.report.terminal import print_summary
from kernelgate.results.conformance import with_conformance
from kernelgate.results.model import (
    Case,
    DeviceRecord,
    Results,
    Run,
    Status,
    TargetRecord,
    TargetState,
    Verdict,
)

SMALL, LARGE = 10_000, 100_000
MAX_RATIO, MAX_MEGABYTES, MAX_OPEN_SECONDS = 12, 1000, 2
REPEATS = 3
TARGETS = ("llvm", "opencl-cpu", "opencl", "cuda")
FEATURES = tuple(TITLES)
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def make_case(number: int, red_percent: int) -> Case:
    """A tenth of the cases skip. Each failure has a message and a log of its own."""
    test, target = divmod(number, len(TARGETS))
    id = f"suite{test % 12}/test_ops.py::test_operation_{test // 50}[float4-{test}]"
    lot = number * 37 % 100
    if lot < red_percent:
        message = f"{number} of 65,536 values are beyond 4 ULP\nworst: expected 0.5, got 0.{number}"
        log = f"test_ops.py:{number}: in test_operation\n" * 20
        return Case(id, TARGETS[target], Status.FAIL, Verdict.REGRESSION, 0.02, message, log=log)
    if lot >= 90:
        return Case(id, TARGETS[target], Status.SKIP, Verdict.OK, 0.0, "no cl_khr_fp16", "fp16")
    return Case(id, TARGETS[target], Status.PASS, Verdict.OK, 0.01)


def with_features(case: Case, number: int) -> Case:
    """Each test function has one feature, and each of its cases may have another."""
    features = (FEATURES[number // 200 % len(FEATURES)], FEATURES[number // 4 % 3])
    return replace(case, features=tuple(dict.fromkeys(features)))


def render(size: int, red_percent: int, out: Path) -> tuple[float, float]:
    """CPU seconds for all formats, and this process's peak memory in megabytes."""
    device = DeviceRecord("a device", "gpu", "a driver")
    targets = tuple(TargetRecord(name, name, TargetState.READY, device=device) for name in TARGETS)
    write_reports(Results(targets, ()), out)  # Imports are a fixed cost that would flatter LARGE.
    cases = tuple(with_features(make_case(number, red_percent), number) for number in range(size))
    started = time.process_time()
    results = with_conformance(Results(targets, cases, Run(bundled=True)))
    write_reports(results, out)
    print_summary(results, Console(quiet=True))
    seconds = time.process_time() - started
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def render_in_fresh_processes(size: int, red_percent: int, out: Path) -> tuple[float, float]:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        runs = [pool.submit(render, size, red_percent, out).result() for _ in range(REPEATS)]
    return statistics.median(seconds for seconds, _ in runs), max(peak for _, peak in runs)


def seconds_to_open(chromium: str, page: Path) -> float:
    """Wall time from the start of loading until the list of cases is drawn."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        for _ in range(REPEATS):
            with browser.new_page() as tab:
                started = time.perf_counter()
                tab.goto(page.as_uri())
                tab.locator("#list .case").first.wait_for()
                times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--red", type=int, default=5, metavar="PERCENT", help="cases that fail")
    red_percent = parser.parse_args().red
    chromium = shutil.which("chromium")
    if not chromium:
        parser.error("chromium is not on PATH")
    with tempfile.TemporaryDirectory() as folder:
        small, _ = render_in_fresh_processes(SMALL, red_percent, Path(folder))
        large, megabytes = render_in_fresh_processes(LARGE, red_percent, Path(folder))
        page = Path(folder, "index.html")
        print(f"{SMALL:,} cases: {small:.2f} s; {LARGE:,} cases: {large:.2f} s (CPU time)")
        print(f"index.html: {page.stat().st_size / 1e6:.1f} MB")
        opening = seconds_to_open(chromium, page)
    figures = [
        ("time ratio", large / small, MAX_RATIO),
        ("peak memory, MB", megabytes, MAX_MEGABYTES),
        ("page opens, s", opening, MAX_OPEN_SECONDS),
    ]
    for name, value, limit in figures:
        print(f"{name:<16} {value:7.2f}  limit {limit:<5} {'met' if value <= limit else 'MISSED'}")
    return int(any(value > limit for _, value, limit in figures))


if __name__ == "__main__":
    sys.exit(main())
