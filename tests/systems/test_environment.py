import json
import os
import subprocess
import sys
from ctypes.util import find_library
from dataclasses import replace

import pytest

from kernelgate.backends import descriptors
from kernelgate.backends.cuda.visibility import variables_for
from kernelgate.errors import ToolchainError
from kernelgate.matrix import load_matrix
from kernelgate.run.targets import probe_targets
from kernelgate.systems.process import environment_for

PYOPENCL_SEES = """
import json, pyopencl as cl
cl.create_some_context(interactive=False)
print(json.dumps([p.get_devices()[0].driver_version for p in cl.get_platforms()]))
"""
SYSTEM_LOADER_COUNTS = """
import ctypes
count = ctypes.c_uint()
ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(count))
print(count.value)
"""
INHERITED = {
    "PYOPENCL_CTX": "7:7",
    "PYOPENCL_TEST": "7:7",
    "CUDA_VISIBLE_DEVICES": "7",
    "TVM_TEST_TARGETS": "vulkan",
    "KERNELGATE_TARGET": "another",
    "MINE": "inherited",
}


@pytest.fixture
def found(tmp_path, monkeypatch):
    def find(entry):
        config = tmp_path / "kernelgate.yaml"
        config.write_text(f"targets: [{entry}]\n")
        matrix = load_matrix(config, descriptors(), targets=[], environ={}, cwd=tmp_path)
        (record,) = probe_targets(matrix.targets)
        if record.device is None:
            pytest.skip(record.reason)
        for name, value in INHERITED.items():
            monkeypatch.setenv(name, value)
        return matrix.targets[0], record

    return find


def run(script, environment):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("driver", ["PoCL 3.0", "PoCL 3.1"])
def test_each_of_two_platforms_of_one_name_is_shown_alone(found, monkeypatch, driver):
    target, record = found(
        f"{{name: mine, backend: opencl-cpu, driver: {driver}, env: {{MINE: own}}}}"
    )
    monkeypatch.setenv("OCL_ICD_FILENAMES", "libpocl.so.2")
    try:
        environment = environment_for(target, record)
        seen = run(PYOPENCL_SEES, environment)
        counted = run(SYSTEM_LOADER_COUNTS, environment)
    except ToolchainError as error:
        if driver == "PoCL 3.0" and "newer than its LLVM" in str(error):
            pytest.skip(str(error))
        raise
    assert json.loads(seen.stdout) == [record.device.driver_version]
    assert counted.stdout == "1\n" or not find_library("OpenCL")
    assert {name: environment[name] for name in INHERITED} == {
        "PYOPENCL_CTX": "0:0",
        "PYOPENCL_TEST": "0:0",
        "CUDA_VISIBLE_DEVICES": "",
        "TVM_TEST_TARGETS": "opencl",
        "KERNELGATE_TARGET": "mine",
        "MINE": "own",
    }


def test_llvm_shows_no_opencl_platform_and_no_gpu(found):
    environment = environment_for(*found("llvm"))
    assert "PLATFORM_NOT_FOUND" in run(PYOPENCL_SEES, environment).stderr
    assert run(SYSTEM_LOADER_COUNTS, environment).stdout in ("0\n", "")
    assert environment["CUDA_VISIBLE_DEVICES"] == ""
    assert environment["TVM_TEST_TARGETS"] == "llvm"
    assert environment["PATH"] == os.environ["PATH"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"backend": "hip"}, "has no way")],
)
def test_a_target_that_cannot_keep_its_promise_is_refused(found, change, cause):
    target, record = found("llvm")
    with pytest.raises(ToolchainError, match=cause):
        environment_for(replace(target, **change), record)


@pytest.mark.parametrize(
    ("visible", "shown"), [(None, "1"), ("3, 2", "2"), ("GPU-aa,GPU-bb", "GPU-bb")]
)
def test_a_gpu_is_counted_among_the_visible_ones(visible, shown):
    assert variables_for(1, visible)["CUDA_VISIBLE_DEVICES"] == shown
