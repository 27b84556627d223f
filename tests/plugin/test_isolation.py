"""The runner's worst days, on real runtimes."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest

FAULTS = """
@pytest.mark.unchecked("bounds", reason="the write must crash")
def test_segfault(device):
    far = "kernel void k(global int *out, long at) { out[at] = 1; }"
    device.build(far).k(device.zeros(1, np.int32), np.int64(1 << 44), global_size=1)

def test_after_segfault(device): check_iota(device)
def test_abort(device): device.call(lambda native: os.abort())
def test_after_abort(device): check_iota(device)

def test_one_past_the_end(device):
    device.build(IOTA).iota(device.empty(7, np.int32), global_size=8)

def test_after_damage(device): check_iota(device)
def test_plants(device): device.call(lambda native: os.environ.update(PLANTED="1"))
def test_victim(device): device.call(lambda native: os.getenv("PLANTED") and os.abort())
"""
SPIN = """
def test_endless(device):
    spin = "kernel void k(volatile global int *flag) { while (!*flag) {} }"
    program, flag = device.build(spin), device.zeros(1, np.int32)
    pid = device.call(lambda native: os.getpid())
    Path("pids.new").write_text(f"{pid} {os.getpid()}")
    Path("pids.new").rename("pids")
    program.k(flag, global_size=1)
"""


@pytest.mark.parametrize("target", ["llvm", "opencl-cpu"])
def test_each_fault_costs_one_case(project, target):
    project.tests(FAULTS)
    ran = project.run("--target", target)
    assert ran.statuses(target) == {
        "test_segfault": "crash",
        "test_after_segfault": "pass",
        "test_abort": "crash",
        "test_after_abort": "pass",
        "test_one_past_the_end": "fail",
        "test_after_damage": "pass",
        "test_plants": "pass",
        "test_victim": "crash",
    }
    said = {name: case["message"] for name, case in ran.cases(target).items()}
    assert "SIGSEGV" in said["test_segfault"]
    assert "running kernel 'k'" in said["test_segfault"]
    assert "crashed again in a fresh process" in said["test_abort"]
    assert "buffer 'out'" in said["test_one_past_the_end"]
    assert "passed in a fresh process" in said["test_victim"]
    assert "mine/test_it.py::test_plants" in said["test_victim"]


def test_what_a_failed_call_did_to_the_driver_does_not_reach_the_next_case(project):
    project.tests("""
        def fail(native):
            os.environ["PLANTED"] = "1"
            raise AssertionError("the launch failed")

        def test_expects_it(device):
            with pytest.raises(AssertionError): device.call(fail)

        def test_same_process(device): assert device.call(lambda native: os.getenv("PLANTED"))
        def test_fails(device): device.call(fail)
        def test_next(device): device.call(lambda native: os.getenv("PLANTED") and os.abort())
    """)
    assert list(project.run().statuses().values()) == ["pass", "pass", "fail", "pass"]


def test_a_worker_that_dies_costs_one_case(project):
    project.tests("""
        def test_before(device): touch(device)
        def test_dies(device): os._exit(0)
        def test_after(device): touch(device)
        """)
    ran = project.run(workers=1)
    assert ran.statuses() == {"test_before": "pass", "test_dies": "error", "test_after": "pass"}


def test_a_file_that_ends_python_on_import_is_red(project):
    project.tests("os._exit(0)")
    ran = project.run(workers=1)
    assert ran.code == 1
    assert "no worker lived" in ran.output


@pytest.mark.parametrize("workers", [0, 1])
def test_a_test_cannot_end_the_run_green(project, workers):
    project.tests("""
        def test_before(device): touch(device)
        def test_quits(device): pytest.exit("enough", returncode=0)
        def test_after(device): touch(device)
        """)
    ran = project.run(workers=workers)
    assert ran.code == 1
    assert ran.statuses()["test_before"] == "pass"
    assert ran.verdicts()["test_quits"] != "ok"


def start_spinning(project):
    project.tests("def test_first(device): check_iota(device)\n" + SPIN + "def test_z(device): 0")
    process = project.start("run", "-n", 1, start_new_session=True)
    pids = project.root / "pids"
    wait_for(lambda: pids.exists() or process.poll() is not None, seconds=120)
    time.sleep(0.3)
    return process, [int(word) for word in pids.read_text().split()]


def wait_for(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(
    "stop",
    [
        pytest.param(lambda pid: os.killpg(pid, signal.SIGINT), id="ctrl-c"),
        pytest.param(lambda pid: os.kill(pid, signal.SIGTERM), id="sigterm"),
        pytest.param(lambda pid: os.killpg(pid, signal.SIGTERM), id="sigterm-to-the-group"),
    ],
)
def test_an_interrupted_run_reports_what_ran_and_leaves_nothing(project, stop):
    shared_memory = set(Path("/dev/shm").glob("psm_*"))
    process, pids = start_spinning(project)
    stop(process.pid)
    ran = project.finish(process)
    assert ran.code == 1
    assert ran.verdicts() == {"test_first": "ok", "test_endless": "missing", "test_z": "missing"}
    assert ran.results["run"]["interrupted"]
    assert "Traceback" not in ran.output
    wait_for(lambda: not any(map(running, pids)))
    assert set(Path("/dev/shm").glob("psm_*")) <= shared_memory


def test_kill_9_leaves_no_process(project):
    process, pids = start_spinning(project)
    assert all(map(running, pids))
    process.kill()
    wait_for(lambda: not any(map(running, pids)))
    project.finish(process)


def test_a_hanging_compiler_is_a_timeout_and_is_killed(project):
    compiler = project.write(
        "clang",
        f"""\
        #!/bin/sh
        if [ -e "{project.root}/hang" ]; then echo $$ > "{project.root}/pid"; exec sleep 60; fi
        exec "{sys.executable}" -m ziglang clang "$@"
        """,
    )
    compiler.chmod(0o755)
    config = f"targets: [{{name: llvm, compiler: {compiler}}}]\nsuites: [./mine]\ntimeout: 3"
    project.write("kernelgate.yaml", config)
    project.tests("""
        def test_hangs(device):
            Path("hang").touch()
            try:
                device.build(IOTA + f"// {time.time()}")
            finally:
                Path("hang").unlink()

        def test_after(device): touch(device)
        """)
    ran = project.run()
    assert ran.statuses() == {"test_hangs": "timeout", "test_after": "pass"}
    assert "while building" in ran.cases()["test_hangs"]["message"]
    wait_for(lambda: not running(int((project.root / "pid").read_text())))
