"""The plugin under pytest's own command."""

import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/plain-pytest"

MIXED = """
def test_right(device): check_iota(device)
def test_unused(device): pass
def test_host(): assert True
@pytest.mark.not_on("llvm", reason="it needs a GPU")
def test_gated(device): touch(device)
"""


@pytest.mark.parametrize("flags", [["mine"], ["-n", 1, "--kg-config", "kernelgate.yaml"]])
def test_pytest_gives_the_same_results_as_the_front_end(project, flags):
    project.tests(MIXED)

    def summary(ran):
        return [(c["id"], c["target"], c["status"], c["verdict"]) for c in ran.results["cases"]]

    plain = project.pytest("--kg-target", "llvm", *flags)
    assert "1 failed, 2 passed, 1 skipped" in plain.output
    assert plain.code == 1
    assert summary(plain) == summary(project.run("--out", "front"))


def test_messages_name_the_option_as_it_was_typed(project):
    project.tests(MIXED)
    assert "--kg-target: unknown target 'vulkan'" in project.pytest("--kg-target", "vulkan").output
    [note] = project.pytest("--kg-target", "llvm").results["run"]["notes"]
    assert note.startswith("--kg-target (llvm) overrides")


def test_skips_alone_do_not_exit_0(project):
    project.tests(MIXED)
    assert project.pytest("--kg-target", "llvm", "-k", "gated").code == 3
    assert project.pytest("--kg-target", "llvm", "-k", "nonesuch").code == 3


@pytest.mark.parametrize("flags", [[], ["-n", 1]])
def test_skips_alone_do_not_exit_0_with_no_option(project, flags):
    project.tests(MIXED)
    ran = project.pytest("-k", "gated or host", *flags)
    assert ran.code == 3
    assert "no case ran" in ran.output


def test_device_works_with_no_option_and_writes_nothing(project):
    project.tests(MIXED)
    ran = project.pytest("-k", "right or host or gated", "-v")
    assert ran.code == 0
    assert "test_right[llvm] PASSED" in ran.output
    assert not ran.out.exists()


def test_a_missing_required_target_fails_with_no_option_too(project):
    project.write("kernelgate.yaml", "targets: [{name: llvm, compiler: /nonexistent/clang}]")
    project.tests(MIXED)
    ran = project.pytest("-k", "right")
    assert ran.code == 1
    assert "required target llvm is unavailable" in ran.output


@pytest.mark.parametrize("plugin", [[], ["-p", "theirs"]])
def test_a_project_with_its_own_device_is_left_alone(project, plugin):
    project.write("kernelgate.yaml", "not: [valid")
    project.write(
        "theirs.py" if plugin else "conftest.py",
        """
        import pytest

        @pytest.fixture
        def device(): return "fixture"
        @pytest.fixture
        def rng(): return 4
        """,
    )
    project.write(
        "test_theirs.py",
        """
        import sys, pytest

        def test_fixture(device, rng): assert (device, rng) == ("fixture", 4)
        def test_light(): assert "kernelgate.config" not in sys.modules
        """,
    )
    ran = project.pytest("-v", *plugin, env={"PYTHONPATH": str(project.root)})
    assert ran.code == 0
    assert "test_fixture PASSED" in ran.output


def test_a_device_parameter_wins(project):
    project.write(
        "test_theirs.py",
        """
        import pytest

        def pytest_generate_tests(metafunc):
            if metafunc.function is test_generated:
                metafunc.parametrize("device", ["gpu"])

        def test_generated(device): assert device == "gpu"
        @pytest.mark.parametrize("device", ["cpu"])
        def test_marked(device): assert device == "cpu"
        """,
    )
    output = project.pytest("-v").output
    assert "test_generated[gpu] PASSED" in output
    assert "test_marked[cpu] PASSED" in output


def test_the_example_passes_under_a_bare_pytest(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    ran = project.pytest()
    assert ran.code == 0
    assert list(ran.statuses("opencl-cpu").values()) == ["pass", "pass", "pass"]
    assert list(ran.statuses("llvm").values()) == ["pass", "pass", "skip"]
