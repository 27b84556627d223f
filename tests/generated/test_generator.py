import hashlib
from functools import cache

import pytest

from kernelgate.suites.generated.edits import without_spins
from kernelgate.suites.generated.evaluator import evaluate
from kernelgate.suites.generated.generator import generate
from kernelgate.suites.generated.printer import source_of
from kernelgate.suites.generated.signature import signature


@cache
def kernels():
    return [generate(1, draw) for draw in range(40)]


@cache
def descriptions():
    return [signature("", kernel) + source_of(kernel) for kernel in kernels()]


def test_every_kernel_is_valid_and_writes_something():
    for kernel in kernels():
        assert any(map(any, evaluate(kernel).outputs.values()))


@pytest.mark.parametrize(
    "construct",
    [
        *("unconditional", "in a loop", "unreached in a branch and a loop", "CLK_GLOBAL_MEM_FENCE"),
        *("helper", "private array", "local array", "vector", "division", "atomic_", "rotate("),
        *("switch", "break", "continue", "return;", "while (", "char", "short", " long"),
        *("for (;;)", "after an untaken exit"),
    ],
)
def test_a_construct_is_in_some_kernels_and_not_in_all(construct):
    assert 0 < sum(construct in each for each in descriptions()) < 0.9 * len(kernels())


def test_a_gpu_gets_the_same_results_with_no_endless_loop():
    spinning = next(each for each in kernels() if "for (;;)" in source_of(each))
    safe = without_spins(spinning)
    assert "for (;;)" not in source_of(safe)
    assert evaluate(safe).outputs == evaluate(spinning).outputs


def test_a_seed_and_a_draw_give_the_same_kernel_everywhere():
    """A change to the generator changes this, and what users' case ids stand for."""
    text = "".join(f"{source_of(k)}{k.buffers.values()}{k.groups}" for k in kernels())
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "38c757c0272af3f3"


def test_each_seed_and_draw_has_a_kernel_of_its_own():
    assert len({source_of(generate(seed, draw)) for seed in (1, 11) for draw in (1, 11)}) == 4
