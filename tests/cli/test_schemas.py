import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from kernelgate.cli.schemas import schemas

ROOT = Path(__file__).parents[2]


def validator(name):
    return Draft202012Validator(json.loads((ROOT / f"reports/{name}.schema.json").read_text()))


def test_the_schemas_are_those_of_the_code():
    for name, text in schemas().items():
        Draft202012Validator.check_schema(json.loads(text))
        stored = (ROOT / "reports" / name).read_text()
        assert stored == text, "run: python -m kernelgate.cli.schemas reports"


@pytest.mark.parametrize(
    ("name", "folder", "page"),
    [("config", "configs", "config.md"), ("known", "configs/known", "known-failures.md")],
)
def test_bundled_files_and_the_manuals_examples_are_valid(name, folder, page):
    files = [file.read_text() for file in (ROOT / folder).glob("*.yaml")]
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert files
    assert examples
    for text in files + examples:
        validator(name).validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config", "targets: [{name: llvm, optinal: true}]"),
        ("config", "timeout: 0"),
        ("known", "known: [{case: a}]"),
        ("known", "known: [{reason: r}]"),
        ("known", "known: [{reason: r, case: a, status: [error]}]"),
    ],
)
def test_a_wrong_file_is_invalid(name, text):
    assert not validator(name).is_valid(yaml.safe_load(text))


def test_real_results_and_what_accept_makes_of_them_are_valid(project):
    project.tests("""
        def test_right(device): check_iota(device)
        def test_wrong(device): check_iota(device, 1)
        def test_host(): pytest.skip("no")
    """)
    results = project.run().results
    validator("results").validate(results)
    results["cases"][0]["status"] = "fine"
    assert not validator("results").is_valid(results)
    assert project.command("accept", "reports/latest", "--out", "known.yaml").code == 0
    validator("known").validate(yaml.safe_load((project.root / "known.yaml").read_text()))
