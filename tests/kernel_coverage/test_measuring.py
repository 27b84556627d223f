"""`--coverage` on kernels whose comments give the right answers."""

import json
import shutil
from pathlib import Path

import pytest

from kernelgate.results.coverage import merge_coverage
from kernelgate.results.file import from_plain
from kernelgate.results.model import Results
from kernelgate.run.messages import FinishedCase

HERE = Path(__file__).parent
TARGETS = [
    "llvm",
    {"name": "strict", "backend": "llvm", "sanitize": True},
    {"name": "amd", "backend": "llvm", "arch": "gfx90a", "checks": []},
]
TESTS = """
import pytest

WAYS = {
    "opencl": ("llvm", {}),
    "translated": ("llvm", {"options": "--translate"}),
    "unoptimised": ("strict", {"options": "-cl-opt-disable"}),
    "cuda": ("strict", {"language": "cuda"}),
    "hip": ("amd", {"language": "hip"}),
}
SPINS = '''kernel void spins(volatile global int *flag) {
    if (get_local_id(0) == 1)
        atomic_xchg(flag, 1);
    while (!atomic_add(flag, 0)) {}
    flag[1 + get_local_id(0)] = 1;
}'''
OVERRUNS = '''kernel void overruns(global int *x) {
    x[0] = 1;
    x[1] = 2;
    x[0] += 3;
}'''

def only(device, target):
    if device.target != target:
        pytest.skip()

def run(kernel, *arguments, size):
    kernel(*arguments, global_size=size, local_size=size)

@pytest.mark.parametrize("way", WAYS)
def test_shapes(device, way):
    only(device, WAYS[way][0])
    program = device.build("known.cl", **WAYS[way][1])
    run(program.shapes, device.array(range(8), np.int32), 6, size=8)

def test_templates(device):
    only(device, "llvm")
    program, out = device.build("known.cu"), device.array([0] * 5, np.int32)
    for name in ("summed<int>", "summed<float>", "locked"):
        run(program[name], out, size=4)

def test_texts(device):
    only(device, "llvm")
    program = device.build(["int spare(int v) { return v; }", SPINS])
    run(program.spins, device.array([0] * 3, np.int32), size=2)
    with device.trial() as trial:
        run(trial.build(SPINS).spins, trial.array([0] * 3, np.int32), size=2)

def test_finding(device):
    only(device, "llvm")
    run(device.build(OVERRUNS).overruns, device.array([0], np.int32), size=1)
"""


def measured(file):
    """As the comments have it."""
    rows = {line: [str(hits)] for line, hits in file.lines.items()}
    for branch in file.branches:
        rows.setdefault(branch.line, []).append("/".join(map(str, branch.hits)))
    return {line: " ".join(words) for line, words in rows.items()}


def expected(name):
    lines = enumerate((HERE / name).read_text().split("\n"), 1)
    return {number: answer for number, line in lines if (answer := line.partition("// = ")[2])}


def coverage_in(ran):
    return from_plain(Results, ran.results).coverage


@pytest.fixture(scope="module")
def ran(shared_project):
    for file in HERE.glob("known.*"):
        shutil.copy(file, shared_project.root)
    config = {"targets": TARGETS, "suites": ["./mine"]}
    shared_project.write("kernelgate.yaml", json.dumps(config))
    shared_project.tests(TESTS)
    return shared_project.run("--coverage")


@pytest.fixture(scope="module")
def cases(ran, shared_project):
    """What each case that was not skipped reached by itself."""
    [journal] = (shared_project.root / "reports/latest").glob("*journal*")
    lines = journal.read_text().splitlines()[1:]
    messages = (from_plain(FinishedCase, json.loads(line)) for line in lines)
    return {each.case.id.partition("::")[2]: each for each in messages if each.case.status.ran}


@pytest.mark.parametrize("way", ["opencl", "translated", "unoptimised", "cuda", "hip"])
def test_lines_and_branches_are_exact_in_each_front_end(cases, way):
    found = {file.path: measured(file) for file in cases[f"test_shapes[{way}]"].coverage}
    assert found == {name: expected(name) for name in ("known.cl", "known.h")}


def test_the_instances_of_a_template_add_up(cases):
    [file] = cases["test_templates"].coverage
    assert measured(file) == expected("known.cu")
    assert file.text == (HERE / "known.cu").read_text()


def test_each_text_is_a_file_of_its_own_and_a_trial_does_not_count(cases):
    spare, spins = cases["test_texts"].coverage
    assert (spare.lines, spare.in_project) == ({1: 0}, False)
    assert spins.path.startswith("spins-")
    assert [spins.lines[line] for line in (2, 3, 5)] == [2, 1, 2]
    assert spins.lines[4] == sum(spins.branches[1].hits) > 2


def test_a_launch_counts_as_far_as_its_finding(cases):
    assert [name for name, each in cases.items() if each.case.verdict.red] == ["test_finding"]
    assert cases["test_finding"].case.message.startswith("out-of-bounds write")
    assert cases["test_finding"].coverage[0].lines == {2: 1, 3: 1, 4: 0}


def test_a_run_adds_its_cases_up_and_resuming_keeps_them(ran, cases, shared_project):
    whole = merge_coverage(file for each in cases.values() for file in each.coverage)
    assert coverage_in(ran) == whole
    assert coverage_in(shared_project.run("--coverage", "--resume")) == whole
