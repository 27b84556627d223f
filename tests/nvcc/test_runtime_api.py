"""One program checks the runtime API, built by the stand-in nvcc and by NVIDIA's."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kernelgate.backends.cuda import Options
from kernelgate.config.model import Target
from kernelgate.device.host import DeviceHost
from kernelgate.nvcc.settings import Settings

SOURCE = Path(__file__).with_name("runtime_api.cu")
SCENES = [
    *("devices", "errors", "memory", "copies", "symbols", "streams", "launches", "graphs"),
    *("arrays", "textures", "blas", "blas_lt"),
    *("trap", "assertion"),
]
MISUSES = {
    "double_free": "double free",
    "long_copy": "out-of-bounds write",
    "long_array_copy": "out-of-bounds write",
}
FINDINGS = {
    "null_pointer": "the pointer is null",
    "short_matrix": "matrix A spans 16 bytes",
    "unwritten_matrix": "matrix C",
    "unchecked_array_copy": "the CUDA array has 16 bytes by 3",
    "freed_array": "use after free",
}


@pytest.fixture(scope="module", params=["llvm", "gpu"])
def where(request):
    return request.param


@pytest.fixture(scope="module")
def play(where, tmp_path_factory):
    environment = dict(os.environ)
    if where == "gpu":
        host = DeviceHost(Target("cuda", "cuda", Options()))
        found = host.discovery
        host.stop()
        if found.reason or not shutil.which("nvcc"):
            pytest.skip(f"needs nvcc and an sm_90 GPU: {found.reason}")
        nvcc = ["nvcc"]
    else:
        environment |= Settings(arch="sm_90").to_environment()
        nvcc = [sys.executable, "-m", "kernelgate", "nvcc", "-DWITH_FINDINGS"]
    program = tmp_path_factory.mktemp(where) / "runtime_api"
    flags = ["-arch=sm_90", "-w", "-DWITH_CUBLAS", "-lcublas", "-lcublasLt"]
    subprocess.run([*nvcc, SOURCE, *flags, "-o", program], env=environment, check=True)
    return lambda scene: subprocess.run(
        [program, scene], env=environment, capture_output=True, text=True, timeout=60
    )


@pytest.mark.parametrize("scene", SCENES)
def test_calls_give_cudas_results_and_error_codes(play, scene):
    result = play(scene)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.startswith(f"{scene}: ")


@pytest.mark.parametrize("scene", MISUSES)
def test_a_misuse_of_memory_gives_cudas_error_and_is_still_a_finding(play, where, scene):
    result = play(scene)
    assert result.stdout.endswith(" checks, 0 failed\n"), result.stdout
    assert result.returncode == (where == "llvm")
    assert (MISUSES[scene] in result.stderr) == (where == "llvm")


@pytest.mark.parametrize("where", ["llvm"], indirect=True)
@pytest.mark.parametrize("scene", FINDINGS)
def test_a_fault_is_a_finding_with_its_line(play, scene):
    result = play(scene)
    assert result.returncode != 0
    assert FINDINGS[scene] in result.stderr
    assert "runtime_api.cu:" in result.stderr
