"""A green run has launched kernels, and has found the tests that the project's pytest finds."""

import pytest

NO_LAUNCH = """
def test_copies(device): touch(device)
@pytest.mark.not_on("llvm", reason="it needs a GPU")
def test_kernel(device): check_iota(device)
def test_host(): assert True
"""


def test_a_whole_run_that_launched_nothing_exits_3(project):
    project.tests(NO_LAUNCH)
    ran = project.run()
    assert ran.code == 3
    assert "required target llvm launched no kernel" in ran.output


@pytest.mark.parametrize("test", ["test_copies", "test_host"])
def test_one_named_case_needs_no_launch(project, test):
    project.tests(NO_LAUNCH)
    assert project.run("--case", f"mine/test_it.py::{test}").code == 0


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("pytest.ini", "[pytest]\npython_files = check_*.py\npython_functions = check_one\n"),
        ("pyproject.toml", "[tool.pytest]\npython_files = ['check_*.py']\n"
         "python_functions = ['check_one']\naddopts = ['-k', 'nothing']"),
    ],
)  # fmt: skip
def test_the_projects_names_for_tests_are_found_too(project, file, settings):
    project.write(file, settings)
    project.tests("def test_usual(device): check_iota(device)")
    project.tests("def check_one(device): check_iota(device, 1)", "mine/check_ops.py")
    assert project.run().statuses() == {"test_usual": "pass", "check_one": "fail"}


def test_broken_pytest_settings_are_named(project):
    project.write("pytest.ini", "[pytest\n")
    project.tests("def test_usual(device): check_iota(device)")
    ran = project.run()
    assert ran.code == 2
    assert "pytest.ini" in ran.output
    assert "Traceback" not in ran.output


@pytest.mark.parametrize(
    ("case", "code"),
    [("test_it.py::test_host", 0), ("test_broken.py::test_x", 1), ("sub/test_x.py", 1)],
)
def test_what_cannot_be_collected_counts_only_if_it_may_hold_the_named_case(project, case, code):
    project.tests(NO_LAUNCH)
    project.write("mine/test_broken.py", "import nothing_of_that_name")
    project.write("mine/sub/conftest.py", "import nothing_of_that_name")
    ran = project.run("--case", f"mine/{case}")
    assert (ran.code, len(ran.results["cases"])) == (code, 1)
