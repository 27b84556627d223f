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

SOURCE = Path(__file__).with_name("runtime_api.cu")
SCENES = [
    *("devices", "errors", "memory", "copies", "symbols", "streams", "launches"),
    *("graphs", "arrays", "textures", "blas", "blas_lt"),
]
# A GPU gives an error code for these faults. The stand-in reports a finding, with these words.
FAULTS = {
    "trap": "trap",
    "assertion": "value == 1",
    "null_pointer": "null pointer",
    "double_free": "freed",
    "long_copy": "cudaMemcpy",
    "long_array_copy": "cudaMemcpy2DToArray",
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
        from kernelgate.nvcc.settings import Settings

        environment |= Settings(arch="sm_90").to_environment()
        nvcc = [sys.executable, "-m", "kernelgate", "nvcc"]
    program = tmp_path_factory.mktemp(where) / "runtime_api"
    flags = ["-arch=sm_90", "-DWITH_CUBLAS", "-lcublas", "-lcublasLt"]
    subprocess.run([*nvcc, SOURCE, *flags, "-o", program], env=environment, check=True)
    return lambda scene: subprocess.run(
        [program, scene], env=environment, capture_output=True, text=True, timeout=60
    )


def assert_passed(result, scene):
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.startswith(f"{scene}: ")


@pytest.mark.parametrize("scene", SCENES)
def test_calls_give_cudas_results_and_error_codes(play, scene):
    assert_passed(play(scene), scene)


@pytest.mark.parametrize("scene", FAULTS)
def test_a_fault_is_an_error_code_on_a_gpu_and_a_finding_without_one(play, where, scene):
    result = play(scene)
    if where == "gpu":
        assert_passed(result, scene)
    else:
        assert result.returncode != 0
        assert FAULTS[scene] in result.stderr
        assert "runtime_api.cu:" in result.stderr
