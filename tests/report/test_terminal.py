import os
import re
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from kernelgate.report import progress as progress_module
from kernelgate.report.devices import print_devices
from kernelgate.report.progress import MAX_RED_LINES, Progress
from kernelgate.report.terminal import MAX_CAUSES, print_summary
from kernelgate.results.model import Case, Results, Status, Verdict
from report import samples
from report.samples import CUDA, LLVM, POCL, failure, with_cases

PASSED = Case("s/t.py::good", "llvm", Status.PASS, Verdict.OK)


@pytest.fixture
def summary(printed):
    return lambda results, **how: printed(partial(print_summary, results, out=Path("out")), **how)


def test_a_green_run_shows_the_table_the_skips_and_what_did_not_run(summary):
    assert summary(samples.green_results()) == (
        """
suite    llvm       opencl-cpu  cuda
───────  ─────────  ──────────  ──────────────
atomics   8 passed   8 passed    8 unavailable
fp16      4 passed   4 skipped   4 unavailable
runtime  12 passed  12 passed   12 unavailable
───────  ─────────  ──────────  ──────────────
total    24 passed  20 passed   24 unavailable
                     4 skipped

Skipped
  gate fp16: 4 on opencl-cpu
    the device lacks cl_khr_fp16

Unavailable
  cuda did not run (optional)
    why:    PyCUDA is not installed
    remedy: pip install 'kernelgate[cuda]'

device: llvm (clang 22, x86-64 host)
device: opencl-cpu (PoCL 3.1, pthread-haswell)
report: out/index.html
PASSED: 44 passed, 4 skipped, 24 unavailable in 3.2 s
"""
    )


@pytest.mark.parametrize("terminal", [False, True])
def test_a_failure_explains_itself_and_its_command_is_never_wrapped(summary, terminal):
    case = "runtime/test_math.py::test_accuracy[sin-float2]"
    assert (
        f"FAIL {case}  on opencl-cpu (PoCL 3.1, pthread-haswell)\n"
        "  412 of 65,536 values are beyond 4 ULP\n"
        "  worst at [17]: expected 0.5, got 0.25\n"
        f"  rerun: kernelgate run --target opencl-cpu --seed 7"
        f" --out reports/rerun-b3f598 --case '{case}'\n"
    ) in summary(samples.red_results(), terminal=terminal)


def test_one_cause_of_a_hundred_cases_is_shown_once(summary):
    text = summary(samples.red_results())
    assert text.count("changes address space") == 1
    assert "99 more cases like it" in text
    assert text.splitlines()[-1].startswith("FAILED: 103 failed, 1 fixed, 1 missing, 44 passed")


def test_causes_beyond_the_limit_are_counted(summary):
    cases = [failure(f"s/t.py::t{n}", f"fault {n}") for n in range(MAX_CAUSES + 5)]
    assert "5 more red cases from 5 other causes; see out/index.html" in summary(with_cases(*cases))


def test_a_fault_of_the_environment_ends_as_incomplete(summary):
    text = summary(samples.cuda_required())
    assert "problem: required target cuda is unavailable: PyCUDA is not installed" in text
    assert text.splitlines()[-1].startswith("INCOMPLETE: 1 problem;")


def test_a_run_of_nothing_is_not_a_pass(summary):
    assert "INCOMPLETE: 1 problem; no cases" in summary(Results((), ()))


def test_a_warning_is_repeated_at_the_end(summary):
    results = replace(with_cases(), targets=(LLVM, replace(POCL, warnings=("no GPU",)), CUDA))
    assert "warning: opencl-cpu: no GPU\n" in summary(results)


def test_targets_that_do_not_fit_go_into_a_further_table(summary):
    targets = tuple(replace(LLVM, name=f"a-long-target-name-{n}") for n in range(7))
    text = summary(Results(targets, tuple(replace(PASSED, target=t.name) for t in targets)))
    headers = [line for line in text.splitlines() if line.startswith("suite")]
    assert [name for line in headers for name in line.split()[1:]] == [t.name for t in targets]
    assert max(map(len, headers)) <= 80


