"""Each bundled check can fail: it must reject the wrong kernels in `controls/SUITE[-PART].toml`.

A control edits the real source on its way to `device.build`, and runs the suite's own test.
An optional suite needs more than these tests have, so its controls are with its other tests.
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

from kernelgate import MemoryDamage, Mismatch, SanitizerFinding
from kernelgate.config.bundled import SUITES, default_suite_names
from kernelgate.errors import ToolchainError

CONTROLS = Path(__file__).with_name("controls")
KERNEL_KEYWORDS = ("__kernel", "__global__")
#: A control on any other target fails where that target is missing.
GPU_TARGETS = ("cuda", "opencl")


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
            start = max(text.find(f"{word} void {self.kernel}(") for word in KERNEL_KEYWORDS)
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
    gates: tuple

    @property
    def subject(self):
        """What needs a control: a row of a table of operations, or else the whole test."""
        operation = self.arguments.get("operation")
        return self.test if operation is None else f"{self.test}[{operation}]"

    def run(self, device, request):
        given = {"device": device, "rng": np.random.default_rng(0), "level": "quick"}
        given |= self.arguments
        wanted = inspect.signature(self.function).parameters
        fixtures = {name: request.getfixturevalue(name) for name in wanted if name not in given}
        self.function(**{name: (given | fixtures)[name] for name in wanted})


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
            gates = [m.args for m in getattr(function, "pytestmark", []) if m.name == "gate"]
            for rows in itertools.product(*map(rows_of, marks)):
                suffix = f"[{'-'.join(label for label, _ in rows)}]" if rows else ""
                arguments = {key: value for _, row in rows for key, value in row.items()}
                cases[test + suffix] = Case(test, function, arguments, sum(gates, ()))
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


def each_control(wanted=lambda control: True):
    controls = [control for suite in default_suite_names() for control in controls_of(suite)]
    return pytest.mark.parametrize(
        "control", list(filter(wanted, controls)), ids=lambda each: f"{each.suite}: {each.fault}"
    )


def device_for(control, case, device_on):
    if control.target not in GPU_TARGETS:
        return device_on(control.target)
    try:
        device = device_on(control.target)
    except ToolchainError as error:
        pytest.skip(str(error))
    if closed := [gate for gate in case.gates if not device.is_open(gate)]:
        pytest.skip(f"the gate {closed[0]} is closed on {device.name}")
    return device


@each_control(lambda control: control.target in GPU_TARGETS)
def test_a_control_that_needs_a_gpu_still_fits_a_kernel(control):
    sources = (SUITES / control.suite).glob("*.c[lu]")
    assert any(control.old in source.read_text() for source in sources)


@each_control()
def test_a_wrong_kernel_is_rejected(control, device_on, monkeypatch, tmp_path, request):
    case = cases_of(control.suite)[control.case]
    device = device_for(control, case, device_on)
    case.run(device, request)  # The same case with the same inputs, so only the edit can fail it.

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
        case.run(device, request)
    except (Mismatch, MemoryDamage, SanitizerFinding):
        assert edited
    else:
        assert edited, f"no file that the case builds holds {control.old!r}"
        pytest.fail(f"{control.case} passes although {control.fault}")


@pytest.mark.parametrize("suite", default_suite_names())
def test_every_operation_has_a_control_or_a_reason(suite):
    cases = cases_of(suite)
    controlled = {cases[control.case].subject for control in controls_of(suite)}
    excused = {subject for subject, why in table_of(suite).get("uncontrolled", {}).items() if why}
    assert {case.subject for case in cases.values()} - controlled == excused
