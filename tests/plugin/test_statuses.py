"""What a test does, and the status and verdict that it gets."""

import pytest

TESTS = """
def test_right(device): check_iota(device)
def test_wrong(device): check_iota(device, offset=1)
def test_unused(device): assert device.name
def test_raises(device): touch(device); raise KeyError("mine")
def test_exits(device): touch(device); raise SystemExit(0)
def test_no_fixture(device, nonesuch): pass
def test_bad_kernel(device): device.build("kernel void k(void) { nonesuch; }")
def test_bad_call(device): device.build(IOTA).iota(global_size=1)
def test_own_skip(device): pytest.skip("not today")
def test_returns(device): touch(device); return False
@pytest.mark.xfail
def test_xfail_unused(device): assert 0
@pytest.mark.gates("fp16")
def test_misspelt_marker(device): touch(device)
@pytest.mark.gate("fp16")
def test_gate_without_device(): assert True
@pytest.fixture(scope="module")
def wide(device): pass
def test_wrong_scope(wide): pass
def test_own_fail(device): touch(device); pytest.fail("by hand")

def test_thread(device):
    import threading
    thread = threading.Thread(target=check_iota, args=(device, 1))
    thread.start(); thread.join()

class TestBuilt:
    def __init__(self): pass

def test_only_builds(device): device.build(IOTA)
def test_empty_range(device):
    out = device.empty(0, np.int32)
    device.build(IOTA).iota(out, global_size=0)
    assert out.get().size == 0
def test_only_allocates(device): device.zeros(4, np.int32).set(np.int32([1, 2, 3, 4]))
def test_copies(device): touch(device)
def test_calls(device): device.call(lambda native, program: None, device.build(IOTA))
def test_launches_twice(device): check_iota(device); check_iota(device)
def test_subtests_all_skip(device, subtests):
    device.build(IOTA)
    for name in "ab":
        with subtests.test(name): pytest.skip("no such type")
def test_one_subtest_skips(device, subtests):
    with subtests.test(): pytest.skip("no such type")
    with subtests.test(): check_iota(device)

def test_check(device, check): check_iota(device); check.equal(1, 2)
@pytest.mark.xfail(reason="old")
def test_check_xfail(device, check): check_iota(device); check.equal(1, 2)
@pytest.mark.xfail(reason="old", strict=True)
def test_check_strict(device, check): check_iota(device); check.equal(1, 2)
def test_check_then_skip(device, check): check_iota(device); check.equal(1, 2); pytest.skip()
@pytest.mark.flaky(reruns=3)
def test_rerun(device): check_iota(device, offset=1)
@pytest.mark.timeout(0.2)
def test_their_timeout(device): time.sleep(5)

from hypothesis import given, settings, strategies
@pytest.fixture
def program(device): return device.build(IOTA)
@settings(derandomize=True, max_examples=5, database=None)
@given(strategies.integers(1, 9))
def test_hypothesis(device, program, n):
    time.sleep(0.3 * (n == 1))
    program.iota(device.empty(n, np.int32), global_size=n)

def test_host(): assert 1 + 1 == 2

def test_expects_a_build_error(device):
    with pytest.raises(kernelgate.BuildError):
        device.build("kernel void k(void) { nonesuch; }")

def test_swallows_a_crash(device):
    with pytest.raises(kernelgate.DeviceCrash):
        device.call(lambda native: os.abort())

def test_skips_after_a_crash(device):
    try:
        device.call(lambda native: os.abort())
    except Exception:
        pytest.skip("unsupported, surely")

def test_subtest(device, subtests):
    with subtests.test():
        check_iota(device, offset=1)

@pytest.fixture
def leaky():
    yield
    raise OSError("in teardown")

def test_teardown(device, leaky): check_iota(device)

@pytest.mark.xfail(reason="off by one")
def test_xfail(device): check_iota(device, offset=1)
@pytest.mark.xfail
def test_xfail_crash(device): device.call(lambda native: os.abort())
@pytest.mark.xfail
def test_xfail_error(device): touch(device); raise KeyError
@pytest.mark.xfail(strict=True)
def test_xpass_strict(device): check_iota(device)
@pytest.mark.xfail
def test_xpass(device): check_iota(device)
@pytest.mark.xfail(run=False, reason="hangs")
def test_xfail_not_run(device): check_iota(device)

@pytest.mark.gate("fp64")
def test_open_gate(device): touch(device)
@pytest.mark.gate("fp64", "huge")
def test_closed_gate(device): touch(device)
@pytest.mark.gate("fp46")
def test_misspelt_gate(device): touch(device)
@pytest.mark.gate()
def test_nameless_gate(device): touch(device)
@pytest.mark.only_on("cuda", reason="warps")
def test_only_on(device): touch(device)
@pytest.mark.not_on("llvm", reason="no queues")
def test_not_on(device): touch(device)
@pytest.mark.only_on("cdua")
def test_misspelt_backend(device): touch(device)
@pytest.mark.level("ful")
def test_misspelt_level(device): touch(device)
"""


