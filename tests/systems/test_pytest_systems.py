"""A foreign pytest suite under `kernelgate run`."""

import json
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from project import Project

EXAMPLE = Path(__file__).parents[2] / "examples" / "existing-pytest"
#: Other installed plugins would only slow each process's start.
LEAN = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def configure(project, targets=("llvm",), **system):
    system = {"name": "lib", "pytest": ["checks"], "env": {"default": LEAN}, **system}
    system.setdefault("min_launches", 0)
    project.write("kernelgate.yaml", json.dumps({"targets": targets, "systems": [system]}))


def has_ended(pid_file):
    try:
        state = Path(f"/proc/{pid_file.read_text()}/stat").read_text().rpartition(")")[2]
    except (FileNotFoundError, ProcessLookupError):
        return True
    return state.split()[0] == "Z"


@pytest.fixture(scope="module")
def rough(shared_project):
    project = shared_project
    configure(
        project,
        targets=[
            "opencl-cpu",
            {"name": "absent", "backend": "opencl", "platform": "no such", "optional": True},
        ],
        timeout=3,
        gates={"*gated*": ["never"]},
        env={"default": {"WORD": "wide"}, "opencl-cpu": {"WORD": "$HOME; {target}"}},
    )
    config = json.loads((project.root / "kernelgate.yaml").read_text())
    config["systems"][0]["pytest"] += ["-p", "no:hypothesispytest"]
    config |= {"gates": {"never": "false"}, "known": ["known.yaml"]}
    project.write("kernelgate.yaml", json.dumps(config))
    project.write("known.yaml", KNOWN)
    project.write("pytest.ini", "[pytest]\npython_functions = check_*\naddopts = -x -n 2\n")
    project.write("checks/conftest.py", "import pytest\n@pytest.fixture\ndef seven(): return 7\n")
    project.write("checks/test_a_dies.py", "import os\nos.abort()\n")
    project.write("checks/test_broken.py", "import no_such_module\n")
    project.write("checks/test_absent.py", "import pytest\npytest.importorskip('no_such')\n")
    project.write("checks/test_main.py", ROUGH)
    return project.run("../kernelgate.yaml", cwd="checks")


KNOWN = """
known:
  - {case: "lib/checks/test_main.py::check_listed", reason: rounds wrongly}
"""
ROUGH = """
import ctypes, os, pathlib, subprocess, pytest

@pytest.fixture
def broken(): raise RuntimeError("no context")

def check_first(seven, request):
    assert seven == 7
    assert os.environ["WORD"] == "$HOME; opencl-cpu"
    assert not request.config.pluginmanager.has_plugin("kernelgate")
def check_segfault():
    print("last words")
    ctypes.string_at(0)
def check_wrong(): assert 1 + 1 == 3
def check_endless():
    daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
    pathlib.Path("daemon").write_text(str(daemon.pid))
    while True: pass
def check_skipped(): pytest.skip("no images")
@pytest.mark.xfail(reason="bug 12")
def check_xfail(): assert False
@pytest.mark.xfail(strict=True)
def check_xpass(): pass
def check_fixture(broken): pass
def check_listed(): assert False
def check_gated(): os.abort()
@pytest.mark.parametrize("thing", [object()], ids=str)
def check_last(thing): pass
"""


def test_a_segfault_and_an_endless_loop_cost_one_test_each_and_the_rest_run(rough):
    assert rough.code == 1
    assert rough.statuses("opencl-cpu") == {
        "lib/checks/test_a_dies.py": "crash",
        "lib/checks/test_absent.py": "skip",
        "lib/checks/test_broken.py": "error",
        "check_first": "pass",
        "check_segfault": "crash",
        "check_wrong": "fail",
        "check_endless": "timeout",
        "check_skipped": "skip",
        "check_xfail": "fail",
        "check_xpass": "pass",
        "check_fixture": "error",
        "check_listed": "fail",
        "check_gated": "skip",
        "check_last[<object object>]": "pass",
    }


def test_a_crash_and_a_hang_keep_their_cause_and_output(rough):
    cases = rough.cases("opencl-cpu")
    assert "SIGSEGV" in cases["check_segfault"]["message"]
    assert "last words" in cases["check_segfault"]["log"]
    assert "no end after 3 s" in cases["check_endless"]["message"]
    assert "in check_endless" in cases["check_endless"]["log"]


def test_a_process_that_left_the_group_is_ended_too(rough, shared_project):
    assert has_ended(shared_project.root / "daemon")


def test_skips_xfails_gates_and_known_failures_keep_their_reasons(rough):
    cases, verdicts = rough.cases("opencl-cpu"), rough.verdicts("opencl-cpu")
    assert cases["check_skipped"]["message"] == "no images"
    assert cases["check_gated"]["gate"] == "never"
    assert cases["check_gated"]["features"] == ["never"]
    table = {cell["target"]: cell["state"] for cell in rough.results["conformance"]}
    assert (table["opencl-cpu"], table["absent"]) == ("unsupported", "untested")
    assert (verdicts["check_xfail"], cases["check_xfail"]["known"]) == ("known", "bug 12")
    assert (verdicts["check_listed"], verdicts["check_xpass"]) == ("known", "fixed")


def test_ids_start_at_the_configs_folder_and_no_bundled_suite_runs(rough):
    ids = {case["id"] for case in rough.results["cases"]}
    assert "lib/checks/test_main.py::check_first" in ids
    assert all(each.startswith("lib") for each in ids)


def test_an_unavailable_target_has_one_case_that_says_so(rough):
    assert rough.verdicts("absent") == {"lib": "unavailable"}


