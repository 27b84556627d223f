"""The shrinker against made-up compilers, which need no build."""

import pytest

from kernelgate.suites.generated.evaluator import evaluate
from kernelgate.suites.generated.generator import generate
from kernelgate.suites.generated.printer import source_of
from kernelgate.suites.generated.shrinker import Lookahead, shrink
from kernelgate.suites.generated.signature import signature


def having(text):
    def fails(kernel, evaluation=None):
        return text in signature("", kernel)

    return fails


def first_that(fails):
    return next(kernel for draw in range(200) if fails(kernel := generate(2, draw)))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("rotate(", "; barriers: none; built-ins: rotate("),
        ("atomic_xor", "; barriers: none; built-ins: atomic_xor; with: none"),
        ("in a branch and a loop", "in a branch and a loop; built-ins: none; with: branch, loop"),
        ("continue", "; barriers: none; built-ins: none; with: "),
    ],
)
def test_little_is_left_but_what_the_fault_needs(text, left):
    shrunk = shrink(first_that(having(text)), having(text))
    assert left in signature("", shrunk.kernel)
    assert source_of(shrunk.kernel).count("\n") <= 12
    assert shrunk.kernel.groups * shrunk.kernel.group_size <= 2
    assert shrunk.builds < 80
    assert not shrunk.cap


def test_candidates_are_valid_and_the_same_each_time():
    fails = having("local array")

    def candidates():
        tried = []

        def note(kernel, evaluation):
            assert evaluate(kernel).outputs == evaluation.outputs
            tried.append(source_of(kernel))
            return fails(kernel)

        shrink(first_that(fails), note)
        return tried

    assert candidates() == candidates() != []


def test_a_shrink_that_reaches_its_limit_says_so_and_still_fails():
    fails = having("rotate(")
    shrunk = shrink(first_that(fails), fails, most_builds=3)
    assert (shrunk.builds, shrunk.cap) == (3, "3 builds")
    assert fails(shrunk.kernel)


def test_looking_ahead_announces_each_candidate_and_changes_nothing():
    fails, announced = having("popcount"), []

    def asked(kernel, evaluation):
        assert kernel in announced
        return fails(kernel, evaluation)

    lookahead = Lookahead(lambda kernel, _: announced.append(kernel), width=4)
    shrunk = shrink(first_that(fails), asked, lookahead=lookahead)
    assert shrunk == shrink(first_that(fails), fails)
    assert len(set(announced)) == len(announced) > shrunk.builds
