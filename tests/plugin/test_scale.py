"""Shards, remote workers, resuming, and the report folder."""

import contextlib
import socket
import subprocess
import sys
import time

import pytest

MANY = """
@pytest.mark.parametrize("n", range(24))
def test_it(device, n): check_iota(device, offset=int(n == 5))
"""
PAUSING = """
@pytest.mark.parametrize("n", range(8))
def test_it(device, n):
    if n == 4 and not Path("paused").exists():
        Path("paused").touch()
        time.sleep(60)
    with open("ran", "a") as file:
        file.write(str(n))
    check_iota(device, offset=int(n == 1))
"""


def summary(ran):
    keys = ("id", "target", "status", "verdict", "message")
    return sorted([case[key] for key in keys] for case in ran.results["cases"])


@pytest.fixture(scope="module")
def whole(shared_project):
    shared_project.tests(MANY)
    return shared_project.run("--out", "whole")


def test_merged_shards_equal_the_whole_run(shared_project, whole):
    shards = [shared_project.run("--shard", f"{i}/3", "--out", f"s{i}") for i in (1, 2, 3)]
    assert sum(len(shard.cases()) for shard in shards) == 24
    assert sorted(shard.code for shard in shards) == [0, 0, 1]
    merged = shared_project.command("report", "s3", "s1", "s2", "--out", "merged")
    assert (merged.code, summary(merged)) == (1, summary(whole))
    green = [shard.out for shard in shards if shard.code == 0]
    assert shared_project.command("report", *green, "--out", "part").code == 3


def test_shards_that_listed_different_tests_do_not_merge_green(project):
    project.tests("""
        @pytest.mark.parametrize("n", range(int(os.environ["N"])))
        def test_it(device, n): touch(device)
        """)
    for index, size in ((1, "6"), (2, "2")):
        project.run("--shard", f"{index}/2", "--out", index, env={"N": size})
    merged = project.command("report", 1, 2, "--out", "merged")
    assert (merged.code, "list of tests" in merged.output) == (3, True)


def test_resume_runs_a_case_again_if_its_kernel_changed(project):
    project.write("k.cl", "kernel void k(void) {}")
    project.tests("def test_it(device): device.build(Path('k.cl')).k(global_size=1)")
    assert project.run().code == 0
    project.write("k.cl", "kernel void k(void) { broken }")
    assert project.run("--resume").statuses() == {"test_it": "build-error"}