def test_a_named_case_and_a_named_folder_run_alone_and_owe_no_min_passed(project):
    configure(project, min_passed=40)
    project.write("checks/test_it.py", "def test_a(): pass\ndef test_b(): assert False\n")
    project.write("checks/sub/test_more.py", "def test_c(): pass\n")
    named = ["--case", "lib/checks/test_it.py::test_a", "--case", "lib/checks/sub"]
    ran = project.run("--suite", "lib", *named)
    assert (ran.code, ran.statuses()) == (0, {"test_a": "pass", "test_c": "pass"})
    assert "running the systems" in ran.output


def test_a_gates_pattern_that_matches_no_test_is_named_whatever_is_selected(project):
    patterns = ["*hlaf*", "checks/*::test_half", "lib/checks/*::test_half"]
    configure(project, gates={pattern: ["fp16", "fp64"] for pattern in patterns})
    project.write("checks/test_it.py", "def test_half(): pass\ndef test_other(): pass\n")
    ran = project.run("--case", "lib/checks/test_it.py::test_other")
    [note] = ran.results["run"]["notes"]
    assert ran.code == 0
    assert note.startswith("lib on llvm: the `gates` pattern '*hlaf*' matches no test")
    assert "*hlaf*" in ran.output


def test_shards_split_the_tests_and_min_passed_is_judged_on_their_merge(project):
    configure(project, min_passed=9)
    project.write("checks/test_it.py", "".join(f"def test_{n}(): pass\n" for n in range(8)))
    shards = [project.run("--shard", f"{n}/2", "--out", f"s{n}") for n in (1, 2)]
    assert [each.code for each in shards] == [0, 0]
    assert sum(len(each.cases()) for each in shards) == 8
    merged = project.command("report", "s1", "s2", "--out", "all")
    assert merged.code == 3
    assert "lib: 8 passed on llvm; min_passed is 9" in merged.output
    refused = project.command("accept", "all", "--out", "known.yaml")
    assert refused.code == 1
    assert "min_passed is 9" in refused.output


def test_a_failed_build_is_one_build_error_with_its_log(project):
    configure(project, build=[sys.executable, "-c", "exit('no rule for {target}')"])
    ran = project.run()
    assert (ran.code, ran.statuses()) == (1, {"lib": "build-error"})
    assert "no rule for llvm" in ran.cases()["lib"]["message"]


def test_a_build_written_for_a_shell_is_refused_and_not_run_in_part(project):
    configure(project, build="true && false")
    ran = project.command("run")
    assert ran.code == 2
    assert "no shell reads this, so '&&'" in ran.output


def test_a_failure_stands_when_its_retry_cannot_start(project):
    python = project.root / "python"
    python.write_text(f'#!/bin/sh\nrm "$0"\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    configure(project, python="./python")
    project.write("checks/test_it.py", "def test_a(): assert False\n")
    ran = project.run("--retries", 1)
    assert (ran.code, ran.statuses()) == (1, {"test_a": "fail"})
    assert "cannot start ./python" in ran.output


def test_a_compile_only_target_builds_and_runs_no_test(project):
    target = {"name": "cuda", "compile_only": True, "arch": "sm_80"}
    configure(project, targets=[target], build=["touch", "built-{target}"])
    project.write("checks/test_it.py", "def test_a(): pass\n")
    ran = project.run()
    name = ran.results["targets"][0]["name"]
    assert (ran.code, ran.statuses(name)) == (0, {"lib": "compiled"})
    assert (project.root / f"built-{name}").exists()


def test_a_crash_as_pytest_exits_is_red_though_every_test_passed(project):
    configure(project)
    project.write("checks/test_it.py", "import atexit, os\ndef test_a(): atexit.register(os.abort)")
    ran = project.run()
    assert (ran.code, ran.statuses()) == (1, {"test_a": "pass", "lib": "crash"})


def test_a_missing_interpreter_is_a_fault_of_the_environment(project):
    configure(project, python="venv-{target}/bin/python", min_passed=0)
    ran = project.run()
    assert ran.code == 3
    assert "cannot start venv-llvm/bin/python" in ran.output


def test_ctrl_c_ends_pytest_and_resume_runs_only_the_rest(project):
    configure(project)
    project.write(
        "checks/test_it.py",
        """
        import os, pathlib, time
        def test_once(): pathlib.Path("once").touch(exist_ok=False)
        def test_slow():
            if not os.path.exists("pid"):
                pathlib.Path("new").write_text(str(os.getpid()))
                time.sleep(0.5)
                os.rename("new", "pid")
                time.sleep(600)
        def test_flaky():
            if not os.path.exists("tried"):
                pathlib.Path("tried").touch()
                assert False
        """,
    )
    process = project.start("run")
    while process.poll() is None and not (project.root / "pid").exists():
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    stopped = project.finish(process)
    assert stopped.code != 0
    assert list(stopped.statuses().values()) == ["pass", "not-run", "not-run"]
    assert has_ended(project.root / "pid")
    resumed = project.run("--resume", "--retries", 1)
    assert resumed.code == 0
    assert resumed.verdicts() == {"test_once": "ok", "test_slow": "ok", "test_flaky": "flaky"}


def test_the_example_passes(tmp_path):
    project = Project(tmp_path)
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    ran = project.run("-k", "float or half")
    assert ran.code == 0
    assert ran.statuses("opencl-cpu")["test_saxpy[float]"] == "pass"


def test_resume_runs_a_test_again_if_the_library_under_test_changed(project):
    configure(project)
    project.write("library.py", "VALUE = 1")
    project.write("checks/test_it.py", "def test_it(): assert __import__('library').VALUE == 1")
    assert project.run().statuses() == {"test_it": "pass"}
    project.write("library.py", "VALUE = 22")
    assert project.run("--resume").statuses() == {"test_it": "fail"}
