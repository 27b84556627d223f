"""A case that hangs outside the device process ends, and the next one runs."""

import pytest

TESTS = """
import ctypes

def test_sleeps(device):
    while True:
        time.sleep(0.05)

@pytest.fixture
def stuck_setup(): time.sleep(999)
def test_setup(stuck_setup): pass

@pytest.fixture
def stuck_teardown():
    yield
    time.sleep(999)
def test_teardown(stuck_teardown): pass

@pytest.mark.xfail
def test_swallows(device):
    while True:
        try:
            time.sleep(999)
        except:
            pass

def test_native():
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    ctypes.PyDLL(None).pause()

@pytest.mark.case_timeout("long")
def test_wrong_marker(): pass

@pytest.mark.case_timeout(200)
def test_after(device):
    time.sleep(0.7)
    check_iota(device)
"""


@pytest.fixture(scope="module")
def ran(shared_project):
    config = "targets: [llvm]\nsuites: [./mine]\ncase_timeout: 0.5\n"
    shared_project.write("kernelgate.yaml", config)
    shared_project.tests(TESTS)
    return shared_project.run(workers=1)


@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("sleeps", "test_sleeps"),
        ("setup", "stuck_setup"),
        ("teardown", "stuck_teardown"),
        ("swallows", "test_swallows"),
        ("native", "test_native"),
    ],
)
def test_a_hung_case_is_a_timeout_with_its_stack(ran, name, frame):
    case = (ran.cases() | ran.cases(None))[f"test_{name}"]
    assert (case["status"], case["verdict"]) == ("timeout", "regression")
    assert f"in {frame}" in case["message"]
    assert ("worker was ended" in case["message"]) == (name == "native")


def test_a_timeout_is_told_once(ran):
    assert ran.cases()["test_sleeps"]["message"].count("case_timeout") == 1


def test_the_marker_gives_a_later_case_more_time(ran):
    assert ran.statuses()["test_after"] == "pass"
    assert ran.statuses(None)["test_wrong_marker"] == "error"


def test_under_bare_pytest_a_native_hang_ends_the_run_and_shows_its_stack(project):
    project.tests("""
        import ctypes

        @pytest.mark.case_timeout(0.5)
        def test_native(device):
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            ctypes.PyDLL(None).pause()
    """)
    ran = project.pytest("mine", "-pno:rerunfailures")
    assert ran.code == 1
    assert "Timeout" in ran.output
    assert "in test_native" in ran.output
