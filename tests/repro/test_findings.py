"""A folder for a sanitizer's finding never says that there is no fault."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kernelgate.backends import descriptors
from kernelgate.device.api import Device
from kernelgate.device.host import DeviceHost
from kernelgate.errors import BuildError, SanitizerFinding
from kernelgate.matrix import load_matrix
from kernelgate.repro.capture import capturing
from kernelgate.repro.folder import write_folder
from kernelgate.results.model import Case, Status

FAULTS = Path(__file__).parents[1] / "opencl/kernels/hidden_faults.cl"


@pytest.fixture
def host(request, tmp_path):
    config = tmp_path / "kernelgate.yaml"
    config.write_text(f"targets: [{request.param}]")
    host = DeviceHost(*load_matrix(config, descriptors(), environ={}, cwd=tmp_path).targets)
    try:
        if not host.discovery.device:
            pytest.skip(host.discovery.reason)
        yield host
    finally:
        host.stop()


def write_and_run(folder, target, trace, message, *options):
    write_folder(folder, Case("it", target.name, Status.FAIL, message=message), target, trace)
    command = [sys.executable, folder / "repro.py", *options]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("host", ["{backend: opencl-cpu, sanitize: true}"], indirect=True)
@pytest.mark.parametrize("kernel", ["local_race", "unwritten", "past_the_end"])
def test_oclgrind_finds_it_again_and_not_in_the_sound_launch_before(host, kernel, tmp_path):
    with capturing() as trace:
        device = Device(host)

        def launch(name):
            buffers = device.zeros(64, np.int32), *(device.empty(64, np.int32) for _ in range(2))
            device.build(FAULTS)[name](*buffers, 0, global_size=64, local_size=64)

        launch("sound")
        with pytest.raises(SanitizerFinding) as caught:
            launch(kernel)
    ran = write_and_run(tmp_path / "out", host.target, trace, str(caught.value))
    assert ran.returncode == 1
    assert f"FAULT: {str(caught.value).splitlines()[0]}" in ran.stdout


@pytest.mark.parametrize(
    "host", ["{backend: cuda, sanitize: true, tools: [memcheck]}"], indirect=True
)
def test_compute_sanitizer_finds_it_again(host, tmp_path):
    with capturing() as trace:
        device = Device(host)
        program = device.build("__global__ void k(int *a) { a[0] = a[8]; }", language="cuda")
        with pytest.raises(SanitizerFinding) as caught:
            program.k(device.zeros(8, np.int32), global_size=1)
    ran = write_and_run(tmp_path / "out", host.target, trace, str(caught.value))
    assert ran.returncode == 1
    assert f"FAULT: {str(caught.value).splitlines()[0]}" in ran.stdout


@pytest.mark.parametrize(
    "host", ["{backend: cuda, compile_only: true, arch: sm_90}"], indirect=True
)
def test_the_script_can_keep_the_text_that_nvrtc_refused(host, tmp_path):
    with capturing() as trace, pytest.raises(BuildError) as caught:
        Device(host).build("kernel void k() { nothing; }")
    kept = tmp_path / "kept"
    ran = write_and_run(tmp_path / "out", host.target, trace, str(caught.value), "--keep", kept)
    assert ran.returncode == 1
    (folder,) = kept.glob("*-nvrtc")
    assert "nothing" in (folder / "input.txt").read_text()
    assert "sm_90" in (folder / "command.txt").read_text()
