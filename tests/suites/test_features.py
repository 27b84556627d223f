"""Every bundled case counts in the conformance table, in the rows that its id speaks of."""

import importlib
import inspect
import itertools
import re

import pytest

from kernelgate.config.bundled import SUITES
from kernelgate.config.features import TITLES
from kernelgate.plugin.markers import features_of

IMPLIED = {
    r"(?<![a-z_])half\d*\b": {"fp16", "half_storage"},
    r"HALF_FLOAT": {"half_storage"},
    r"double|complex128": {"fp64"},
    r"atomic": {"int32_atomics", "int64_atomics", "c11_atomics"},
    r"image|texture": {"images"},
    r"sub_group": {"subgroups"},
}


def marks_of(owner):
    marks = getattr(owner, "pytestmark", [])
    return marks if isinstance(marks, list) else [marks]


def cases_of(function, marks):
    tables = [mark.args[1] for mark in marks if mark.name == "parametrize"]
    for rows in itertools.product(*tables):
        own = [mark for row in rows for mark in getattr(row, "marks", ())]
        ids = "-".join(str(getattr(row, "id", "")) for row in rows)
        yield f"{function.__name__}[{ids}]", [*marks, *own]


@pytest.fixture(scope="module")
def bundled():
    """The marks of each case, by id."""
    cases = {}
    for file in sorted(SUITES.glob("*/test_*.py")):
        module = importlib.import_module(f"kernelgate.suites.{file.parent.name}.{file.stem}")
        for name, function in inspect.getmembers(module, inspect.isfunction):
            if name.startswith("test"):
                for case, marks in cases_of(function, [*marks_of(module), *marks_of(function)]):
                    cases[f"{file.parent.name}/{file.name}::{case}"] = marks
    return cases


@pytest.fixture(scope="module")
def features(bundled):
    return {case: set(features_of(marks, frozenset(), True)) for case, marks in bundled.items()}


def test_every_case_has_a_feature_and_every_feature_a_case(features):
    assert {case.partition("[")[0] for case, own in features.items() if not own} == set()
    assert set().union(*features.values()) == set(TITLES)


def test_no_feature_marker_is_misspelt(bundled):
    marks = (mark for own in bundled.values() for mark in own if mark.name == "feature")
    assert {name for mark in marks for name in mark.args} <= set(TITLES)


@pytest.mark.parametrize("words", IMPLIED)
def test_a_case_counts_for_what_it_uses(features, words):
    # The half of `qualifiers` is a struct of its own.
    using = [c for c in features if re.search(words, c) and not c.startswith("qualifiers/")]
    assert using
    assert [case for case in using if not features[case] & IMPLIED[words]] == []


def test_a_gate_that_is_only_needed_gives_no_feature(features):
    assert features["builtins/test_since_2_0.py::test_is_exact[ctz-int]"] == {"integer_builtins"}
    accuracy = features["builtins/test_math.py::test_accuracy[sincos-half16]"]
    assert accuracy == {"fp16", "math_accuracy"}
