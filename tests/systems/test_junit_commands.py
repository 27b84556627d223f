import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "ctest"
TOOL = """
    import os, sys
    name = sys.argv[1]
    if name == "dies":
        os.kill(os.getpid(), 9)
    if name in ("green", "lies", "red"):
        inside = "<failure message='wrong'/>" * (name == "red")
        case = f"<testcase name='on-{os.environ['KERNELGATE_TARGET']}'>{inside}</testcase>"
        open(f"{name}.xml", "w").write(f"<testsuite>{case}</testsuite>")
    sys.exit(name in ("lies", "red"))
"""


def run_tools(project, *names):
    project.write("tool.py", TOOL)
    systems = "".join(
        f"  - {{name: {name}, command: ['{sys.executable}', tool.py, {name}], junit: {name}.xml,"
        " min_launches: 0}\n"
        for name in names
    )
    project.write("kernelgate.yaml", f"targets: [llvm]\nsystems:\n{systems}")
    ran = project.run()
    return ran, {case["id"]: case["status"] for case in ran.results["cases"]}


def test_a_command_is_judged_by_its_file_and_by_how_it_ended(project):
    ran, statuses = run_tools(project, "green", "red", "lies", "dies")
    assert ran.code == 1
    assert statuses == {
        "green::on-llvm": "pass",
        "red::on-llvm": "fail",
        "lies": "error",
        "lies::on-llvm": "pass",
        "dies": "crash",
    }


def test_a_stale_or_missing_file_passes_nothing_and_exits_3(project):
    project.write("stale.xml", "<testsuite><testcase name='old'/></testsuite>")
    ran, statuses = run_tools(project, "green", "stale", "silent")
    assert ran.code == 3
    assert [name for name, status in statuses.items() if status == "pass"] == ["green::on-llvm"]
    output = " ".join(ran.output.split())
    assert "is stale" in output
    assert "was not written" in output


def can_build_an_opencl_program():
    """The headers and the library to link are separate packages, so this tries both."""
    if not all(map(shutil.which, ("ctest", "make", "cc"))):
        return False
    command = ["cc", "-xc", "-", "-lOpenCL", "-o", os.devnull]
    program = b"#include <CL/cl.h>\nint main(void) { return clGetPlatformIDs(0, 0, 0); }"
    return subprocess.run(command, input=program, capture_output=True, check=False).returncode == 0


def test_the_ctest_example_passes(project):
    if not can_build_an_opencl_program():
        pytest.skip("needs: apt install cmake gcc make ocl-icd-opencl-dev")
    ignore = shutil.ignore_patterns("build-*", "reports")
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True, ignore=ignore)
    ran = project.run()
    assert ran.code == 0
    assert ran.statuses("opencl-cpu") == {f"saxpy_{count}": "pass" for count in (1, 64, 1000)}
    assert [case["launches"] for case in ran.cases("opencl-cpu").values()] == [1, 1, 1]


def test_known_and_flaky_tests_leave_only_a_clean_run_green(project):
    fails, flakes = "<failure message='wrong'/>", "<flakyFailure message='once'/>"
    endings = {
        "whole": (fails, "exit 1"),
        "crashed": (fails, "exit 139"),
        "leaked": (fails, "echo '==1==ERROR: LeakSanitizer: detected memory leaks'; exit 1"),
        "retried": (f"{fails}<rerunFailure/>", "exit 1"),
        "listed": (flakes, "exit 0"),
        "flaky": (flakes, "exit 0"),
    }
    systems = []
    for name, (inside, ending) in endings.items():
        cases = f"<testcase name='ok'/><testcase name='t'>{inside}</testcase>"
        project.write(f"{name}.xml", f"<testsuite>{cases}</testsuite>")
        command = ["sh", "-c", f"cp {name}.xml out.xml; {ending}"]
        systems.append({"name": name, "command": command, "junit": "out.xml", "min_launches": 0})
    known = [{"reason": "old", "case": f"{name}::t"} for name in endings if name != "flaky"]
    project.write("known.yaml", json.dumps({"known": known}))
    config = {"targets": ["llvm"], "known": ["known.yaml"], "systems": systems}
    project.write("kernelgate.yaml", json.dumps(config))
    ran = project.run("--fail-on-flaky")
    verdicts = {c["id"]: c["verdict"] for c in ran.results["cases"] if c["verdict"] != "ok"}
    assert verdicts == {
        **{entry["case"]: "known" for entry in known},
        "crashed": "regression",
        "leaked": "regression",
        "flaky::t": "flaky",
    }
    assert (ran.out / "junit.xml").read_text().count("<failure") == 1
