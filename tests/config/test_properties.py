"""No input gives anything but a sound Matrix, or a ConfigError that says where the fault is."""

import re

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kernelgate.backends import descriptors
from kernelgate.config.facts import Facts, Version
from kernelgate.config.grammar import parse_condition
from kernelgate.config.schema import TargetSection
from kernelgate.errors import ConfigError

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    # Each example overwrites the one file that `load` reads.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)

VALID = b"""\
targets:
  - llvm
  - &a {name: opencl, requires: [opencl >= 1.2], env: {A: "b"}}
  - <<: *a
    name: opencl-cpu
gates:
  fp16: {cuda: compute >= 5.3, default: true}
suites: [vision]
"""
SYNTAX = [*b"\t\n\r\0\xff :-,[]{}&*!|>'\"%#?\\<~"]
PIECES = [
    *("llvm", "cuda", "opencl", "metal", "fp16", "compute", "true", "sm_90a", "1.2", "0", "vision"),
    *(">=", "==", " ", ";", ",", "-", "/", "~", "'", '"', "{", "}", '{"kind":', '"llvm"'),
]
words = st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | st.text(max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)
backends = st.sampled_from(sorted(descriptors()))
keys = st.sampled_from([*TargetSection.model_fields, "platform", "device", "exclude", "compiler"])
configs = st.one_of(
    st.dictionaries(st.sampled_from(["version", "targets", "gates", "suites", "timeout"]), values),
    st.builds(lambda name, key, v: {"targets": [{"name": name, key: v}]}, backends, keys, values),
    st.builds(lambda backend, v: {"gates": {"fp16": {backend: v}}}, backends, values),
)


def check(load, where, *args, **kwargs):
    try:
        matrix = load(*args, **kwargs)
    except ConfigError as error:
        message = str(error)
    else:
        assert matrix.targets
        for target in matrix.targets:
            assert target.unavailable or target.gates.keys() == matrix.gate_names
        return
    assert re.search(where, message)


@seeded
@given(st.lists(st.tuples(st.integers(0, len(VALID)), st.integers(0, 3), st.sampled_from(SYNTAX))))
def test_a_damaged_file_loads_or_is_refused_with_a_line(load, edits):
    content = bytearray(VALID)
    for start, length, byte in edits:
        content[start : start + length] = [byte]
    check(load, r"kernelgate\.yaml:\d+: ", bytes(content))


@seeded
@given(st.binary(max_size=40))
def test_any_bytes_load_or_are_refused_with_a_line(load, content):
    check(load, r"kernelgate\.yaml:\d+: ", content)


@seeded
@given(configs)
def test_any_value_under_a_valid_key_loads_or_is_refused_with_a_line(load, config):
    check(load, r"kernelgate\.yaml:\d+: ", yaml.safe_dump(config).encode())


@pytest.mark.parametrize("variable", ["TVM_TEST_TARGETS", "RELAY_TEST_TARGETS", "CUDA_DEVICE"])
@seeded
@given(value=words)
def test_any_variable_loads_or_is_refused_by_name(load, variable, value):
    check(load, f"^{variable}", **{variable: value})


versions = st.tuples(st.integers(0, 30), st.integers(0, 30))


@seeded
@given(versions, versions)
def test_versions_compare_part_by_part(has, needs):
    condition = parse_condition("compute >= {}.{}".format(*needs), descriptors()["cuda"])
    assert condition.judge(Facts({"compute": Version(*has)})).holds == (has >= needs)
