"""What a run makes of a kernel that fails. A target's prelude puts the fault in."""

import subprocess
import sys

import pytest
import yaml

from kernelgate import BuildError, DeviceCrash, DeviceTimeout, Mismatch
from kernelgate.suites.generated import checking
from kernelgate.suites.generated.checking import Failure, check
from kernelgate.suites.generated.generator import generate
from kernelgate.suites.generated.shrinker import Shrunk

#: The first whose results depend on `popcount`.
DRAW = 0
NAME = f"test_matches_evaluator[{DRAW}]"
CASE = f"generated/test_kernels.py::{NAME}"


def configure(project, prelude, **keys):
    target = {"name": "faulty", "backend": "opencl-cpu", "prelude": prelude, **keys}
    project.write("kernelgate.yaml", yaml.safe_dump({"targets": [target], "suites": ["generated"]}))


@pytest.fixture(scope="module")
def ran(shared_project):
    # On PoCL, whose bundled entries list every generated case.
    configure(shared_project, "#undef popcount\n#define popcount(x) (x)\n", platform="portable")
    return shared_project.run("--case", CASE)


def test_a_fault_is_shrunk_to_a_few_lines_and_no_known_entry_hides_it(ran):
    case = ran.cases("faulty")[NAME]
    assert (ran.code, case["status"], case["verdict"]) == (1, "fail", "regression")
    assert case["message"].startswith("wrong values; barriers: none; built-ins: popcount(")
    (source,) = (each for each in ran.results["sources"].values() if each["role"] == "program")
    assert source["text"].count("\n") <= 8
    assert all(line in case["message"] for line in source["text"].splitlines())
    assert all(
        word in case["message"] for word in ("launch: global size", "\nexpected ", "\ngot  ")
    )


def test_the_repro_folder_has_the_same_kernel_and_no_other(ran, shared_project):
    wrote = shared_project.command("repro", ran.out, CASE, "--out", "folder")
    assert [each.name for each in (wrote.out / "programs").iterdir()] == ["program1"]
    assert (wrote.out / "failure.txt").read_text().split("\nnot the known")[0].strip() in (
        ran.cases("faulty")[NAME]["message"]
    )
    script = subprocess.run(
        [sys.executable, wrote.out / "repro.py"], capture_output=True, text=True
    )
    assert (script.returncode, "\nFAULT: " in script.stdout) == (1, True)
    assert "left out" not in wrote.output


@pytest.fixture
def scripted(monkeypatch, device_on):
    """Runs `check` on a device that fails as listed, once for each run of a kernel."""

    def run(*errors):
        script = iter(errors)
        monkeypatch.setattr(
            checking, "_attempt", lambda *_, **__: (e := next(script)) and Failure(e)
        )
        monkeypatch.setattr(checking, "_shrink", lambda *_: Shrunk(generate(0, 1), 7, "7 builds"))
        check(device_on("llvm"), generate(0, 0))

    return run


def test_a_failure_that_does_not_come_again_is_still_raised(scripted):
    with pytest.raises(Mismatch, match=r"(?s)^wrong values; .*not shrunk.*the first"):
        scripted(Mismatch("the first"), None, None)


def test_a_failure_after_a_trial_that_passed_is_raised(scripted):
    with pytest.raises(BuildError, match=r"(?s)^build error; .*passed once"):
        scripted(None, BuildError("late"))


def test_only_the_targets_own_time_out_fails_a_case(scripted):
    scripted(DeviceTimeout("in a trial"), None, None)
    with pytest.raises(DeviceTimeout, match=r"(?s)^time-out; .*for real"):
        scripted(DeviceTimeout("in a trial"), None, DeviceTimeout("for real"))


def test_a_crash_is_named_by_its_signal_and_a_cut_shrink_says_so(scripted):
    crash = "the device process was killed by SIGSEGV (Segmentation fault) while running"
    with pytest.raises(DeviceCrash, match=r"(?s)^crash \(SIGSEGV\); .*limit of 7 builds"):
        scripted(DeviceCrash(crash), DeviceCrash(crash))