@contextlib.contextmanager
def socket_worker(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    folder.mkdir()
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Accept loop" in line for line in server.stdout)
            yield f"--tx=socket={address}"
        finally:
            server.kill()


def test_two_socket_workers_give_the_same_run(shared_project, whole, tmp_path):
    with socket_worker(tmp_path / "a") as first, socket_worker(tmp_path / "b") as second:
        ran = shared_project.command("run", first, second, "--out", "remote")
    assert (ran.code, summary(ran)) == (1, summary(whole))


def test_a_lost_machine_costs_one_case(project):
    project.tests("""
        @pytest.mark.parametrize("n", range(40))
        def test_it(device, n):
            if "doomed" in os.getcwd(): os._exit(1)
            touch(device); time.sleep(0.05)
        """)
    with socket_worker(project.root / "doomed") as doomed:
        ran = project.command("run", doomed, "--tx=popen")
    assert sorted(ran.statuses().values()) == ["error", *["pass"] * 39]
    assert "A worker was lost" in ran.output


def test_a_worker_that_cannot_start_is_named(project):
    project.tests(MANY)
    ran = project.command("run", "--tx", "popen//python=/nonexistent/python")
    assert ran.code == 3
    assert "cannot start the workers" in ran.output
    assert "Traceback" not in ran.output


def test_cases_go_to_the_workers_that_have_the_device(project):
    wrapper = ["sh", "-c", 'test "$HAS_DEVICE" && exec "$@"', "sh"]
    project.write(
        "kernelgate.yaml", f"targets: [{{name: llvm, wrapper: {wrapper}}}]\nsuites: ./mine"
    )
    project.tests(MANY.replace("n == 5", "False"))
    ran = project.command("run", "--tx", "popen", "--tx", "popen//env:HAS_DEVICE=1")
    assert (ran.code, list(ran.statuses().values())) == (0, ["pass"] * 24)


def test_workers_caps_how_many_use_a_device(project):
    targets = "[{name: one, backend: llvm, workers: 1}, llvm]"
    project.write("kernelgate.yaml", f"targets: {targets}\nsuites: [./mine]")
    project.tests("""
        @pytest.mark.parametrize("n", range(12))
        def test_it(device, n):
            touch(device)
            time.sleep(0.15 if device.target == "one" else 0)
            Path(f"{device.target}-{os.getpid()}").touch()
        """)
    assert project.run(workers=2).code == 0
    assert len(list(project.root.glob("one-*"))) == 1
    assert len({path.name.partition("-")[2] for path in project.root.glob("*-*")}) == 2


def test_resume_after_kill_9_runs_only_what_is_left(project):
    project.tests(PAUSING)
    project.write("reports/latest/notes.txt", "mine")
    project.write("reports/latest/index.html", "mine too")
    process = project.start("run", "-n", 1)
    while not (project.root / "paused").exists():
        assert process.poll() is None
        time.sleep(0.1)
    second = project.run()
    assert (second.code, "another run is writing" in second.output) == (2, True)
    process.kill()
    out = project.finish(process).out
    assert not (out / "results.json").exists()
    with (out / ".kernelgate-journal").open("a") as journal:
        journal.write('{"case":{"id":"mine/test_it.py::test_it[4]","target":"llvm","status":"pa')

    refused = project.run("--resume", "--seed", 1)
    assert (refused.code, "another seed (0, now 1)" in refused.output) == (2, True)
    ran = project.run("--resume", workers=1)
    assert (project.root / "ran").read_text() == "01234567"
    assert (ran.code, list(ran.statuses().values())) == (1, ["pass", "fail", *["pass"] * 6])
    assert ran.results["sources"]
    assert summary(project.run("--resume")) == summary(ran)
    assert (project.root / "ran").read_text() == "01234567"
    assert (out / "notes.txt").read_text() == "mine"
    assert (out / "index.html.1.bak").read_text() == "mine too"


def test_an_old_green_report_does_not_outlive_a_killed_run(project):
    project.tests("def test_it(device): touch(device)")
    assert project.run().code == 0
    project.tests("def test_it(device): os.kill(os.getpid(), signal.SIGKILL)")
    assert [path.name for path in project.run().out.iterdir()] == [".kernelgate-journal"]


@pytest.mark.parametrize("shard", ["1/2", "2/2"])
def test_a_file_of_draws_starts_before_longer_ones(project, shard):
    noting = """
        @pytest.mark.{marker}
        def test_it(device, draw):
            touch(device)
            with open(os.environ["PYTEST_XDIST_WORKER"], "a") as file:
                print(Path(__file__).stem, file=file)
        """
    for name in ("test_a", "test_b", "test_c"):
        project.tests(noting.format(marker='parametrize("draw", range(30))'), f"mine/{name}.py")
    project.tests(noting.format(marker="draws(quick=6)"), "mine/test_drawn.py")
    assert project.run("--shard", shard, workers=2).code == 0
    assert "test_drawn" in [file.read_text().split()[0] for file in project.root.glob("gw*")]


@pytest.mark.parametrize(("given", "used"), [({}, "1"), ({"OPENBLAS_NUM_THREADS": "3"}, "3")])
def test_each_of_several_workers_has_one_blas_thread_unless_told(project, given, used, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    project.tests(f"def test_it(): assert os.environ['OPENBLAS_NUM_THREADS'] == '{used}'")
    assert project.run(workers=2, env=given).statuses(None) == {"test_it": "pass"}


def test_numpy_is_not_loaded_in_a_controller_or_before_a_worker_limits_its_threads():
    modules = "kernelgate.cli.run, kernelgate.plugin.activation"
    code = f"import sys, {modules}; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_asserts_are_rewritten_in_the_suites_and_not_in_the_harness(project):
    project.tests("""
        from importlib import import_module

        def test_rewritten():
            names = ("suites.builtins.rounding", "testing.contract", "plugin.runner")
            modules = [import_module(f"kernelgate.{name}") for name in names]
            assert ["@pytest_ar" in vars(each) for each in modules] == [True, True, False]
    """)
    assert project.run().statuses(None) == {"test_rewritten": "pass"}
