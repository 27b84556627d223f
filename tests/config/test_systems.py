"""The `systems` key."""

import pytest

TWO = "systems: [{name: one, pytest: []}, {name: two, command: [ctest], junit: a.xml}]\n"


def test_systems_without_suites_leave_the_bundled_suites_out(load):
    assert load(TWO).suites == ()
    assert [suite.name for suite in load(TWO + "suites: [runtime]").suites] == ["runtime"]


@pytest.mark.parametrize(
    ("flags", "systems", "suites"),
    [
        (["two"], ["two"], []),
        (["runtime"], [], ["runtime"]),
        (["one,runtime"], ["one"], ["runtime"]),
    ],
)
def test_the_suite_flag_selects_systems_and_suites_alike(load, flags, systems, suites):
    matrix = load(TWO, suites=flags)
    assert [each.name for each in matrix.systems] == systems
    assert [each.name for each in matrix.suites] == suites


def test_the_narrower_env_key_wins(load):
    matrix = load("""
        targets: [{name: mine, backend: llvm}, llvm, opencl-cpu]
        systems:
          - name: lib
            pytest: tests
            env: {mine: {A: 3}, llvm: {A: 2, B: 2}, default: {A: 1, C: 1}}
    """)
    assert matrix.systems[0].env == {
        "mine": {"A": "3", "B": "2", "C": "1"},
        "llvm": {"A": "2", "B": "2", "C": "1"},
        "opencl-cpu": {"A": "1", "C": "1"},
    }


@pytest.mark.parametrize(
    ("given", "owed"),
    [
        ("null", [1, 1, 1]),
        ("0", [0, 0, 0]),
        ("{llvm: 0}", [0, 0, 1]),
        ("{mine: 2, llvm: 0, default: 5}", [2, 0, 5]),
    ],
)
def test_min_launches_is_one_number_or_by_target(load, given, owed):
    matrix = load(f"""
        targets: [{{name: mine, backend: llvm}}, llvm, opencl-cpu]
        systems: [{{name: lib, pytest: t, min_launches: {given}}}]
    """)
    assert list(matrix.systems[0].min_launches.values()) == owed


@pytest.mark.parametrize(
    ("keys", "flags", "runs_on", "record_on", "replay"),
    [
        ("targets: [cuda]", [], "cuda", "", ""),
        ("targets: opencl-cpu", [], "grind pocl", "", ""),
        ("replay: llvm", [], "grind pocl cuda", "pocl grind", "llvm"),
        ("replay: [llvm, grind], targets: [pocl]", [], "pocl", "pocl", "grind llvm"),
        ("replay: llvm", ["llvm"], "", "pocl grind", "llvm"),
        ("replay: llvm", ["pocl"], "pocl", "", ""),
    ],
)
def test_where_a_system_runs_is_recorded_and_is_replayed(
    load, keys, flags, runs_on, record_on, replay
):
    config = f"""
        targets:
          - {{name: grind, backend: opencl-cpu, sanitize: true}}
          - {{name: pocl, backend: opencl-cpu}}
          - cuda
        systems: [{{name: lib, pytest: t, {keys}}}]
    """
    [system] = load(config, targets=flags).systems
    assert list(system.targets) == runs_on.split()
    assert [target.name for target in system.record_on] == record_on.split()
    assert list(system.replay) == replay.split()


def test_a_backend_that_one_system_adds_runs_no_other_system(load):
    matrix = load("""
        targets: [opencl-cpu]
        systems: [{name: a, pytest: t, replay: llvm}, {name: b, pytest: t}]
    """)
    assert [target.name for target in matrix.targets] == ["opencl-cpu", "llvm"]
    assert [system.targets for system in matrix.systems] == [("opencl-cpu",)] * 2


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("build: make", "needs 'pytest' or 'command'"),
        ("pytest: t, command: c", "not both"),
        ("command: c, junit: ''", "'junit' must not be blank"),
        ("command: c, targets: []", "'targets' is empty"),
        ("command: c, replay: ", "'replay' is empty"),
        ("command: c, replay: [lvm]", "unknown target 'lvm'; did you mean 'llvm'?"),
        ("command: c, targets: [llvm], replay: [cuda]", "nothing to replay"),
        ("command: c, min_launches: -1", "'min_launches' must be"),
        ("command: c, min_launches: some", "'min_launches' must be a whole number"),
        ("command: c, min_launches: {lvm: 0}", "unknown target 'lvm'"),
        ("command: c, must_launch: ['{a']", "not closed"),
        ("pytest: t, junit: j", "'junit' goes with 'command'"),
        ("command: c, junit: j, python: p", "'python' goes with 'pytest'"),
        ("pytest: t, python: ''", "'python' must not be blank"),
        ("pytest: t, build: []", "'build' is empty"),
        ("pytest: t, env: {DEV: CL}", "variables by target"),
        ("pytest: t, env: {lvm: {A: b}}", "unknown target 'lvm'; did you mean 'llvm'?"),
        ("pytest: t, gates: {'*': [fp61]}", "unknown gate 'fp61'; did you mean 'fp16'?"),
        ("pytest: t, gates: {'{a': [fp16]}", "not closed"),
        ("pytest: t, min_passed: -1", "'min_passed' must be"),
        ("pytest: t, min_pased: 1", "did you mean 'min_passed'?"),
    ],
)
def test_a_wrong_system_is_refused_with_its_line(refusal, keys, cause):
    message = refusal(f"systems:\n  - {{name: lib, {keys}}}\n")
    assert message.startswith("kernelgate.yaml:2: ")
    assert cause in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("systems:\n", "'systems' is empty"),
        ("systems: {name: lib}", "must be a list"),
        ("systems: [{name: a, pytest: t}, {name: A, pytest: t}]", "duplicate system 'A'"),
        ("suites: [runtime]\nsystems: [{name: runtime, pytest: t}]", "both named 'runtime'"),
    ],
)
def test_a_wrong_list_of_systems_is_refused(refusal, text, cause):
    assert cause in refusal(text)