def show_all(results, console):
    with Progress(console) as progress:
        progress.start(len(results.cases))
        for case in results.cases:
            progress.advance(case)
    print_devices(results.targets, results.run.notes, console)
    print_summary(results, console)


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "latin-1"])
def test_markup_and_controls_stay_text(printed, encoding):
    text = printed(partial(show_all, samples.hostile_results()), encoding=encoding)
    assert "[bold]x[/nope]" in text
    assert r":smile: red \x1b]0;title\x07 \x00\x0b\x9b \xff \ud800" in text
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)


def test_colour_adds_nothing_that_the_words_do_not_say(summary):
    coloured = summary(samples.red_results(), terminal=True, colours="standard")
    assert "\x1b[1;31mFAILED" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == summary(samples.red_results(), terminal=True)


def test_devices_shows_what_was_chosen_ignored_and_missing(printed):
    text = printed(partial(print_devices, (POCL, CUDA), ["--target overrode the file"]))
    for part in (
        "opencl-cpu: ready (required, backend opencl-cpu)\n",
        "    driver    PoCL 3.1\n",
        "    fp16  closed   the device lacks cl_khr_fp16\n",
        "    Clover\n      opencl is 1.1, which is below 1.2\n",
        "  remedy: pip install 'kernelgate[cuda]'\n",
        "note: --target overrode the file\n1 of 2 targets ready; unavailable: cuda\n",
    ):
        assert part in text


def test_progress_in_a_log_names_the_first_red_cases_and_counts_the_rest(printed):
    def run(console):
        with Progress(console) as progress:
            progress.start(MAX_RED_LINES + 3)
            progress.advance(PASSED)
            for n in range(MAX_RED_LINES + 2):
                progress.advance(failure(f"s/t.py::t{n}", "wrong"))

    red = [f"FAIL s/t.py::t{n}  on opencl-cpu" for n in range(MAX_RED_LINES)]
    assert printed(run).splitlines() == ["running 33 cases", *red, "... 2 more red cases"]


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_is_drawn_while_no_case_ends(printed, monkeypatch, terminal):
    monkeypatch.setattr(progress_module, "PLAIN_LINE_SECONDS", 0.0)

    def run(console):
        with Progress(console) as progress:
            progress.start(2)
            progress.advance(PASSED)
            deadline = time.monotonic() + 30
            while b"1/2" not in console.file.buffer.getvalue() and time.monotonic() < deadline:
                time.sleep(0.02)

    text = printed(run, terminal=terminal)
    assert re.search(r"1/2  [\d.]+ s  1 passed", text)
    assert ("━" in text) == terminal
    hide_cursor, show_cursor = "\x1b[?25l", "\x1b[?25h"
    assert text.count(hide_cursor) == text.count(show_cursor) == terminal


def test_progress_shows_no_count_before_a_systems_cases_are_known(printed, monkeypatch):
    monkeypatch.setattr(progress_module, "PLAIN_LINE_SECONDS", 0.0)

    def run(console):
        with Progress(console, with_systems=True) as progress:
            progress.start(0)
            deadline = time.monotonic() + 30
            while console.file.buffer.getvalue().count(b"\n") < 2 and time.monotonic() < deadline:
                time.sleep(0.02)

    assert re.match(r"running  [\d.]+ s", printed(run).splitlines()[1])


def test_a_closed_pipe_does_not_end_the_run():
    script = """
from rich.console import Console
from kernelgate.report.progress import Progress
from kernelgate.report.terminal import print_summary
from kernelgate.results.model import Results

with Progress(Console()) as progress:
    progress.start(1)
print_summary(Results((), ()), Console())
raise SystemExit(3)
"""
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        done = subprocess.run([sys.executable, "-c", script], stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (3, b"")


def test_a_long_case_has_a_bar_of_its_own_until_it_ends(printed):
    def run(console):
        def wait_for(text):
            deadline = time.monotonic() + 30
            while text not in console.file.buffer.getvalue() and time.monotonic() < deadline:
                time.sleep(0.02)

        with Progress(console) as progress:
            progress.start(2)
            progress.within(PASSED.key, 0.5)
            wait_for(b"50%")
            progress.advance(PASSED)
            wait_for(b"1/2")

    running, _, ended = printed(run, terminal=True).rpartition("1/2")
    assert f"{'━' * 8}{'─' * 8}  50%" in running
    assert "1 passed" in ended
    assert "50%" not in ended
