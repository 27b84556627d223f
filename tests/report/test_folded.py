"""A summary fits on a screen, and still says all that makes green worth less."""

import io
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from kernelgate.report.digest import Digest
from kernelgate.report.github import publish
from kernelgate.report.terminal import print_summary
from kernelgate.results.coverage import Coverage, FileCoverage
from kernelgate.results.model import (
    Case,
    KernelRecord,
    Results,
    Run,
    Status,
    SystemOnTarget,
    SystemRecord,
    Unchecked,
    Verdict,
)
from report.samples import CUDA, LLVM, POCL, failure

LONG = "a long reason, 很长 " * 30
CAP = "over a cap: launches are sampled"


def passed(case_id, target, **fields):
    return Case(case_id, target, Status.PASS, Verdict.OK, **fields)


def skipped(case_id, target, message, **fields):
    return Case(case_id, target, Status.SKIP, Verdict.OK, message=message, **fields)


def ordinary(suites, ready):
    absent = [replace(CUDA, name=name) for name in ("opencl", "cuda")]
    cases = []
    for n in range(suites):
        test = f"suite{n}/t.py::t"
        cases += [Case(test, each.name, verdict=Verdict.UNAVAILABLE) for each in absent]
        for name in (target.name for target in ready):
            known = Case(f"{test}2", name, Status.FAIL, Verdict.KNOWN, known=f"{n} {LONG}")
            cases += [passed(test, name), skipped(f"{test}1", name, LONG, gate=f"g{n}"), known]
    return Results((*ready, *absent), tuple(cases))


def crowded(suites, targets):
    ready = [replace(LLVM, name=f"t{n}", warnings=(LONG,)) for n in range(targets)]
    results = ordinary(suites, ready)
    extra = (
        Case("s/t.py::flake", "t0", Status.PASS, Verdict.FLAKY),
        passed("s/t.py::racy", "t0", unchecked=(Unchecked("race", LONG),)),
        passed("s/t.py::lucky", "t0", known=LONG),
        passed("app::idle", "t0", launches=0),
        skipped("app::a::k@more", "t0", f"1,200 launches {CAP}", kind="cap"),
        skipped("app::b::k@more", "t0", f"1 launch {CAP}", kind="cap"),
        skipped("unused/t.py::t", "t0", "only on cuda", kind="marker"),
    )
    record = SystemOnTarget("t0", 0, uncounted=LONG, built=("spare",))
    return replace(
        results,
        cases=results.cases + extra,
        run=Run(notes=(LONG, "another"), systems=(SystemRecord("app", 0, targets=(record,)),)),
        kernels=tuple(KernelRecord(t.name, "k.cu", "", "k", 32, 0, 0, 0) for t in ready),
        coverage=Coverage(tuple(FileCoverage(f"k{n}.cu", "x", {1: 0}) for n in range(40))),
    )


def rows(text):
    return sum(max(1, -(-len(line.replace("很长", "wide")) // 80)) for line in text.splitlines())


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize(("suites", "targets"), [(1, 1), (12, 11), (200, 2), (2, 60)])
def test_a_green_run_fits_a_screen_and_keeps_every_doubt(printed, suites, targets, terminal):
    results, log = crowded(suites, targets), io.StringIO()
    taken = publish(results, {"GITHUB_ACTIONS": "true"}, log)
    write = partial(print_summary, results, out=Path("out"), rows_taken=taken)
    text = printed(write, terminal=terminal)
    assert rows(text) + log.getvalue().count("\n") <= 30
    for part in (
        "unavailable: 2 targets did not run: opencl, cuda",
        "warning: t0: a long",
        "nothing ran: in 1 suite: unused",
        "flaky: 1 case",
        "1 did not show",
        "Checks turned off: by 1 case: race",
        "launches left out: 1,201 by a replay's caps",
        "launches not counted: app on t0",
        "never launched: 1 kernel",
        "note: a long",
        "Kernel coverage: 0.0% of 40 lines",
        "\nPASSED: ",
    ):
        assert part in text


def test_the_default_run_keeps_a_row_for_each_suite(printed):
    text = printed(partial(print_summary, ordinary(12, [LLVM, POCL]), out=Path("out")))
    assert rows(text) <= 30
    lines = [line.split() for line in text.splitlines()]
    assert lines[1:4] == [
        ["llvm", "opencl-cpu"],
        ["suite", *["passed", "known", "skipped"] * 2],
        ["suite0", *"111111"],
    ]
    assert ["total", *["12"] * 6] in lines


def test_verbose_prints_every_reason_and_remedy(printed):
    text = printed(partial(print_summary, ordinary(30, [LLVM]), verbose=True))
    assert text.count("known failure: ") == text.count("  gate g") == 30
    assert CUDA.remedy in text


def test_a_red_verdict_names_the_targets_that_failed(printed):
    results = ordinary(12, [LLVM, POCL])
    results = replace(results, cases=(*results.cases, failure("s/t.py::t", "wrong")))
    assert printed(partial(print_summary, results)).endswith("; failed on opencl-cpu\n")


def test_skips_say_who_made_them_and_one_reason_is_one_group():
    cases = (
        skipped("s/a.py::t", "llvm", "only on cuda: it is CUDA"),
        skipped("s/a.py::u", "llvm", "too slow", kind="marker"),
        skipped("s/a.py::v", "llvm", "/src/s/a.py:3 needs data"),
        skipped("s/b.py::v", "llvm", "/src/s/b.py:8 needs data"),
        skipped("app::a::k@more", "llvm", f"7 launches {CAP}", kind="cap"),
        skipped("app::b::k@more", "llvm", f"1 launch {CAP}", kind="cap"),
        skipped("app::c::k@more", "llvm", "2 launches not recorded: a pipe"),
    )
    groups = Digest(Results((LLVM,), cases)).skips
    assert [(each.title, each.targets.total(), each.why) for each in groups] == [
        ("by a marker", 1, "only on cuda: it is CUDA"),
        ("by a marker", 1, "too slow"),
        ("by a replay's caps", 2, f"8 launches {CAP}"),
        ("not replayable", 1, "2 launches not recorded: a pipe"),
        ("by the test itself", 2, "FILE needs data"),
    ]
