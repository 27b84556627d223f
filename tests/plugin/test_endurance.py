"""A machine in trouble: each fault ends in a clear message and a true exit code."""

import os
import subprocess
import sys

import pytest

TWO = "def test_first(device): check_iota(device)\ndef test_second(device): check_iota(device)\n"
#: Writing to /dev/full fails as on a full disk. With no workers, the test is in the run's process.
FILL = """
def test_fills(device):
    touch(device)
    for name in (".kernelgate-journal", f".results.json.{os.getpid()}.tmp"):
        (path := Path("reports/latest", name)).unlink(missing_ok=True)
        path.symlink_to("/dev/full")
"""


@pytest.mark.parametrize(("offset", "code"), [(0, 3), (1, 1)])
def test_a_disk_that_fills_costs_the_files_but_not_the_summary(project, offset, code):
    project.tests(FILL + f"def test_later(device): check_iota(device, {offset})")
    ran = project.run()
    assert ran.code == code
    assert f"{2 - offset} passed" in ran.output
    assert "The journal could not be written: No space left on device" in ran.output
    assert "cannot write reports/latest/results.json: No space left on device" in ran.output
    assert "index.html" not in ran.output


def test_plain_pytest_is_not_green_without_its_reports(project):
    project.tests(FILL)
    ran = project.pytest("--kg-target", "llvm", "mine")
    assert ran.code == 3
    assert "No space left on device" in ran.output


def on_mount(project, mount, **env):
    """Run the tests with `disk` as a file system that only this run sees."""
    (project.root / "disk").mkdir()
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("this user may not make a mount namespace")
    project.write("kernelgate.yaml", "targets: [llvm, opencl-cpu]\nsuites: [./mine]\n")
    caches = ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "KERNELGATE_CACHE_DIR")
    kept = {name: value for name, value in os.environ.items() if name not in caches}
    script = f'{mount} && exec "$0" -m kernelgate run -n0'
    process = subprocess.Popen(
        [*unshare, "sh", "-c", script, sys.executable],
        cwd=project.root,
        env=kept | {name: str(project.root / folder) for name, folder in env.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return project.finish(process)


def test_a_read_only_home_costs_only_the_caches(project):
    project.tests(TWO)
    ran = on_mount(project, "mount -t tmpfs -o ro none disk", HOME="disk", TMPDIR=".")
    assert ran.code == 0
    assert "4 passed" in ran.output


def test_a_full_disk_under_the_caches_is_not_blamed_on_a_kernel(project):
    project.tests(TWO)
    ran = on_mount(project, "mount -t tmpfs -o size=4k none disk", XDG_CACHE_HOME="disk")
    assert ran.code == 3
    assert set(ran.statuses("llvm").values()) == {"pass"}
    assert "the disk that holds PoCL's cache" in ran.output


def test_a_disk_that_fills_under_pocls_cache_is_an_error_that_says_so(project):
    project.tests("""
        def test_it(device):
            touch(device)
            if device.target != "llvm":
                os.system("cat /dev/zero > disk/filler")
            check_iota(device)
    """)
    ran = on_mount(project, "mount -t tmpfs -o size=2m none disk", POCL_CACHE_DIR="disk")
    case = ran.cases("opencl-cpu")["test_it"]
    assert (ran.code, case["status"]) == (1, "error")
    assert "is full; the environment is at fault" in case["message"]


def test_truncated_cache_entries_are_rebuilt_or_named(project):
    project.write("kernelgate.yaml", "targets: [llvm, opencl-cpu]\nsuites: [./mine]\n")
    project.tests("def test_it(device): check_iota(device)")
    ours, pocls = project.root / "ours", project.root / "pocls"
    env = {"KERNELGATE_CACHE_DIR": str(ours), "POCL_CACHE_DIR": str(pocls)}
    assert project.run(env=env).code == 0
    for file in [*ours.glob("llvm/*"), *pocls.rglob("*.so")]:
        os.truncate(file, file.stat().st_size // 4)
    ran = project.run(env=env)
    assert (ran.code, ran.statuses()) == (1, {"test_it": "pass"})
    assert f"remove {pocls} and run again" in ran.cases("opencl-cpu")["test_it"]["message"]


@pytest.mark.parametrize("target", ["llvm", "opencl-cpu"])
def test_a_kernel_that_prints_without_end_is_a_timeout_with_a_short_message(project, target):
    project.write("kernelgate.yaml", f"targets: [{target}]\nsuites: [./mine]\n")
    project.tests("""
        def test_prints(device):
            source = 'kernel void k(volatile global int *f) { while (!*f) printf("again\\\\n"); }'
            program = device.build(source)
            program.k(device.array(np.int32([1])), global_size=1)  # PoCL compiles here.
            device._session.host.process.timeout = 1  # Too short for a build on a busy machine.
            program.k(device.zeros(1, np.int32), global_size=1)

        def test_after(device): check_iota(device)
    """)
    ran = project.run()
    assert (ran.code, list(ran.statuses(target).values())) == (1, ["timeout", "pass"])
    assert (ran.out / "results.json").stat().st_size < 200_000


@pytest.mark.parametrize("target", ["llvm", "opencl-cpu"])
def test_a_100_mb_log_keeps_its_two_ends(project, target):
    # The words come from a macro, since clang is very slow to quote a long line.
    project.write("mine/noise.h", "#pragma message WORDS\n" * 125)
    noise = '#include "noise.h"\n' * 100
    words = f'#define WORDS "{"x" * 8000}"\n'
    project.write("mine/k.cl", f"{words}#warning first words\n{noise}#error last words\n")
    project.tests("def test_it(device): device.build(Path('mine/k.cl'))" + "\n" + TWO)
    ran = project.run("--target", target)
    case = ran.cases(target)["test_it"]
    assert (ran.code, list(ran.statuses(target).values())) == (1, ["build-error", "pass", "pass"])
    assert all(words in case["message"] for words in ("first words", "last words", "left out"))
    assert (ran.out / "results.json").stat().st_size < 200_000


def test_a_worker_killed_from_outside_costs_its_case(project):
    project.tests("def test_killed(device): os.system(f'kill -9 {os.getpid()}')\n" + TWO)
    ran = project.run(workers=1)
    assert (ran.code, list(ran.statuses().values())) == (1, ["error", "pass", "pass"])
    assert "killed from outside" in ran.cases()["test_killed"]["message"]


@pytest.mark.parametrize("workers", [0, 1])
def test_a_finished_case_leaves_no_pytest_report_in_memory(project, workers):
    project.tests("""
        import gc

        @pytest.mark.parametrize("n", range(50))
        def test_many(device, n): touch(device)

        def test_last(device):
            touch(device)
            gc.collect()
            assert sum(type(each) is pytest.TestReport for each in gc.get_objects()) < 10
    """)
    assert project.run(workers=workers).statuses()["test_last"] == "pass"
