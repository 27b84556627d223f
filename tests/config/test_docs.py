"""The manual's examples load, and its tables agree with the backends."""

import dataclasses
import re
from pathlib import Path

import pytest

from kernelgate.backends import descriptors
from kernelgate.config.facts import COMMON_FACTS
from kernelgate.config.schema import ConfigFile, TargetSection

DOCS = Path(__file__).parents[2] / "docs"
CONFIG, GATES = ((DOCS / page).read_text() for page in ("config.md", "gates.md"))


@pytest.mark.parametrize("page", [CONFIG, GATES], ids=["config", "gates"])
def test_every_example_loads(load, page):
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert examples
    for example in examples:
        assert load(example).targets


def test_the_table_of_default_gates_is_what_the_backends_have(load):
    matrix = load(targets=["cuda", "opencl", "llvm"])
    for gate in matrix.gate_names:
        cells = [", ".join(f"`{c}`" for c in target.gates[gate]) for target in matrix.targets]
        assert f"| `{gate}` | {' | '.join(cells)} |" in GATES


def test_every_key_and_fact_is_documented():
    keys, facts = {*ConfigFile.model_fields, *TargetSection.model_fields}, set(COMMON_FACTS)
    for descriptor in descriptors().values():
        keys |= {field.name for field in dataclasses.fields(descriptor.options)}
        facts |= descriptor.facts.keys()
    assert [key for key in keys if f"`{key}`" not in CONFIG] == []
    assert [fact for fact in facts if f"`{fact}`" not in GATES] == []
