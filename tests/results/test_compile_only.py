"""What `compiled` counts for."""

from dataclasses import replace

import pytest

from kernelgate.known.accept import update_for
from kernelgate.known.schema import EntrySection
from kernelgate.results.diff import Kind, diff_runs
from kernelgate.results.merge import merge, require
from kernelgate.results.model import (
    Case,
    DeviceRecord,
    Results,
    Run,
    Shard,
    Status,
    TargetRecord,
    TargetState,
)
from kernelgate.results.outcome import outcome_of
from kernelgate.results.verdict import verdict_of

GPU = TargetRecord("nv", "cuda", TargetState.READY, device=DeviceRecord("sm_90", "gpu", "NVRTC"))
COMPILER = replace(GPU, compile_only=True)


def run(target, status, name="one", **settings):
    case = Case(f"s/t.py::{name}", "nv", Status(status), verdict_of(Status(status)))
    return Results((target,), (case,), Run(**settings))


@pytest.mark.parametrize(
    ("target", "status", "code"),
    [(COMPILER, "compiled", 0), (COMPILER, "skip", 3), (GPU, "compiled", 3)],
)
def test_compiled_counts_only_on_a_compile_only_target(target, status, code):
    assert outcome_of(run(target, status)).exit_code == code
    shards = [run(target, "skip", "two", shard=Shard(1, 2)), run(target, status, shard=Shard(2, 2))]
    assert outcome_of(merge(shards)).exit_code == code


@pytest.mark.parametrize(("to_run", "code"), [([], 0), (["nv"], 3)])
def test_compiling_does_not_stand_in_for_a_target_that_must_run(to_run, code):
    assert outcome_of(require(run(COMPILER, "compiled"), {"nv": "cuda"}, to_run)).exit_code == code


@pytest.mark.parametrize(
    ("target", "status", "kind"),
    [(GPU, "pass", Kind.LOST), (GPU, "crash", Kind.LOST), (COMPILER, "crash", Kind.FIXED)],
)
def test_compiling_mends_a_compilers_crash_but_not_a_kernels(target, status, kind):
    diff = diff_runs(run(target, status), run(COMPILER, "compiled"), ("nv", "nv"))
    assert [change.kind for change in diff.changes] == [kind]
    assert not diff.problems


@pytest.mark.parametrize(("status", "fixed"), [("build-error", 1), ("fail", 0)])
def test_accept_drops_only_the_entry_that_compiling_disproves(status, fixed):
    entry = EntrySection.model_validate({"case": "s/t.py::one", "status": status, "reason": "r"})
    update = update_for(run(COMPILER, "compiled"), [entry])
    assert (update.fixed, len(update.kept[0])) == (fixed, 1 - fixed)