@pytest.fixture(scope="module")
def ran(shared_project):
    shared_project.write(
        "kernelgate.yaml",
        """
        targets: [llvm]
        suites: [./mine, ./empty]
        gates: {huge: {default: max_group_size > 1000000}}
        """,
    )
    shared_project.tests(TESTS)
    shared_project.write("mine/test_broken.py", "import nonesuch")
    shared_project.write("mine/test_absent.py", "import pytest\npytest.importorskip('nonesuch')")
    shared_project.write("mine/deep/conftest.py", "1 / 0")
    shared_project.write("mine/deep/test_behind.py", "def test_it(): pass")
    shared_project.write("mine/build/test_quits.py", "raise SystemExit(0)")
    shared_project.write("empty/check_it.py", "def test_it(): pass")
    return shared_project.run(workers=1)


@pytest.mark.parametrize(
    ("name", "status", "verdict", "said"),
    [
        ("right", "pass", "ok", ""),
        ("only_builds", "compiled", "ok", "launched nothing"),
        ("empty_range", "compiled", "ok", "launched nothing"),
        ("only_allocates", "error", "regression", "only allocated"),
        ("copies", "pass", "ok", ""),
        ("calls", "pass", "ok", ""),
        ("subtests_all_skip", "skip", "ok", "no such type"),
        ("one_subtest_skips", "pass", "ok", ""),
        ("check", "fail", "regression", "1 == 2"),
        ("check_xfail", "fail", "known", "a check failed"),
        ("check_strict", "fail", "known", "a check failed"),
        ("check_then_skip", "fail", "regression", "1 == 2"),
        ("rerun", "fail", "regression", "8 of 8"),
        ("their_timeout", "fail", "regression", "Timeout"),
        ("hypothesis", "pass", "ok", ""),
        ("wrong", "fail", "regression", "8 of 8"),
        ("unused", "error", "regression", "never used it"),
        ("raises", "error", "regression", "KeyError: 'mine'"),
        ("returns", "error", "regression", "instead of `return`"),
        ("xfail_unused", "error", "regression", "never used it"),
        ("misspelt_marker", "error", "regression", "did you mean 'gate'"),
        ("wrong_scope", "error", "regression", "ScopeMismatch"),
        ("own_fail", "fail", "regression", "by hand"),
        ("thread", "error", "regression", "8 of 8"),
        ("exits", "error", "regression", "SystemExit"),
        ("no_fixture", "error", "regression", "nonesuch"),
        ("bad_kernel", "build-error", "regression", "nonesuch"),
        ("bad_call", "error", "regression", "kernel 'iota' takes 1"),
        ("own_skip", "skip", "ok", "not today"),
        ("expects_a_build_error", "pass", "ok", ""),
        ("swallows_a_crash", "crash", "regression", "SIGABRT"),
        ("skips_after_a_crash", "crash", "regression", "SIGABRT"),
        ("subtest", "fail", "regression", "8 of 8"),
        ("teardown", "error", "regression", "in teardown"),
        ("xfail", "fail", "known", "8 of 8"),
        ("xfail_crash", "crash", "regression", "SIGABRT"),
        ("xfail_error", "error", "regression", "KeyError"),
        ("xpass_strict", "pass", "fixed", "xfail"),
        ("xpass", "pass", "ok", ""),
        ("xfail_not_run", "skip", "ok", "hangs"),
        ("open_gate", "pass", "ok", ""),
        ("closed_gate", "skip", "ok", "gate huge is closed: needs max_group_size > 1000000, has"),
        ("misspelt_gate", "error", "regression", "did you mean 'fp64'"),
        ("nameless_gate", "error", "regression", "takes names"),
        ("only_on", "skip", "ok", "only on cuda: warps"),
        ("not_on", "skip", "ok", "not on llvm: no queues"),
        ("misspelt_backend", "error", "regression", "did you mean 'cuda'"),
        ("misspelt_level", "error", "regression", "did you mean 'full'"),
    ],
)
def test_a_case_gets_the_status_of_what_happened(ran, name, status, verdict, said):
    case = ran.cases()[f"test_{name}"]
    assert (case["status"], case["verdict"]) == (status, verdict)
    assert said in case["message"]


def test_launches_are_counted_where_they_can_be_seen(ran):
    expected = {"launches_twice": 2, "empty_range": 0, "copies": 0, "calls": None, "hypothesis": 5}
    assert {name: ran.cases()[f"test_{name}"].get("launches") for name in expected} == expected


def test_what_takes_no_device_counts_for_no_target(ran):
    assert ran.statuses(None) == {
        "test_host": "pass",
        "mine/test_broken.py": "error",
        "mine/test_absent.py": "skip",
        "mine/deep": "error",
        "mine/build/test_quits.py": "error",
        "test_gate_without_device": "error",
        "empty": "error",
    }
    assert "cannot collect test class 'TestBuilt'" in ran.output


def test_a_red_run_exits_1_and_writes_every_report(ran):
    assert ran.code == 1
    written = {path.name for path in ran.out.iterdir()}
    assert {"results.json", "junit.xml", "index.html", "summary.md"} <= written


def test_a_failure_keeps_its_kernel_and_the_line_where_it_stopped(ran):
    case = ran.cases()["test_wrong"]
    assert "void iota" in ran.results["sources"][case["sources"][0]]["text"]
    assert "in test_wrong" in case["log"]
    assert "_pytest" not in case["log"]
