"""What results say of systems' launches: exit codes, merges, diffs and reports."""

import io
import json
from dataclasses import replace

import pytest
from rich.console import Console

from kernelgate.report.digest import Digest
from kernelgate.report.formats.html import render_html
from kernelgate.report.formats.markdown import render_markdown
from kernelgate.report.terminal import print_summary
from kernelgate.results.diff import Kind, diff_runs
from kernelgate.results.file import dump_results, from_plain
from kernelgate.results.ids import without_device
from kernelgate.results.merge import merge
from kernelgate.results.model import (
    Case,
    DeviceRecord,
    Results,
    Run,
    Selection,
    Shard,
    Status,
    SystemOnTarget,
    SystemRecord,
    TargetRecord,
    TargetState,
)
from kernelgate.results.outcome import outcome_of
from kernelgate.results.systems import unlaunched
from kernelgate.results.verdict import verdict_of

DEVICE = DeviceRecord("Intel(R) Xeon(R) CPU @ 2.20GHz", "cpu", "PoCL")
POCL = TargetRecord("pocl", "opencl-cpu", TargetState.READY, device=DEVICE)
FACTORY = f"<context factory for <pyopencl.Device '{DEVICE.name}' on 'Portable'>>"


def case(name, launches, status=Status.PASS, **fields):
    return Case(f"lib::{name}", "pocl", status, verdict_of(status), launches=launches, **fields)


def run(*cases, least=1, replay=(), shard=None, **seen):
    system = SystemRecord("lib", 0, (SystemOnTarget("pocl", least, **seen),), replay)
    return Results((POCL,), cases, Run(systems=(system,), shard=shard))


def problems(results):
    return [each.message for each in outcome_of(results).problems]


def terminal(results):
    console = Console(file=io.StringIO(), width=200)
    print_summary(results, console)
    return console.file.getvalue()


@pytest.mark.parametrize(
    ("results", "said"),
    [
        (run(case("a", 0)), "min_launches: {pocl: 0, default: 1}"),
        (run(case("a", 0), elsewhere=3), "0 launched on pocl, and 3 on other devices"),
        (run(case("a", 2), least=3), "2 launched on pocl; min_launches is 3"),
        (run(case("a", None), uncounted="no compiler"), "could not be counted: no compiler"),
        (run(case("a", 0), case("a::k@1", 1)), "0 launched on pocl"),
        (run(case("a", 1), replay=("pocl",)), "no launch was replayed"),
        (run(case("a", 1), case("a::k@1", 0, Status.SKIP), replay=("pocl",)), "no launch was rep"),
    ],
)
def test_a_system_that_fell_short_is_not_green(results, said):
    [problem] = problems(results)
    assert said in problem


@pytest.mark.parametrize(
    "results",
    [
        run(case("a", 0), case("b", 1)),
        run(case("a", None), launches=1),
        run(case("a", None), least=0, uncounted="no compiler"),
        run(case("a", 0), case("b", 0, Status.SKIP), least=0),
        run(case("a", 1), case("a::k@1", 1), replay=("pocl",)),
    ],
)
def test_a_system_that_owes_nothing_more_is_green(results):
    assert outcome_of(results).exit_code == 0


def test_launches_and_unlaunched_kernels_are_judged_on_the_merge_of_shards():
    first = run(case("a", 0), least=2, shard=Shard(1, 2), built=("j", "k"))
    second = run(case("b", 1), least=2, shard=Shard(2, 2), built=("k",), launched=("k",))
    assert (problems(first), unlaunched(first)) == ([], [])
    merged = merge([first, second])
    assert "1 launched on pocl; min_launches is 2" in problems(merged)[0]
    assert [each.kernels for each in unlaunched(merged)] == [("j",)]


def older(*cases):
    data = json.loads(dump_results(run(*cases)))
    data["run"]["systems"] = [{"name": "lib", "min_passed": 1}]
    return from_plain(Results, data)


def test_older_results_owe_their_passes_and_no_launch():
    assert problems(older(case("a", None))) == []
    assert "min_passed is 1" in problems(older(case("a", None, Status.FAIL)))[0]


def test_a_failed_command_is_not_told_of_a_key_that_it_cannot_set():
    failed = older(case("a", None, Status.FAIL))
    given = replace(failed.run, selection=Selection(command=("./app",)))
    assert problems(replace(failed, run=given)) == ["lib: the command did not pass on pocl"]


def test_an_older_baseline_whose_ids_name_the_device_still_compares():
    new = run(case("t[<context factory for <pyopencl.Device>>]", 1))
    diff = diff_runs(older(case(f"t[{FACTORY}]", None)), new)
    assert (diff.changes, diff.unchanged) == ((), 1)


@pytest.mark.parametrize(
    ("before", "after", "kinds"),
    [
        (case("a", 2), case("a", 0), [Kind.IDLE]),
        (case("a", 2, Status.FAIL), case("a", 0), [Kind.IDLE]),
        (case("a", 2), case("a", 1), []),
        (case("a", None), case("a", 0), []),
    ],
)
def test_a_test_that_stopped_launching_is_a_regression(before, after, kinds):
    diff = diff_runs(run(before, least=0), run(after, least=0))
    assert [change.kind for change in diff.changes] == kinds
    assert diff.exit_code == len(kinds)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (f"t[{FACTORY}-4]", "t[<context factory for <pyopencl.Device>>-4]"),
        ("t[<pyopencl.Platform 'Portable'>]", "t[<pyopencl.Platform>]"),
        (f"t[{DEVICE.name}-f32]", "t[DEVICE-f32]"),
        ("Gemm/Intel_R__Xeon_R__CPU___2_20GHz_f32", "Gemm/DEVICE_f32"),
        ("t[cpu]", "t[cpu]"),
    ],
)
def test_an_id_loses_its_devices_name(given, expected):
    assert without_device(f"lib::{given}", DEVICE) == f"lib::{expected}"


def test_every_report_sets_idle_passes_and_unlaunched_kernels_apart():
    results = run(case("<idle>", 0), case("busy", 1), built=("k", "spare"), launched=("k",))
    page = render_html(Digest(results)).partition('id="launches"')[2].partition("</section>")[0]
    assert "<idle>" not in page
    for text in (terminal(results), render_markdown(Digest(results)), page):
        assert all(words in text for words in ("1 of 2 on", "idle", "spare"))
        assert "busy" not in text


def test_ctests_failures_each_show_the_cause_in_their_log():
    noise = "".join(f"step {n}\n" for n in range(50))
    failed = case("t", 1, Status.FAIL, message="Failed")
    causes = ("error: no scan", "error: no sort", "error: no gemm")
    cases = [
        replace(failed, id=f"lib::{each[-4:]}", log=f"{noise}{each}\n{noise}") for each in causes
    ]
    shown = terminal(run(*cases))
    assert all(each in shown for each in causes)
