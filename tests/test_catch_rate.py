"""What benchmarks/catch_rate.py counts as a catch."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from kernelgate.results.model import Level, Status

SUITE = """
import numpy as np
import pytest
from kernelgate import assert_close

def check(device, call, expected):
    out = device.empty(1, np.int32)
    device.build(f"kernel void k(global int *out) {{ *out = {call}; }}").k(out, global_size=1)
    assert_close(out.get(), np.int32([expected]))

def test_clz_is_always_red(device):
    check(device, "clz(1)", 0)

def test_clz(device):
    check(device, "clz(1)", 31)

@pytest.mark.level("full")
def test_zero(device):
    check(device, "clz(0)", 32)
"""


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "benchmarks")
    return importlib.import_module("catch_rate")


def hunt(module, folder, body):
    (folder / "mine").mkdir()
    (folder / "mine" / "test_bits.py").write_text(SUITE)
    (folder / "one.cl").write_text(f"// one: a fault.\nREPLACE(int, clz, (int x), (x)) {body}\n")
    runs = module.Runs("PoCL", suites=[str(folder / "mine")])
    return module.hunt(module.read_faults(folder)["one"], runs)


def test_a_catch_needs_a_case_that_passes_without_the_fault(benchmark_module, tmp_path):
    catch, broken = hunt(benchmark_module, tmp_path, "{ return unbroken(x | 1); }")
    assert (catch.level, catch.case, broken) == (Level.FULL, "mine/test_bits.py::test_zero", [])


def test_a_fault_that_does_not_compile_is_missed(benchmark_module, tmp_path):
    catch, broken = hunt(benchmark_module, tmp_path, "{ return undeclared; }")
    assert catch is None
    assert broken[0] == "build-error in mine/test_bits.py::test_clz"


@pytest.mark.parametrize(
    ("quick", "full", "missed", "met"), [(9, 1, 0, True), (8, 2, 0, False), (99, 0, 1, False)]
)
def test_both_rates_must_meet_their_targets(benchmark_module, quick, full, missed, met):
    levels = [Level.QUICK] * quick + [Level.FULL] * full
    catches = [benchmark_module.Catch(level, "case") for level in levels] + [None] * missed
    assert benchmark_module.rates(catches)[1] is met


def test_each_bundled_fault_is_read_apart(benchmark_module):
    faults = benchmark_module.read_faults()
    tables = "".join(table.read_text() for table in benchmark_module.FAULTS.glob("*.cl"))
    assert len(faults) == tables.count("\nREPLACE(") >= 60


def test_a_fault_with_no_name_is_refused(benchmark_module, tmp_path):
    (tmp_path / "one.cl").write_text("REPLACE(int, clz, (int x), (x)) { return 0; }\n")
    with pytest.raises(ValueError, match=r"one\.cl: .* needs `// name: what`"):
        benchmark_module.read_faults(tmp_path)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core shows no race")
def test_an_atomic_that_is_not_atomic_is_caught_while_the_cores_are_busy(benchmark_module):
    prelude = benchmark_module.read_faults()["atomic_add_not_atomic"].prelude
    case = "atomics/test_functions.py::test_no_step_is_lost_under_contention[add-int]"
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            (ran,) = benchmark_module.Runs("PoCL").until_failure(prelude, Level.QUICK, [case])
        finally:
            busy.kill()
    assert ran.status is Status.FAIL
