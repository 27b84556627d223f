"""Counting CUDA launches, against a stand-in that is compiled with NVIDIA's headers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kernelgate.backends.cuda.libnvrtc import header_places
from kernelgate.errors import ToolchainError
from kernelgate.recording import cupti
from kernelgate.recording.watch import watch

PROGRAM = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).run_program()"


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    headers = [it for _, it in header_places(13) if it and (it / "cupti.h").exists()]
    if not (headers and shutil.which("cc")):
        pytest.skip("it needs cc, and CUPTI's headers: pip install nvidia-cuda-cupti")
    library = tmp_path_factory.mktemp("cuda") / "libcuda.so.1"
    options = ["-shared", "-fPIC", "-w", f"-I{headers[0]}", "-Wl,-soname,libcuda.so.1"]
    source = Path(__file__).with_name("fake_cuda.c")
    subprocess.run(["cc", *options, source, "-o", library, "-ldl"], check=True)
    return library


def counts_of(driver, **variables):
    with watch() as watching:
        env = cupti.environment(watching.environment(os.environ), ["python"])
        env |= {cupti.LIBRARY_VARIABLE: str(driver), **variables}
        watching.mark("test_it")
        subprocess.run([sys.executable, "-S", "-c", PROGRAM, driver], env=env, check=True)
        return watching.counts()


def test_each_launch_that_ran_is_counted_by_kernel_and_device(driver):
    counts = counts_of(driver)
    assert not counts.problems
    assert {(each.api, each.origin.test) for each in counts.launches} == {("cuda", "test_it")}
    assert {(each.device, each.kernel): each.launches for each in counts.launches} == {
        ("First GPU", "plain"): 7,
        ("First GPU", "deprecated"): 3,
        # Three of the seven calls mean the thread's own stream, which is being captured.
        ("First GPU", "default_stream"): 4,
        ("First GPU", "outer"): 2,
        ("First GPU", "nested"): 2,
        ("First GPU", "(unnamed)"): 2,
        ("First GPU", "in_graph"): 8,
        ("First GPU", "updated"): 2,
        ("First GPU", "updated_again"): 2,
        ("Second GPU", "elsewhere"): 1,
    }


@pytest.mark.parametrize(
    ("variables", "why"),
    [
        ({"FAKE_TAKEN": "1"}, "a profiler or a debugger has taken CUPTI"),
        ({"FAKE_REFUSES": "1"}, "CUPTI_ERROR_NOT_SUPPORTED"),
        ({cupti.LIBRARY_VARIABLE: "libm.so.6"}, "CUPTI"),
        ({cupti.LIBRARY_VARIABLE: "/missing/libcupti.so"}, "CUPTI"),
    ],
)
def test_a_count_that_cannot_be_taken_has_a_reason_and_the_program_runs(driver, variables, why):
    counts = counts_of(driver, **variables)
    ((api, problem),) = counts.problems
    assert api == "cuda"
    assert why in problem
    assert not counts.launches


@pytest.mark.parametrize(
    ("base", "command", "why"),
    [
        ({"CUDA_INJECTION64_PATH": "/opt/theirs.so"}, ["./app"], "/opt/theirs.so"),
        ({}, ["/opt/cuda/bin/compute-sanitizer", "./app"], "compute-sanitizer"),
        ({}, ["env", "nsys", "profile", "./app"], "nsys"),
    ],
)
def test_another_tool_keeps_its_place(base, command, why):
    with pytest.raises(ToolchainError, match=why):
        cupti.environment(base, command)


def test_pips_cupti_is_found_before_the_toolkits(tmp_path, monkeypatch):
    wheel = tmp_path / "nvidia/cu13/lib/libcupti.so.13"
    toolkit = tmp_path / "cuda/extras/CUPTI/lib64/libcupti.so.12"
    for library in (wheel, toolkit):
        library.parent.mkdir(parents=True)
        library.touch()
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    environ = {"CUDA_HOME": str(tmp_path / "cuda")}
    assert cupti.find_cupti(environ) == wheel
    wheel.unlink()
    assert cupti.find_cupti(environ) == toolkit
