"""The target keys `checks` and `limits`."""

import pytest

from kernelgate.backends.protocol import Check


def config(line):
    return f"targets:\n  - name: llvm\n    {line}\n"


@pytest.mark.parametrize(
    ("line", "checks"),
    [
        ("checks: []", ()),
        ("checks:", tuple(Check)),
        ("checks: [Race, uninitialized]", (Check.RACE, Check.UNINITIALISED)),
        ("checks: bounds, alignment", (Check.BOUNDS, Check.ALIGNMENT)),
    ],
)
def test_checks_are_read_as_people_write_them(load, line, checks):
    assert load(config(line)).targets[0].options.checks == checks


def test_limits_take_units(load):
    (target,) = load(config("limits: {Max-Group-Size: 256, local_memory: 32KiB}")).targets
    assert target.limits == {"max_group_size": 256, "local_memory": 32768}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            "checks: [races]",
            "must be 'race', 'bounds', 'uninitialised' or 'alignment', not 'races'",
        ),
        ("checks: false", "must be 'race', 'bounds'"),
        ("checks: [~]", "must be 'race', 'bounds'"),
        ('checks: ""', "'checks' is empty"),
        ("limits:", "'limits' has no value"),
        ("limits: 256", "must be a mapping"),
        ("limits: {local_memory: }", "'local_memory' has no value"),
        ("limits: {local_memory: 32 KB}", "such as 1024 or 48 KiB"),
        ("limits: {max_group_size: 0}", "must be at least 1"),
        ("limits: {max_group_size: -1}", "is a whole number"),
        ("limits: {max_group_size: true}", "is a whole number"),
        ("limits: {group_size: 64}", "did you mean 'max_group_size'?"),
    ],
)
def test_a_wrong_value_is_refused_with_its_line(refusal, line, cause):
    message = refusal(config(line))
    assert message.startswith("kernelgate.yaml:3: ")
    assert cause in message
