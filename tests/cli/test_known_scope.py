"""A known failure excuses only itself, with the real commands on a real device."""

import json

import pytest

from kernelgate.results.diff import diff_runs
from kernelgate.results.file import load_results
from project import Project

TESTS = """
from kernelgate.errors import DeviceLost, LaunchError, SanitizerFinding

LATER = "LATER" in os.environ

def launch(device, statement="out[i] = i"):
    out = device.empty(64, np.int32)
    source = f"kernel void k(global int *out) {{ int i = get_global_id(0); {statement}; }}"
    device.build(source).k(out, global_size=64)
    return out.get()

def check(device, before, later):
    got = launch(device, later if LATER else before)
    kernelgate.assert_close(got, np.arange(64, dtype=np.int32), ulp=0)

def throw(device, before, later):
    launch(device)
    raise later if LATER else before

def finding(kind, kernel="k", line=3):
    return SanitizerFinding(f"{kind} in kernel '{kernel}' at k.cl:{line}\\n  thread {line}")

ONE, FIFTY = "out[i] = i + (i == 3)", "out[i] = i + (i < 50)"
CRASH = "out[i + (1L << 44)] = i"
unbounded = pytest.mark.unchecked("bounds", reason="it must reach a guard zone, or crash")

def test_same_wrong(device): check(device, ONE, ONE)
def test_same_but_fewer(device): check(device, FIFTY, ONE)
@unbounded
def test_same_crash(device): check(device, CRASH, CRASH)
def test_same_build_error_moved(device): check(device, "nothing", "\\n\\n  nothing")
def test_same_finding_moved(device):
    throw(device, finding("data race"), finding("data race", line=9))
def test_same_stopped_write_moved(device): check(device, "out[i + 1] = i", "\\n out[i + 2] = i")
def test_same_subtests(device, subtests):
    for n in (1, 2):
        with subtests.test(n=n):
            assert launch(device)[n] == 0

def test_fifty(device): check(device, ONE, FIFTY)
@unbounded
def test_stray(device): check(device, "if (i) out[i] = i", "out[i + 1] = i")
@unbounded
def test_wider_stray(device): check(device, "out[i + 1] = i", "out[i + 50] = i")
def test_other_build_error(device): check(device, "nothing", "unheard_of")
def test_second_build_error(device): check(device, "nothing", "nothing; unheard_of")
@unbounded
def test_other_crash(device): check(device, CRASH, "__builtin_trap()")
def test_launch_error(device): throw(device, AssertionError("no"), LaunchError("no"))
def test_lost_device(device): throw(device, LaunchError("no"), DeviceLost("no"))
def test_finding(device): throw(device, kernelgate.Mismatch("wrong"), finding("data race"))
def test_other_finding(device):
    throw(device, finding("out-of-bounds read"), finding("out-of-bounds write"))
def test_other_variable(device):
    racy = "local int {0}[1]; {0}[0] = i; out[i] = {0}[0]"
    check(device, racy.format("a"), racy.format("b"))
def test_other_kernel(device): throw(device, finding("data race"), finding("data race", "j"))
def test_counted(device):
    throw(device, kernelgate.Mismatch("wrong", 1, 1), kernelgate.Mismatch("wrong", 1, 2))
def test_numpys_count(device):
    np.testing.assert_array_equal(launch(device, FIFTY if LATER else ONE), np.arange(64))
def test_other_assertion_in_the_same_words(device):
    got = launch(device)
    assert got[1] == (0 if LATER else 1)
    assert got[2] - 1 == 0 * got[3]
def test_other_subtest(device, subtests):
    with subtests.test():
        check(device, ONE, ONE)
    with subtests.test():
        check(device, "out[i] = i", ONE)
"""


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("scope"))
    project.tests(TESTS)
    assert project.run("--out", "before").code == 1
    assert project.command("accept", "before", "--out", "known.yaml").code == 0
    project.tests("\n\n# Every line moves.\n" + TESTS)
    return project.run("--known", "known.yaml", "--out", "later", env={"LATER": "1"})


def test_only_the_accepted_failure_is_known(later):
    verdicts = later.verdicts()
    assert len(verdicts) == TESTS.count("def test_")
    assert verdicts == {name: "known" if "test_same" in name else "regression" for name in verdicts}


@pytest.mark.parametrize("kinds_are_stored", [True, False])
def test_diff_finds_the_same_cases_worse(later, tmp_path, kinds_are_stored):
    before = json.loads((later.out.with_name("before") / "results.json").read_text())
    expected = {name for name in later.verdicts() if "test_same" not in name}
    if not kinds_are_stored:
        for case in before["cases"]:
            del case["kind"], case["wrong_elements"]
        expected -= {
            "test_launch_error",
            "test_lost_device",
            "test_counted",
        }  # In like words.
    (tmp_path / "results.json").write_text(json.dumps(before))
    changes = diff_runs(load_results(tmp_path), load_results(later.out)).changes
    assert {each.case.id.partition("::")[2] for each in changes if each.kind.regression} == expected


def test_a_case_records_its_kind_and_extent(later):
    cases = later.cases()
    assert cases["test_counted"]["wrong_elements"] == 2
    names = ("fifty", "stray", "launch_error", "lost_device", "finding", "numpys_count")
    assert [cases[f"test_{name}"]["kind"] for name in names] == [
        *("wrong-result", "stray-write", "launch-error", "device-lost"),
        *("sanitizer-finding", "assertion"),
    ]


@pytest.mark.parametrize(
    "words",
    [("run", "-n0"), ("pytest", "--kg-target", "opencl-cpu", "runtime"), ("pytest", "runtime")],
    ids=" ".join,
)
def test_a_bundled_entry_does_not_excuse_a_users_suite_of_the_same_name(project, words):
    project.write("kernelgate.yaml", "targets: [opencl-cpu]\nsuites: [./runtime]\n")
    test = """
        @pytest.mark.parametrize("n", [7])
        def test_barrier_in_a_branch_that_the_whole_group_takes(device, n):
            check_iota(device, offset=1)
    """
    project.tests(test, "runtime/test_groups.py")
    ran = project.pytest(*words[1:]) if words[0] == "pytest" else project.command(*words)
    assert ran.code == 1
    assert "8 of 8 values are wrong" in ran.output
    assert "PoCL miscompiles" not in ran.output
