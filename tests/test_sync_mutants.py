"""benchmarks/sync_mutants.py, from its plan to its table."""

import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parent.parent / "benchmarks" / "sync_mutants.py"


def benchmark(*arguments):
    command = [sys.executable, SCRIPT, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_llvm_flags_a_lost_barrier_and_a_lost_atomic(tmp_path):
    plan, out = tmp_path / "plan.json", tmp_path / "out.jsonl"
    for step in ("plan", plan, "--only", "histogram.cl:(35|48)"), ("run", plan, "llvm", out):
        done = benchmark(*step)
        assert done.returncode == 0, done.stderr
    table = benchmark("table", out)
    assert table.returncode == 0
    assert "| flagged | 2 | `tensor/histogram.cl` 35, 48 |" in table.stdout


def test_the_table_fails_if_only_another_tool_flags_a_mutant(tmp_path):
    row = {"tool": "oclgrind", "mutant": "tensor/layout.cl#0", "outcome": "flagged"}
    (tmp_path / "out.jsonl").write_text(json.dumps(row))
    table = benchmark("table", tmp_path / "out.jsonl")
    assert table.returncode == 1
    assert "| flagged | 1 | `tensor/layout.cl`" in table.stdout
