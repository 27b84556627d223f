from dataclasses import replace
from itertools import permutations

import pytest

from kernelgate.report.rerun import rerun_command
from kernelgate.results.merge import merge, require
from kernelgate.results.model import (
    Case,
    Level,
    Policy,
    Results,
    Selection,
    Shard,
    Status,
    TargetState,
    Verdict,
)
from kernelgate.results.outcome import outcome_of
from report.samples import CUDA, LLVM, POCL, failure, green_results, red_results

GREEN, RED = green_results(), red_results()
GPU = replace(CUDA, state=TargetState.READY, reason="", remedy="", device=POCL.device)


def changed(results, **fields):
    return replace(results, run=replace(results.run, **fields))


def shards(results, count=3):
    """Like real ones, each has the cases with no target that collection gave."""
    return [
        replace(
            changed(results, shard=Shard(index + 1, count)),
            cases=tuple(
                case
                for number, case in enumerate(results.cases)
                if number // 3 % count == index or case.target is None
            ),
        )
        for index in range(count)
    ]


def gpu_run(**fields):
    ids = [case.id for case in GREEN.cases if case.target == "cuda"]
    cases = tuple(Case(id, "cuda", Status.PASS, Verdict.OK) for id in ids)
    return changed(Results((GPU,), cases, GREEN.run), config_hash="gpu", **fields)


def judged(results):
    outcome = outcome_of(results)
    return outcome.exit_code, "\n".join(problem.message for problem in outcome.problems)


@pytest.mark.parametrize("whole", [GREEN, RED])
def test_shards_merge_into_the_whole_run_in_any_order_and_in_steps(whole):
    merged = merge(shards(whole))
    assert sorted(merged.cases, key=str) == sorted(whole.cases, key=str)
    assert (merged.targets, merged.sources) == (whole.targets, whole.sources)
    assert judged(merged) == judged(whole)
    for a, b, c in permutations(shards(whole)):
        assert merge([a, b, c]) == merge([merge([a, b]), c]) == merge([merged]) == merged


def test_missing_and_repeated_shards_are_named():
    one, two, three = shards(GREEN)
    assert judged(merge([one, three])) == (3, "llvm, opencl-cpu: shard 2/3 is missing")
    assert judged(merge([one]))[1].count("is missing") == 2
    assert judged(merge([one, two, three, two])) == (
        3,
        "llvm, opencl-cpu: shard 2/3 is repeated (2 times)",
    )
    assert "split in different ways" in judged(merge([one, two, three, GREEN]))[1]


@pytest.mark.parametrize(
    ("aspect", "fields"),
    [
        ("config", {"config_hash": "other"}),
        ("seed", {"seed": 5}),
        ("level", {"level": Level.FULL}),
        ("selection", {"selection": Selection(keyword="x")}),
        ("suite source", {"suites_hash": "other"}),
    ],
)
def test_a_shard_of_another_run_is_named(aspect, fields):
    one, two, three = shards(GREEN)
    code, problems = judged(merge([changed(one, **fields), two, three]))
    assert code == 3
    assert f"shard 1/3 is from another {aspect}" in problems


def test_a_shard_whose_machine_lacked_the_target_is_missing_for_it():
    first, _ = shards(replace(GREEN, targets=(LLVM, POCL, GPU)), 2)
    code, problems = judged(merge([first, shards(GREEN, 2)[1]]))
    assert code == 3
    assert "cuda: shard 2/2 is missing, since the target was unavailable" in problems


def test_a_green_duplicate_never_hides_a_red_case():
    bad = replace(GREEN, cases=(failure(GREEN.cases[0].id, "wrong", target="llvm"),))
    for inputs in permutations([GREEN, bad]):
        assert outcome_of(merge(inputs)).red_cases == bad.cases


def test_a_target_that_ran_elsewhere_makes_up_for_its_absence_on_the_same_cases():
    cpu = require(GREEN, {"cuda": "cuda"})
    merged = merge([cpu, gpu_run()])
    assert judged(merged) == (0, "")
    assert {case.verdict for case in merged.cases} == {Verdict.OK}
    code, problems = judged(merge([cpu, replace(gpu_run(), cases=gpu_run().cases[:1])]))
    assert code == 3
    assert "no run has 23 of its cases" in problems


def test_targets_that_ran_two_versions_of_the_same_suites_do_not_merge_green():
    code, problems = judged(merge([GREEN, gpu_run(suites_hash="newer")]))
    assert code == 3
    assert "another suite source" in problems


def test_a_required_target_stays_required_in_a_later_merge():
    cpu = require(merge(shards(GREEN)), {"rocm": "hip"})
    assert judged(merge([cpu, gpu_run()])) == (
        3,
        "required target rocm is unavailable: no merged run has it",
    )


def test_a_rerun_command_is_that_of_the_run_that_had_the_case():
    policy = Policy(known=("k.yaml",), no_known=True, repeat=5)
    bad = failure("runtime/t.py::t", "wrong", target="cuda")
    gpu = replace(gpu_run(config="gpu.yaml", seed=9, policy=policy), cases=(bad,))
    one, two, three = shards(RED)
    merged = merge([merge([one, gpu]), two, three])
    assert rerun_command(merged, bad) == (
        "kernelgate run gpu.yaml --target cuda --seed 9 --known k.yaml --no-known --repeat 5"
        " --out reports/rerun-b3f598 --case runtime/t.py::t"
    )
    for case in outcome_of(RED).red_cases:
        assert rerun_command(merged, case) == rerun_command(RED, case)


def test_only_entries_that_no_shard_matched_stay_unmatched():
    one, two = shards(GREEN, 2)
    merged = merge([changed(one, unmatched_known=("a", "b")), changed(two, unmatched_known=("b",))])
    assert merged.run.unmatched_known == ("b",)


def test_what_a_shard_lacks_is_judged_on_the_merge():
    empty = changed(replace(GREEN, cases=()), selection=Selection(cases=("nope",)))
    assert [judged(shard) for shard in shards(empty)] == [(0, "")] * 3
    assert judged(merge(shards(empty))) == judged(empty)
    assert judged(empty)[0] == 3
