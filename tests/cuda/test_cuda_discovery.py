import subprocess
from pathlib import Path

import pytest

from kernelgate.backends.cuda import Options, apply_environment
from kernelgate.backends.cuda.discover import choose
from kernelgate.backends.protocol import DeviceInfo
from kernelgate.config.conditions import Comparison
from kernelgate.config.facts import Facts, Version
from kernelgate.config.model import Target
from kernelgate.device.host import DeviceHost
from kernelgate.toolchain.compiler import find_preprocessor, find_zig


@pytest.fixture(scope="module")
def fake_driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    compiler = [zig, "cc"] if (zig := find_zig()) else find_preprocessor()
    source = Path(__file__).with_name("fake_libcuda.c")
    flags = ["-O1", "-shared", "-fPIC", "-nostdlib", "-fno-stack-protector"]
    subprocess.run([*compiler, *flags, source, "-o", folder / "libcuda.so.1"], check=True)
    return folder


def discover(libraries, status=0, **env):
    env |= {"LD_LIBRARY_PATH": str(libraries), "FAKE_CUDA_STATUS": str(status)}
    found = DeviceHost(Target("cuda", "cuda", env=env)).discovery
    assert found.device is None
    return found


def test_a_library_that_does_not_load_is_no_driver(tmp_path):
    (tmp_path / "libcuda.so.1").write_bytes(b"")  # This hides a real driver too.
    found = discover(tmp_path)
    assert found.reason.startswith("no NVIDIA driver")
    assert "install NVIDIA's driver" in found.remedy


@pytest.mark.parametrize(
    ("status", "reason", "remedy"),
    [
        (34, "no NVIDIA driver: libcuda.so.1 is the CUDA toolkit's stub", "LD_LIBRARY_PATH"),
        (100, "no CUDA device", "nvidia-smi -L"),
        (803, "does not start: system has unsupported display driver", "reboot"),
    ],
)
def test_each_fault_of_the_driver_has_its_own_message(fake_driver, status, reason, remedy):
    found = discover(fake_driver, status)
    assert reason in found.reason
    assert remedy in found.remedy


def test_no_device_names_the_variable_that_hides_them(fake_driver):
    found = discover(fake_driver, 100, CUDA_VISIBLE_DEVICES="7")
    assert "CUDA_VISIBLE_DEVICES='7'" in found.reason


@pytest.mark.parametrize(
    ("error", "reason", "remedy"),
    [
        ("ModuleNotFoundError(name='pycuda')", "PyCUDA is not installed", "kernelgate[cuda]"),
        ("ImportError('no symbol')", "PyCUDA does not load: no symbol", "--force-reinstall"),
    ],
)
def test_pycuda_is_blamed_once_there_is_a_gpu(fake_driver, tmp_path, error, reason, remedy):
    (tmp_path / "pycuda.py").write_text(f"raise {error}")
    found = discover(fake_driver, PYTHONPATH=str(tmp_path))
    assert found.reason == reason
    assert remedy in found.remedy


def gpu(name, major):
    return DeviceInfo(name, "gpu", "NVIDIA", facts=Facts({"compute": Version(major)}))


def choose_with(requires=(), **options):
    devices = [gpu("Tesla P100", 6), gpu("NVIDIA A100", 8), gpu("NVIDIA H100", 9)]
    target = Target("cuda", "cuda", Options(**options), requires=requires)
    return choose(devices, target, [Version(8), Version(9)])


@pytest.mark.parametrize(
    ("settings", "index", "rejected"),
    [
        ({}, 1, 1),
        ({"device": 2}, 2, 0),
        ({"device": "h100"}, 2, 0),
        ({"exclude": ("a100",)}, 2, 2),
        ({"requires": (Comparison("compute", ">=", Version(9)),)}, 2, 2),
    ],
)
def test_the_first_device_that_will_do_is_taken(settings, index, rejected):
    chosen, found = choose_with(**settings)
    assert (chosen, len(found.rejected)) == (index, rejected)


@pytest.mark.parametrize("device", [3, -1, "radeon"])
def test_a_wrong_device_lists_the_valid_ones(device):
    chosen, found = choose_with(device=device)
    assert chosen is None
    assert "0: Tesla P100, 1: NVIDIA A100, 2: NVIDIA H100" in found.reason


def test_a_gpu_too_old_for_nvrtc_names_the_wheels_that_serve_it():
    chosen, found = choose_with(device=0)
    assert chosen is None
    assert "compute 6.0" in found.reason
    assert "kernelgate[nvrtc12]" in found.remedy


@pytest.mark.parametrize(
    ("named", "value", "taken"), [(None, "1", 1), (None, "H100", "H100"), (0, "1", 0)]
)
def test_cuda_device_chooses_only_where_the_target_does_not(named, value, taken):
    target = Target("cuda", "cuda", Options(device=named))
    (result,), _ = apply_environment(target, {"CUDA_DEVICE": value})
    assert result.options.device == taken
