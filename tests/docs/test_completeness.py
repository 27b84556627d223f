"""Each public name, flag, key and variable is on the page where a reader would look for it."""

import argparse
import dataclasses
import inspect
import re
import tomllib

import pytest
import yaml

import kernelgate
import kernelgate.testing
import kernelgate.tvm
from docs.manual import ROOT, page_at
from kernelgate.backends import descriptors
from kernelgate.cli.parser import make_parser
from kernelgate.config.facts import COMMON_FACTS
from kernelgate.config.schema import ConfigFile, SystemSection, TargetSection
from kernelgate.known.schema import EntrySection
from kernelgate.matrix import load_matrix
from kernelgate.plugin import fixtures
from kernelgate.results.model import Status, Verdict

COMMANDS = next(
    action.choices
    for action in make_parser()._actions
    if isinstance(action, argparse._SubParsersAction)
)
COMMAND_PAGES = {
    "run": "running",
    "devices": "running",
    "init": "installing",
    "report": "scaling",
    "diff": "diff",
    "accept": "known-failures",
    "repro": "repro",
}
#: Kernelgate's processes pass these to each other.
INTERNAL_VARIABLES = {"KERNELGATE_PROCESS", "KERNELGATE_SANITIZER_LOG", "KERNELGATE_STREAM"}


def words_in_code(*pages):
    code = [span for page in pages for span in page.spans]
    code += [block.text for page in pages for block in page.blocks("sh", "python")]
    return set(re.findall(r"[\w-]+", " ".join(code)))


def keys_of(*models):
    return {field.alias or name for model in models for name, field in model.model_fields.items()}


def flags_of(command):
    flags = {flag for action in COMMANDS[command]._actions for flag in action.option_strings}
    return flags - {"-h", "--help"}


def members_of(kind):
    names = {*vars(kind), *re.findall(r"self\.(\w+) =", inspect.getsource(kind))}
    return {name for name in names if not name.startswith("_")}


def expected_names():
    backends = descriptors().values()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    classes = (kernelgate.Device, kernelgate.Array, kernelgate.Program, kernelgate.Accuracy)
    yield "api", "names", {*kernelgate.__all__, *kernelgate.testing.__all__}
    yield "api", "members", {name for kind in classes for name in members_of(kind)}
    yield "tvm", "names", set(kernelgate.tvm.__all__)
    yield "comparing", "arguments", set(inspect.signature(kernelgate.assert_close).parameters)
    yield "writing-tests", "fixtures", fixtures.ALL.keys() - {fixtures.TARGET}
    yield "running", "commands", set(COMMANDS)
    yield "running", "results", {each.value for each in (*Status, *Verdict)}
    yield "config", "keys", keys_of(ConfigFile, TargetSection)
    yield "config", "backends", set(descriptors())
    yield "config", "options", {f.name for b in backends for f in dataclasses.fields(b.options)}
    yield "gates", "facts", {*COMMON_FACTS, *(fact for each in backends for fact in each.facts)}
    yield "existing-suites", "keys", keys_of(SystemSection)
    yield "known-failures", "keys", keys_of(EntrySection)
    yield "installing", "extras", set(project["optional-dependencies"])
    yield "ci", "inputs", set(yaml.safe_load((ROOT / "action.yml").read_text())["inputs"])
    for command in COMMANDS:
        yield COMMAND_PAGES[command], command, {command, *flags_of(command)}


@pytest.mark.parametrize(
    ("page", "names"),
    [pytest.param(page, names, id=f"{page}-{what}") for page, what, names in expected_names()],
)
def test_the_page_has_each_name(page, names):
    assert names
    assert names - words_in_code(page_at(f"docs/{page}.md")) == set()


def test_each_marker_and_option_of_the_plugin_is_documented(pytestconfig):
    markers = {
        line.split("(")[0] for line in pytestconfig.getini("markers") if "Kernelgate" in line
    }
    assert markers
    assert markers <= words_in_code(page_at("docs/writing-tests.md"))
    options = {f"--{name.replace('_', '-')}" for name in vars(pytestconfig.option)}
    options = {each for each in options if each.startswith("--kg-")} - {"--kg-front-end"}
    documented = words_in_code(page_at("docs/plain-pytest.md"))
    assert options == {word for word in documented if re.match(r"--kg-\w", word)}


def test_the_manual_and_the_code_have_the_same_variables():
    def variables(*patterns):
        text = " ".join(file.read_text() for pattern in patterns for file in ROOT.glob(pattern))
        return set(re.findall(r"\bKERNELGATE_[A-Z_]*[A-Z]\b", text))

    documented = variables("README.md", "docs/*.md")
    read = variables("harness/**/*.py", "configs/*.yaml", "tools/*.py", "docker/compose.yaml")
    assert read - documented - INTERNAL_VARIABLES == set()
    for_developers = variables("tests/**/*.py", ".github/workflows/*.yml")
    assert documented - read - for_developers == set()


def test_the_signatures_in_the_api_page_are_the_real_ones():
    owners = (kernelgate, kernelgate.Device, kernelgate.Array, kernelgate.testing)
    calls = [re.fullmatch(r"(\w+)\((.*)\)", span) for span in page_at("docs/api.md").spans]
    assert any(calls)
    for name, parameters in (call.groups() for call in calls if call and "..." not in call[2]):
        written = re.findall(r"(?:^|, )\**(\w+)", parameters)
        functions = [getattr(owner, name) for owner in owners if hasattr(owner, name)]
        real = [[p for p in inspect.signature(f).parameters if p != "self"] for f in functions]
        assert written in [each[: len(written)] for each in real], name


def test_the_table_of_default_gates_is_what_the_backends_have(tmp_path):
    targets = ["cuda", "opencl", "llvm"]
    matrix = load_matrix(None, descriptors(), targets=targets, environ={}, cwd=tmp_path)
    for gate in matrix.gate_names:
        cells = [", ".join(f"`{c}`" for c in target.gates[gate]) for target in matrix.targets]
        assert f"| `{gate}` | {' | '.join(cells)} |" in page_at("docs/gates.md").text
