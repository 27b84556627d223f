from dataclasses import replace

import pytest

from kernelgate.config.features import TITLES
from kernelgate.results.conformance import with_conformance
from kernelgate.results.merge import merge, require
from kernelgate.results.model import (
    AttemptRecord,
    Case,
    Defect,
    Results,
    Run,
    Shard,
    Status,
    SystemOnTarget,
    SystemRecord,
    Verdict,
)
from report.samples import CUDA, LLVM, POCL


def case(status="pass", verdict="ok", name="a", target="llvm", features=("fp16",), **fields):
    fields |= {"features": features}
    return Case(f"s/t.py::{name}", target, Status(status), Verdict(verdict), **fields)


def judged(*cases, targets=(LLVM,), **run):
    return with_conformance(Results(targets, cases, Run(**run)))


def states(results):
    return {(cell.feature, cell.target): cell.state for cell in results.conformance}


def older(results):
    cases = tuple(replace(each, features=()) for each in results.cases)
    return replace(results, cases=cases, conformance=None)


@pytest.mark.parametrize(
    ("status", "verdict", "alone", "beside_a_pass"),
    [
        ("pass", "ok", "passes", "passes"),
        ("pass", "fixed", "passes", "passes"),
        ("pass", "flaky", "defects", "defects"),
        ("compiled", "flaky", "defects", "defects"),
        ("fail", "known", "defects", "defects"),
        ("fail", "regression", "defects", "defects"),
        ("build-error", "regression", "defects", "defects"),
        ("crash", "known", "defects", "defects"),
        ("timeout", "regression", "defects", "defects"),
        ("skip", "ok", "untested", "passes"),
        ("compiled", "ok", "untested", "passes"),
        ("error", "regression", "untested", "untested"),
        ("not-run", "missing", "untested", "untested"),
        ("not-run", "unavailable", "untested", "untested"),
    ],
)
def test_only_a_real_pass_with_nothing_lost_passes(status, verdict, alone, beside_a_pass):
    [cell] = judged(case(status, verdict)).conformance
    assert (cell.state, bool(cell.reason)) == (alone, alone == "untested")
    [cell] = judged(case(status, verdict), case(name="b")).conformance
    assert cell.state == beside_a_pass


def test_only_a_features_own_gate_makes_it_unsupported():
    why = "gate fp16 is closed"
    skipped = case("skip", target=POCL.name, features=("fp16", "fp64"), gate="fp16", message=why)
    fp16, fp64 = judged(skipped, targets=(POCL,)).conformance
    assert (fp16.state, fp16.reason) == ("unsupported", "the device lacks cl_khr_fp16")
    assert (fp64.state, fp64.reason) == ("untested", f"its cases were skipped: {why}")
    unknown = replace(POCL, gates=(replace(POCL.gates[0], open=None),))
    assert judged(skipped, targets=(unknown,)).conformance[0].state == "untested"


def test_defects_have_their_reasons_counts_and_links_with_new_ones_first():
    known = [case("fail", "known", f"k[{n}]", known="bad sin", link="bug 1") for n in range(3)]
    flaky = case("pass", "flaky", "f", attempts=(AttemptRecord(Status.CRASH, message="boom\n.."),))
    [cell] = judged(*known, flaky, case(), case("not-run", "missing", "m")).conformance
    assert (cell.cases, cell.passed, cell.failed, cell.lost) == (6, 1, 4, 1)
    assert cell.defects == (
        Defect("crash: boom", "", 1, Verdict.FLAKY, "s/t.py::f"),
        Defect("bad sin", "bug 1", 3, Verdict.KNOWN, "s/t.py::k[0]"),
    )


def test_the_bundled_suites_have_every_row_and_a_suite_without_gates_none():
    assert [cell.feature for cell in judged(case(), bundled=True).conformance] == list(TITLES)
    assert judged(case(features=())).conformance == ()


def test_a_file_that_cannot_be_collected_may_hide_any_feature():
    [cell] = judged(case(), Case("s/u.py", None, Status.ERROR, Verdict.REGRESSION)).conformance
    assert (cell.state, cell.passed) == ("untested", 1)
    assert "s/u.py" in cell.reason
    no_device = Case("s/u.py::test", None, Status.ERROR, Verdict.REGRESSION)
    assert judged(case(), no_device).conformance[0].state == "passes"


@pytest.mark.parametrize(
    ("own", "whole", "state"),
    [(0, 5, "untested"), (1, 0, "passes"), (None, 5, "passes"), (None, 0, "untested")],
)
def test_a_systems_pass_needs_a_launch(own, whole, state):
    system = SystemRecord("s", 1, (SystemOnTarget("llvm", 0, launches=whole),))
    assert judged(case(launches=own), systems=(system,)).conformance[0].state == state


def test_a_system_that_did_not_build_withholds_only_its_own_gates():
    broken = Case("lib", "llvm", Status.BUILD_ERROR, Verdict.REGRESSION)
    systems = (SystemRecord("lib", 1, features=("fp64", "mine")),)
    results = judged(case(features=("fp16", "fp64")), broken, systems=systems)
    assert list(states(results).values()) == ["passes", "untested", "untested"]


def test_a_merge_passes_only_once_it_has_every_shard():
    one, two = (judged(case(name=f"t{n}"), shard=Shard(n, 2)) for n in (1, 2))
    [cell] = merge([one]).conformance
    assert (cell.state, cell.reason) == ("untested", "a shard is missing")
    [cell] = merge([merge([one]), two]).conformance
    assert (cell.state, cell.passed) == ("passes", 2)
    assert merge([one, older(two)]).conformance is None


def test_older_results_get_no_cells_however_they_are_merged():
    new = judged(case())
    old = older(judged(case("fail", "known", target=POCL.name), targets=(POCL,)))
    assert require(merge([old]), {"cuda": "cuda"}).conformance is None
    assert merge([old, older(new)]).conformance is None
    again = merge([merge([old, new]), judged(targets=(CUDA,))])
    assert states(again) == {("fp16", "llvm"): "passes", ("fp16", "cuda"): "untested"}


def test_a_required_target_that_no_run_has_is_untested():
    assert states(require(judged(case()), {"cuda": "cuda"}))["fp16", "cuda"] == "untested"


def test_an_xfail_that_never_ran_keeps_a_feature_from_passing():
    unrun = case("skip", name="b", message="xfail: [NOTRUN] it hangs")
    [cell] = judged(case(), unrun).conformance
    assert (cell.state, cell.lost) == ("untested", 1)
    assert "xfail" in cell.reason


def test_a_defect_says_how_many_of_its_cases_fail_otherwise():
    messages = ("3 of 8 values are wrong", "5 of 8 values are wrong", "data race")
    cases = (case("fail", "regression", f"a[{n}]", message=m) for n, m in enumerate(messages))
    [cell] = judged(*cases).conformance
    assert [d.reason for d in cell.defects] == [
        "fail: 3 of 8 values are wrong (and 1 with another message)"
    ]
