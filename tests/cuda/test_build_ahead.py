"""Idle cores compile for a GPU that only one worker may open."""

import time
from dataclasses import replace
from types import SimpleNamespace

from kernelgate.backends import descriptors
from kernelgate.matrix import load_matrix
from kernelgate.results.model import Case, DeviceRecord, Selection, TargetRecord, TargetState
from kernelgate.run.build_ahead import BuildAhead, twin_plan
from kernelgate.run.messages import FinishedCase
from kernelgate.run.plan import Plan

GPU = DeviceRecord("a GPU", "gpu", "a driver", facts={"compute": "9.0"})
RECORD = TargetRecord("gpu", "cuda", TargetState.READY, device=GPU)


def plan_of(project, suites):
    project.tests("def test_mine(device): pass")
    config = f"targets: [{{name: gpu, backend: cuda, workers: 1}}]\nsuites: [{suites}]\n"
    path = project.write("kernelgate.yaml", config)
    return Plan(load_matrix(path, descriptors(), targets=(), environ={}, cwd=project.root))


def test_a_users_tests_are_never_started_ahead(project):
    assert twin_plan(plan_of(project, "./mine"), RECORD) is None
    both = twin_plan(plan_of(project, "./mine, generated"), RECORD)
    assert [suite.name for suite in both.matrix.suites] == ["generated"]


def test_the_first_case_starts_builds_that_end_with_the_session(project, monkeypatch):
    monkeypatch.setenv("KERNELGATE_CACHE_DIR", str(project.root / "cache"))
    plan = replace(plan_of(project, "generated"), selection=Selection(keyword="evaluator"))
    ahead, report = BuildAhead(plan, workers=2), SimpleNamespace()
    FinishedCase(Case("first", "gpu"), RECORD).attach_to(report)
    ahead.pytest_runtest_logreport(report)
    deadline = time.monotonic() + 90
    try:
        while not any(project.root.glob("cache/cuda/*")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    finally:
        ahead.pytest_unconfigure()
