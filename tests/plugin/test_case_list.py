"""Which cases a run has, and what they are called."""

import pytest

SIZES = """
@pytest.mark.parametrize("n", [1, pytest.param(2, marks=pytest.mark.level("full"))])
def test_size(device, n): touch(device)

class TestGroup:
    def test_member(self, device): touch(device)
"""


def ids(ran):
    return [case["id"] for case in ran.results["cases"]]


def test_ids_hold_no_target_and_are_the_same_from_every_folder(project):
    project.tests(SIZES)
    project.tests("def test_size(device): touch(device)", "mine/sub/test_it.py")
    expected = [
        "mine/sub/test_it.py::test_size",
        "mine/test_it.py::test_size[1]",
        "mine/test_it.py::TestGroup::test_member",
    ]
    assert ids(project.run()) == expected
    assert ids(project.run("../../kernelgate.yaml", cwd="mine/sub")) == expected
    assert ids(project.run("--suite", "mine/sub/test_it.py")) == expected[:1]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--level", "full"], ["test_size[1]", "test_size[2]", "TestGroup::test_member"]),
        (["-k", "SIZE and llvm"], ["test_size[1]"]),
        (["--case", "mine/test_it.py::test_size[2]"], ["test_size[2]"]),
        (["--case", "mine/test_it.py::TestGroup"], ["TestGroup::test_member"]),
    ],
)
def test_flags_narrow_the_list(project, flags, expected):
    project.tests(SIZES)
    ran = project.run(*flags)
    assert (ran.code, list(ran.cases())) == (0, expected)


def test_k_does_not_see_the_folders_above_a_suite(project):
    project.tests(SIZES)
    assert project.run("-k", project.root.name).code == 3


def test_a_case_that_does_not_exist_is_never_green(project):
    project.tests(SIZES)
    ran = project.run("--case", "mine/test_it.py::test_size", "--case", "mine/test_it.py::test_s")
    assert ran.code == 3
    assert "'mine/test_it.py::test_s' matches no case" in ran.output


def test_pytest_settings_cannot_drop_tests(project):
    project.tests(SIZES)
    project.write("pytest.ini", "[pytest]\naddopts = -k member\npython_functions = test_m*")
    assert len(project.run(env={"PYTEST_ADDOPTS": "--collect-only"}, workers=1).cases()) == 2


def test_a_suite_can_use_its_conftest_and_its_neighbours(project):
    project.write("mine/shapes.py", "SIZE = 3")
    project.write("mine/extra.py", "import pytest\n@pytest.fixture\ndef two(): return 2")
    project.write("conftest.py", "pytest_plugins = ['extra']")
    project.tests("""
        from shapes import SIZE
        def test_it(device, two): assert device.zeros((SIZE, two), np.int8).get().size == 6
        """)
    assert project.run().statuses() == {"test_it": "pass"}


def test_two_packages_of_one_name_are_not_mistaken_for_each_other(project):
    for suite in "ab":
        project.write(f"mine/{suite}/ops/__init__.py", "")
        project.tests(f"def test_{suite}(device): touch(device)", f"mine/{suite}/ops/test_it.py")
    ran = project.run()
    assert ran.code == 1
    assert "rename one of their packages" in ran.output


def test_a_duplicate_id_is_refused(project):
    project.tests("def test_it(device): touch(device)")
    project.write(
        "conftest.py",
        """
        def pytest_collection_modifyitems(items):
            items += items[0].parent.collect()
        """,
    )
    ran = project.run(workers=1)
    assert ran.code == 2
    assert "two tests have the id mine/test_it.py::test_it" in ran.output


def test_inputs_follow_the_seed_and_the_id_but_not_the_target(project):
    project.write("kernelgate.yaml", "targets: [llvm, {name: b, backend: llvm}]\nsuites: [./mine]")
    project.tests("""
        @pytest.mark.parametrize("n", "xy")
        def test_draw(device, rng, n): pytest.skip(str(rng.integers(1 << 60)))
        """)

    def draws(ran, target="llvm"):
        return [case["message"] for case in ran.cases(target).values()]

    first = project.run("--out", "a")
    assert draws(first) == draws(first, "b") == draws(project.run("--out", "b", workers=1))
    assert len({*draws(first), *draws(project.run("--seed", 7))}) == 4


def test_results_record_how_they_were_made(project):
    test = project.tests(SIZES)
    before = project.run("--seed", 5, "--level", "full", "-k", "size").results["run"]
    assert (before["seed"], before["level"], before["selection"]["keyword"]) == (5, "full", "size")
    assert project.run().results["run"]["suites_hash"] == before["suites_hash"]
    test.with_name("kernel.cl").write_text("// new")
    assert project.run().results["run"]["suites_hash"] != before["suites_hash"]


def test_no_driver_is_loaded_where_tests_run(project):
    project.tests("""
        def test_it(device):
            check_iota(device)
            maps = Path("/proc/self/maps").read_text()
            assert "pocl" not in maps and "libOpenCL" not in maps
        """)
    assert project.run("--target", "opencl-cpu").code == 0


def test_a_known_failure_of_a_higher_level_is_not_stale(project):
    project.tests(SIZES)
    cases = "['mine/test_it.py::test_size[2]', 'mine/test_it.py::test_size[3]']"
    project.write("known.yaml", f"known: [{{case: {cases}, status: fail, reason: slow}}]")
    (stale,) = project.run("--known", "known.yaml").results["run"]["unmatched_known"]
    assert stale.endswith("test_size[3]")
