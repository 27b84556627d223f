"""Each bundled check can fail: it must reject the wrong kernels in `controls/SUITE[-PART].toml`.

A control edits the real source on its way to `device.build`, and runs the suite's own test.
"""

import importlib
import inspect
import itertools
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from kernelgate import MemoryDamage, Mismatch
from kernelgate.config.bundled import SUITES, bundled_suite_names

CONTROLS = Path(__file__).with_name("controls")


@dataclass(frozen=True)
class Control:
    suite: str
    fault: str
    #: The case's id inside its suite.
    case: str
    old: str
    new: str
    #: The kernel that holds `old`, if the file has that text more than once.
    kernel: str = ""
    target: str = "llvm"

    def apply(self, text):
        """The edited source, or None if this is not the file."""
        start, end = 0, len(text)
        if self.kernel:
            start = text.find(f"__kernel void {self.kernel}(")
            end = text.find("\n}\n", start)
        if start < 0 or self.old not in text[start:end]:
            return None
        assert text.count(self.old, start, end) == 1, f"{self.old!r} is there more than once"
        return text[:start] + text[start:].replace(self.old, self.new, 1)


@dataclass(frozen=True)
class Case:
    test: str
    function: object
    arguments: dict

    @property
    def subject(self):
        """What needs a control: a row of a table of operations, or else the whole test."""
        operation = self.arguments.get("operation")
        return self.test if operation is None else f"{self.test}[{operation}]"

    def run(self, device):
        fixtures = {"device": device, "rng": np.random.default_rng(0), "level": "quick"}
        wanted = inspect.signature(self.function).parameters
        self.function(**{name: (fixtures | self.arguments)[name] for name in wanted})


@cache
def cases_of(suite):
    cases = {}
    for path in sorted((SUITES / suite).glob("test_*.py")):
        module = importlib.import_module(f"kernelgate.suites.{suite}.{path.stem}")
        for name, function in vars(module).items():
            if not name.startswith("test_"):
                continue
            test = f"{path.name}::{name}"
            marks = [m for m in getattr(function, "pytestmark", []) if m.name == "parametrize"]
            for rows in itertools.product(*map(rows_of, marks)):
                suffix = f"[{'-'.join(label for label, _ in rows)}]" if rows else ""
                arguments = {key: value for _, row in rows for key, value in row.items()}
                cases[test + suffix] = Case(test, function, arguments)
    return cases


def rows_of(mark):
    names, rows = mark.args
    names = names.replace(",", " ").split() if isinstance(names, str) else names
    for row in rows:
        if not hasattr(row, "marks"):
            row = pytest.param(*row) if len(names) > 1 else pytest.param(row)
        yield row.id or "-".join(map(str, row.values)), dict(zip(names, row.values, strict=True))


def table_of(suite):
    paths = [*CONTROLS.glob(f"{suite}.toml"), *sorted(CONTROLS.glob(f"{suite}-*.toml"))]
    tables = [tomllib.loads(path.read_text()) for path in paths]
    return {
        "control": [row for table in tables for row in table.get("control", [])],
        "uncontrolled": {k: v for t in tables for k, v in t.get("uncontrolled", {}).items()},
    }


def controls_of(suite):
    return [Control(suite, **row) for row in table_of(suite).get("control", [])]


@pytest.mark.parametrize(
    "control",
    [control for suite in bundled_suite_names() for control in controls_of(suite)],
    ids=lambda control: f"{control.suite}: {control.fault}",
)
def test_a_wrong_kernel_is_rejected(control, device_on, monkeypatch, tmp_path):
    case, device = cases_of(control.suite)[control.case], device_on(control.target)
    case.run(device)  # The same case with the same inputs, so only the edit can fail it.

    real_build, edited = device.build, []

    def build_wrong(source, *args, include_dirs=(), **kwargs):
        if (text := control.apply(source.read_text())) is not None:
            include_dirs = [source.parent, *include_dirs]
            source = tmp_path / source.name
            source.write_text(text)
            edited.append(source)
        return real_build(source, *args, include_dirs=include_dirs, **kwargs)

    monkeypatch.setattr(device, "build", build_wrong)
    try:
        case.run(device)
    except (Mismatch, MemoryDamage):
        assert edited
    else:
        assert edited, f"no file that the case builds holds {control.old!r}"
        pytest.fail(f"{control.case} passes although {control.fault}")


@pytest.mark.parametrize("suite", bundled_suite_names())
def test_every_operation_has_a_control_or_a_reason(suite):
    cases = cases_of(suite)
    controlled = {cases[control.case].subject for control in controls_of(suite)}
    excused = {subject for subject, why in table_of(suite).get("uncontrolled", {}).items() if why}
    assert {case.subject for case in cases.values()} - controlled == excused
