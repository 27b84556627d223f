"""One run on a real compile-only target, and what every command makes of it."""

from xml.etree import ElementTree

import pytest

CONFIG = """
targets: [{name: nv, backend: cuda, compile_only: true, arch: sm_90}]
suites: [./mine]
"""
KNOWN = """
known:
  - {case: "mine/test_it.py::test_known_refusal", status: build-error, reason: old}
  - {case: "mine/test_it.py::test_known_wrong_value", status: fail, reason: old}
  - {case: "mine/test_it.py::test_starved", status: [build-error, crash], reason: old}
"""
TESTS = """
import contextlib, threading
from kernelgate.errors import BuildError, LaunchError

WRONG = "kernel void k() { undeclared(); }"

def test_launches(device): check_iota(device)
def test_only_builds(device): assert device.build(IOTA).kernel_names == ("iota",)
def test_calls(device): device.call(lambda native, program: os._exit(1), device.build(IOTA))
def test_sets(device):
    device.zeros(1 << 22, np.int32).set(np.ones(1 << 22, np.int32))
    check_iota(device)
def test_catches(device):
    with pytest.raises(Exception):
        check_iota(device)
    assert False
def test_swallows(device):
    with contextlib.suppress(BaseException):
        check_iota(device)
    assert False
def test_swallows_and_skips(device):
    with contextlib.suppress(BaseException):
        check_iota(device)
    pytest.skip("no result")

@pytest.fixture
def launched(device): check_iota(device)
def test_in_a_fixture(launched): assert False

def test_expects_a_refusal(device):
    with pytest.raises(BuildError):
        device.build(WRONG)
def test_expects_a_refusal_in_vain(device):
    with pytest.raises(BuildError):
        device.build(IOTA)
def too_wide(device):
    device.build(IOTA).iota(device.empty(2048, np.int32), global_size=2048, local_size=2048)
def test_too_wide(device): too_wide(device)
def test_expects_a_refused_launch(device):
    with pytest.raises(LaunchError, match="over the limit of 1024"):
        too_wide(device)
def test_goes_on_after_a_refused_launch(device):
    with pytest.raises(LaunchError):
        too_wide(device)
    assert False
def test_refused(device): device.build(WRONG)
def test_wrong_argument(device): device.build(IOTA).iota(device.empty(8, np.float32), global_size=8)
def test_only_copies(device): touch(device)
def test_only_allocates(device): device.empty(8, np.int32)
def test_skips_itself(device):
    device.build(IOTA)
    pytest.skip("mine")

@pytest.mark.xfail(strict=True)
def test_xfail_of_a_result(device): check_iota(device, 1)
@pytest.mark.xfail(strict=True, raises=BuildError)
def test_xfail_of_a_build(device): check_iota(device)
@pytest.mark.xfail(raises=BuildError)
def test_xfail_that_holds(device): device.build(WRONG)
def test_known_refusal(device): check_iota(device)
def test_known_wrong_value(device): check_iota(device, 1)

def test_starved(device):
    device.build(IOTA)
    process = device._session.host.process
    os.kill(process._child.pid, signal.SIGSTOP)
    threading.Timer(0.1, process.kill).start()
    with contextlib.suppress(Exception):
        device.build(IOTA + "// another")
def test_flaky(device):
    first, _ = not Path("tried").exists(), Path("tried").touch()
    device.build(WRONG if first else IOTA)
"""
ENDS = {
    "launches": "compiled ok",
    "only_builds": "compiled ok",
    "calls": "compiled ok",
    "sets": "compiled ok",
    "catches": "compiled ok",
    "swallows": "compiled ok",
    "swallows_and_skips": "compiled ok",
    "in_a_fixture": "compiled ok",
    "expects_a_refusal": "compiled ok",
    "expects_a_refusal_in_vain": "fail regression",
    "too_wide": "fail regression",
    "expects_a_refused_launch": "compiled ok",
    "goes_on_after_a_refused_launch": "fail regression",
    "refused": "build-error regression",
    "wrong_argument": "error regression",
    "only_copies": "skip ok",
    "only_allocates": "error regression",
    "skips_itself": "skip ok",
    "xfail_of_a_result": "compiled ok",
    "xfail_of_a_build": "compiled fixed",
    "xfail_that_holds": "build-error known",
    "known_refusal": "compiled fixed",
    "known_wrong_value": "compiled ok",
    "starved": "error regression",
    "flaky": "compiled flaky",
}


@pytest.fixture(scope="module")
def ran(shared_project):
    shared_project.write("kernelgate.yaml", CONFIG)
    shared_project.write("known.yaml", KNOWN)
    shared_project.tests(TESTS)
    return shared_project.run("--known", "known.yaml", "--retries", 1, "--repeat", 2, "--out", "a")


def test_each_case_ends_as_it_should_and_none_passes(ran):
    cases = ran.cases("nv").items()
    assert {n.removeprefix("test_"): f"{c['status']} {c['verdict']}" for n, c in cases} == ENDS


def test_messages_say_how_far_a_case_came(ran):
    said = {name: case["message"] for name, case in ran.cases("nv").items()}
    assert said["test_launches"] == "built 1 program, and stopped before the launch of 'iota'"
    assert said["test_only_copies"].endswith("built no program before reading an array")
    assert said["test_known_refusal"].startswith("it compiles, so it is no longer the known")
    assert "the environment is at fault, not the kernel" in said["test_starved"]
    assert "2048 work-items is over the limit of 1024 (sm_90)" in said["test_too_wide"]
    assert "killed by SIGKILL" in said["test_starved"]


def test_reports_mark_the_target_and_count_no_pass(ran):
    for text in (ran.output, *((ran.out / n).read_text() for n in ("summary.md", "index.html"))):
        assert "sm_90, compile-only" in text
        assert "No kernel ran on nv" in text
    junit = ElementTree.parse(ran.out / "junit.xml")
    assert junit.find(".//property[@name='mode']").get("value") == "compile-only"
    for case in junit.iter("testcase"):
        assert {child.tag for child in case} & {"skipped", "failure", "error"}, case.get("name")


def test_plain_pytest_shows_compiled_cases_as_skipped(shared_project, ran):
    chosen = "(launches or only_ or swallows or in_a_fixture or of_a_result) and not allocates"
    plain = shared_project.pytest("mine", "-k", chosen, "-rs", "-q")
    assert plain.code == 0
    assert plain.output.splitlines()[-1].startswith("7 skipped, ")
    assert "compiled, not run: built 1 program, and launched nothing" in plain.output


@pytest.mark.parametrize("test", ["test_refused", "test_too_wide"])
def test_a_repro_of_a_refusal_needs_no_driver(shared_project, ran, test):
    made = shared_project.command("repro", "a", f"mine/test_it.py::{test}", "--out", test)
    assert made.code == 0
    assert "it exits 1: FAULT" in made.output
