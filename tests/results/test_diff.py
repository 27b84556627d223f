from dataclasses import replace

import pytest

from kernelgate.errors import ConfigError
from kernelgate.results.diff import Kind, diff_runs, kind_of
from kernelgate.results.model import (
    Case,
    DeviceRecord,
    GateRecord,
    Level,
    Results,
    Run,
    Selection,
    Shard,
    Status,
    SystemRecord,
    TargetRecord,
    TargetState,
    Verdict,
)
from kernelgate.results.verdict import verdict_of

DEVICE = DeviceRecord("cpu0", "cpu", "PoCL 3.0", features=("fp64",))
A = TargetRecord("a", "llvm", TargetState.READY, device=DEVICE, gates=(GateRecord("g", True, "y"),))
B = replace(A, name="b")
# Old statuses down, new ones across in the same order.
TABLE = """
pass        -      broke   broke   broke   broke   broke   lost    lost   lost
fail        fixed  -       worse   worse   worse   worse   lost    lost   lost
build-error fixed  changed -       worse   worse   changed lost    fixed  lost
crash       fixed  changed changed -       changed changed lost    lost   lost
timeout     fixed  changed changed changed -       changed lost    lost   lost
error       fixed  changed changed worse   worse   -       lost    lost   lost
skip        gained new_red new_red new_red new_red new_red -       gained new_red
compiled    gained broke   broke   broke   broke   broke   lost    -      lost
not-run     gained new_red new_red new_red new_red new_red changed gained -
"""


def case(status="pass", verdict=None, id="s/t.py::one", target="a", **fields):
    status = Status(status)
    return Case(id, target, status, Verdict(verdict or verdict_of(status)), **fields)


def run(*cases, targets=(A,), **settings):
    return Results(targets, cases, Run(**settings))


def kinds(diff):
    return [change.kind for change in diff.changes]


def test_every_pair_of_statuses_has_its_kind():
    rows = {old: row for old, *row in map(str.split, TABLE.strip().splitlines())}
    assert set(rows) == set(Status)
    for old, row in rows.items():
        found = [kind_of(case(old), case(new)) for new in rows]
        assert [kind.name.lower() if kind else "-" for kind in found] == row, old


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (case(), case("fail", "known"), Kind.BROKE),
        (case(), case("not-run", "unavailable"), Kind.LOST),
        (case(), case("pass", "flaky"), Kind.CHANGED),
        (case("fail"), case("pass", "flaky"), Kind.CHANGED),
        (case("fail"), case("fail", "known"), Kind.CHANGED),
        (case("fail", "known"), case("fail"), Kind.NEW_RED),
        (case("error", "known"), case("error"), Kind.NEW_RED),
        (case("fail", "known", worst_error=5), case("fail", worst_error=6), Kind.WORSE),
        (case("crash", "known"), case("fail"), Kind.WORSE),
        (case("fail", "known"), case("pass", "fixed"), Kind.FIXED),
        (case("skip"), case("fail", "known"), Kind.GAINED),
        (case("fail", worst_error=5), case("fail", worst_error=6), Kind.WORSE),
        (case("fail", worst_error=5), case("fail", worst_error=4), Kind.CHANGED),
    ],
)
def test_verdicts_and_errors_refine_the_kind(old, new, kind):
    assert kind_of(old, new) is kind


def test_a_larger_error_at_another_seed_is_no_regression():
    diff = diff_runs(run(case("fail", worst_error=5)), run(case("fail", worst_error=6), seed=1))
    assert (kinds(diff), diff.exit_code) == ([Kind.CHANGED], 0)
    assert diff.differences == (("run", "seed", "0", "1"),)


