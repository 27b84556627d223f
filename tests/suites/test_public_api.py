"""The contract that keeps suites to the public API must see every suite, and allow no more."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NAME = "Suites import the public API only"


def test_the_contract_allows_the_modules_that_the_manual_lists():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    (contract,) = (each for each in contracts["contracts"] if each["name"] == NAME)
    listed = re.findall(r"(?m)^(?:##|\|) `(kernelgate[\w.]*)`", (ROOT / "docs/api.md").read_text())
    assert {each.split()[-1] for each in contract["allowed_imports"]} == set(listed)


def test_a_private_import_in_any_suite_breaks_the_contract(tmp_path):
    pytest.importorskip("importlinter")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    suites = [each.name for each in (ROOT / "suites").iterdir() if any(each.glob("*.py"))]
    assert {"random", "builtins"} <= set(suites)
    for name in suites:
        (folder := tmp_path / "suites" / name).mkdir(parents=True)
        (folder / "test_public.py").write_text("from kernelgate.testing import cases\n")
        (folder / "test_private.py").write_text("from kernelgate.numerics import judge\n")
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ran.returncode == 1
    blamed = set(re.findall(r"suites\.(\w+\.\w+) ->", ran.stdout))
    assert blamed == {f"{name}.test_private" for name in suites}
