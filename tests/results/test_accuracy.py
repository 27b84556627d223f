"""Accuracy records: their checks, their file form, and what moved between two runs."""

import json
import math
import sys
from dataclasses import replace

import pytest

from kernelgate import Accuracy, ArgumentError
from kernelgate.results.accuracy import gather, pool_profiles
from kernelgate.results.diff import diff_runs
from kernelgate.results.file import dump_results, load_results
from kernelgate.results.model import Level, Run, Verdict
from report.samples import accuracy, measuring, with_cases


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("function", 3),
        ("worst", None),
        ("worst", -1.0),
        ("bound", "four"),
        ("width", 2.5),
        ("profile", [1.0]),
        ("profile", [(x, 0) for x in range(65)]),
    ],
)
def test_a_bad_field_is_named(field, value):
    with pytest.raises(ArgumentError, match=field):
        Accuracy(**{"function": "sin", "type": "float", "worst": 1.0, field: value})


def test_bad_calls_on_a_device_are_refused(device_on):
    device = device_on("llvm")
    with pytest.raises(ArgumentError, match="takes an Accuracy"):
        device.record_accuracy(1.5)
    for done in ("1", -1, math.nan):
        with pytest.raises(ArgumentError, match="two counts"):
            device.progress(done, 2)


def test_extreme_values_survive_the_file(tmp_path):
    profile = ((sys.float_info.max, math.nan), (-5e-324, 0.0), (math.inf, 1.0))
    results = with_cases(measuring(accuracy(math.nan, bound=math.inf, profile=profile)))
    (tmp_path / "results.json").write_text(dump_results(results))
    [record] = load_results(tmp_path).cases[-1].accuracy
    assert (record.worst, record.bound) == (math.inf, None)
    assert record.profile == ((-5e-324, 0.0), (sys.float_info.max, math.inf))


def test_results_without_the_field_open(tmp_path):
    data = json.loads(dump_results(with_cases()))
    for case in data["cases"]:
        del case["accuracy"]
    (tmp_path / "results.json").write_text(json.dumps(data))
    assert load_results(tmp_path) == with_cases()


def test_pooling_keeps_one_profile_a_target_and_every_peak():
    def of_width(width, target):
        profile = [(x + width / 32, 9.0 if x == 3 * width else 0.5) for x in range(64)]
        return measuring(accuracy(9.0, width=width, profile=profile), target=target)

    cases = [of_width(width, target) for target in "ab" for width in (1, 2, 16)]
    pooled = pool_profiles(cases)
    assert [len(case.accuracy[0].profile) for case in pooled] == [64, 0, 0, 64, 0, 0]
    assert [int(x) for x, error in pooled[0].accuracy[0].profile if error == 9] == [3, 6, 48]
    assert [m.accuracy for m in gather(pooled).values()] == [
        m.accuracy for m in gather(cases).values()
    ]


def moves(old, new):
    diff = diff_runs(with_cases(*map(measuring, old)), with_cases(*map(measuring, new)))
    return [(m.new.function, m.new.width, m.old.worst, m.new.worst) for m in diff.moves]


def test_growth_comes_first_and_an_equal_error_is_no_move():
    names = ("cos", "exp", "log", "sin", "tan")
    old, new = (
        [accuracy(worst, function=name) for name, worst in zip(names, errors, strict=True)]
        for errors in ((3, 1, 1, 1, math.inf), (1, 1.00001, 1.5, 3, math.inf))
    )
    assert moves(old, new) == [("sin", 1, 1, 3), ("log", 1, 1, 1.5), ("cos", 1, 3, 1)]


def test_each_width_is_held_against_itself():
    wide = accuracy(3.5, width=16)
    assert moves([accuracy(1), wide], [accuracy(1)]) == []
    assert moves([accuracy(1), wide], [accuracy(2), wide]) == [("sin", 1, 1, 2)]


def test_a_changed_bound_and_a_hair_past_the_bound_are_moves():
    assert moves([accuracy(1)], [accuracy(1, bound=8)]) == [("sin", 1, 1, 1)]
    assert moves([accuracy(4)], [accuracy(4.00001)]) == [("sin", 1, 4, 4.00001)]


@pytest.mark.parametrize("run", [Run(), Run(seed=99), Run(level=Level.FULL)])
def test_a_move_inside_the_bound_is_no_regression(run):
    old = replace(with_cases(measuring(accuracy(1))), run=Run())
    diff = diff_runs(old, replace(with_cases(measuring(accuracy(2))), run=run))
    assert (len(diff.moves), diff.exit_code, diff.same_inputs) == (1, 0, run == Run())


@pytest.mark.parametrize(
    ("seed", "verdict", "kind"),
    [
        (99, Verdict.KNOWN, "changed"),
        (0, Verdict.KNOWN, "broke"),
        (99, Verdict.REGRESSION, "broke"),
    ],
)
def test_only_a_known_defect_met_by_other_inputs_is_excused(seed, verdict, kind):
    old = replace(with_cases(measuring(accuracy(1))), run=Run())
    new = replace(with_cases(replace(measuring(accuracy(9)), verdict=verdict)), run=Run(seed=seed))
    assert [change.kind for change in diff_runs(old, new).changes] == [kind]


def test_two_targets_of_one_run_are_compared():
    run = with_cases(measuring(accuracy(1)), measuring(accuracy(2), target="opencl-cpu"))
    [move] = diff_runs(run, run, ("opencl-cpu", "llvm")).moves
    assert move.shrank