@pytest.mark.parametrize(("status", "kind", "code"), [("pass", "new", 0), ("fail", "newly red", 1)])
def test_a_new_case_regresses_only_if_red(status, kind, code):
    diff = diff_runs(run(case()), run(case(), case(status, id="s/t.py::two")))
    assert (kinds(diff), diff.exit_code) == ([kind], code)


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({}, Kind.VANISHED),
        ({"suites_hash": "old"}, Kind.LOST),
        ({"interrupted": True}, Kind.LOST),
        ({"level": Level.QUICK}, Kind.LOST),
        ({"shard": Shard(1, 2)}, Kind.LOST),
        ({"problems": ("shard 2/2 is missing",)}, Kind.LOST),
        ({"selection": Selection(keyword="one")}, Kind.LOST),
    ],
)
def test_an_absent_case_is_lost_unless_an_edit_explains_it(settings, kind):
    old = run(case(), case(id="s/t.py::two"), suites_hash="old", level=Level.FULL)
    new = run(case(), **{"suites_hash": "new", "level": Level.FULL, **settings})
    assert kinds(diff_runs(old, new)) == [kind]


@pytest.mark.parametrize("gone", [case(target="b"), case(id="other/t.py::one")])
def test_a_whole_target_or_suite_gone_is_a_regression(gone):
    diff = diff_runs(run(case(), gone, targets=(A, B)), run(case()))
    assert (kinds(diff), diff.exit_code) == ([Kind.LOST], 1)


def test_an_empty_or_interrupted_new_run_is_never_green():
    assert diff_runs(run(case()), run()).exit_code == 1
    assert diff_runs(run(), run()).exit_code == 3
    cut = run(case(), interrupted=True)
    assert diff_runs(cut, cut).exit_code == 3


def test_an_unchanged_red_run_is_green_and_counted():
    diff = diff_runs(run(case("fail")), run(case("fail")))
    assert (diff.exit_code, diff.unchanged, diff.still_red) == (0, 1, 1)


def test_two_targets_differ_in_cases_driver_gates_and_features():
    device = replace(DEVICE, driver="PoCL 3.1", features=())
    other = replace(B, device=device, gates=(GateRecord("g", False, "n"),))
    results = run(case(), case("skip", target="b"), targets=(A, other))
    diff = diff_runs(results, results, ("a", "b"))
    assert kinds(diff) == [Kind.LOST]
    assert [row[1:] for row in diff.differences] == [
        ("driver", "PoCL 3.0", "PoCL 3.1"),
        ("gate g", "open: y", "closed: n"),
        ("features on one side only", "fp64", ""),
    ]
    with pytest.raises(ConfigError, match="no target 'c'; it has a, b"):
        diff_runs(results, results, ("a", "c"))


def test_a_file_that_can_be_collected_again_is_no_loss():
    old = run(case("error", id="s/t.py", target=None), suites_hash="same")
    diff = diff_runs(old, run(case(), suites_hash="same"))
    assert (kinds(diff), diff.exit_code) == ([Kind.NEW, Kind.VANISHED], 0)


def system_run(*cases, suites_hash="same"):
    return run(*cases, systems=(SystemRecord("lib", 0),), suites_hash=suites_hash)


@pytest.mark.parametrize(
    ("status", "stand_in"), [("build-error", "lib"), ("crash", "lib/t.py"), ("timeout", "lib")]
)
def test_a_system_or_file_whose_tests_now_run_is_not_lost(status, stand_in):
    old = system_run(case(status, id=stand_in))
    assert diff_runs(old, system_run(case(id="lib/t.py::one"))).exit_code == 0
    assert Kind.LOST in kinds(diff_runs(old, system_run(case("skip", id="lib/t.py::one"))))


@pytest.mark.parametrize("suites_hash", ["same", "edited"])
def test_a_systems_test_that_is_gone_is_lost_whatever_became_of_the_suites(suites_hash):
    kept, gone = case(id="lib/t.py::one"), case(id="lib/t.py::two")
    diff = diff_runs(system_run(kept, gone), system_run(kept, suites_hash=suites_hash))
    assert [(each.kind, each.why) for each in diff.changes] == [
        (Kind.LOST, "its system no longer lists it")
    ]


def test_a_replayed_launch_is_lost_only_if_its_test_has_none_left():
    first, second, only = (case(id=f"lib/t.py::{each}") for each in ("a::k@1", "a::k@2", "b::k@1"))
    diff = diff_runs(system_run(first, second, only), system_run(first))
    assert {each.old.id: each.kind for each in diff.changes} == {
        second.id: Kind.VANISHED,
        only.id: Kind.LOST,
    }
