"""Folders written from real traces, moved, and run where Kernelgate cannot be imported."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from kernelgate import LocalMemory, Sampler, Struct, assert_close
from kernelgate.backends import descriptors
from kernelgate.config.bundled import CONFIGS
from kernelgate.device.api import Device
from kernelgate.device.host import DeviceHost
from kernelgate.errors import BuildError, ConfigError, KernelgateError, Mismatch
from kernelgate.matrix import load_matrix
from kernelgate.repro.capture import capturing
from kernelgate.repro.folder import write_folder
from kernelgate.results.model import Case, Status

KERNELS = Path(__file__).with_name("kernels")
X = np.arange(8, dtype=np.float32)


@pytest.fixture(scope="module")
def host_of():
    hosts = {}

    def get(name):
        if name not in hosts:
            config = CONFIGS / "default.yaml"
            matrix = load_matrix(config, descriptors(), targets=[name], environ={}, cwd=KERNELS)
            hosts[name] = DeviceHost(replace(matrix.targets[0], timeout=120))
        if name in ("cuda", "opencl") and not hosts[name].discovery.device:
            pytest.skip(hosts[name].discovery.reason)
        return hosts[name]

    yield get
    for host in hosts.values():
        host.stop()


@pytest.fixture
def folder_of(host_of, tmp_path):
    def write(test, target="opencl-cpu"):
        host = host_of(target)
        with capturing() as trace, pytest.raises((AssertionError, KernelgateError)) as raised:
            test(Device(host))
        case = Case("mine/test_it.py::test_it", target, Status.FAIL, message=str(raised.value))
        write_folder(tmp_path / "out", case, host.target, trace)
        return (tmp_path / "out").rename(tmp_path / "moved away")

    return write


def run(folder, *options):
    (folder.parent / "kernelgate.py").write_text("raise ImportError('not installed')")
    done = subprocess.run(
        [sys.executable, folder / "repro.py", *options],
        cwd="/",
        env={**os.environ, "PYTHONPATH": str(folder.parent)},
        capture_output=True,
        text=True,
    )
    print(done.stdout, done.stderr)
    return done.returncode, done.stdout


def edit(folder, old, new):
    files = [f for f in (folder / "programs" / "program1").rglob("*") if f.is_file()]
    assert any(old in file.read_text() for file in files)
    for file in files:
        file.write_text(file.read_text().replace(old, new))


def scaled_twice(device):
    program = device.build(KERNELS / "faults.cl", {"T": "float"})
    x, y = device.array(X), device.empty(8, np.float32)
    program.scale(x, y, LocalMemory(32), 2.0, global_size=8, local_size=8)
    program.scale(y, x, LocalMemory(32), 0.5, global_size=8, local_size=8)
    return x.get()


@pytest.mark.parametrize("target", ["opencl-cpu", "llvm", "cuda", "opencl"])
def test_a_wrong_slice_shows_until_the_included_file_is_mended(folder_of, target):
    def test(device):
        got = scaled_twice(device).reshape(2, 4).T[::-1, 1:]
        assert_close(got, X.reshape(2, 4).T[::-1, 1:], ulp=1)

    folder = folder_of(test, target)
    code, output = run(folder)
    assert code == 1
    assert "expected: [[7.]" in output
    assert "got:      [[1858.]" in output
    edit(folder, "1234", "0")
    assert run(folder)[0] == 0


def test_a_native_cuda_source_keeps_its_includes(folder_of):
    def test(device):
        out = device.empty(8, np.float32)
        device.build(KERNELS / "native.cu").iota(out, global_size=8, shared_bytes=32)
        assert_close(out.get(), X)

    folder = folder_of(test, "cuda")
    assert "got:      [1234." in run(folder)[1]
    edit(folder, "1234", "0")
    assert run(folder)[0] == 0


def test_an_output_changed_in_place_is_compared_with_the_one_that_failed(folder_of):
    def test(device):
        got = scaled_twice(device)
        got += 1
        assert_close(got, X + 1)

    folder = folder_of(test)
    code, output = run(folder)
    assert code == 1
    assert "cannot be replayed" in output
    edit(folder, "1234", "0")
    code, output = run(folder)
    assert code == 2
    assert "only the test can tell" in output


def test_failures_that_the_test_caught_are_left_out(folder_of):
    def test(device):
        with pytest.raises(BuildError):
            device.build("kernel void broken() { nothing; }")
        got = scaled_twice(device)
        with pytest.raises(Mismatch):
            assert_close(got, X[:3])
        assert_close(got.astype(np.float64), X.astype(np.float64))

    script = (folder_of(test) / "repro.py").read_text()
    assert script.count("run.build(") == script.count("run.check(got1.astype(np.float64)") == 1
    assert script.count("run.check") == 1


@pytest.mark.parametrize(
    ("index", "said"),
    [(8, "outside buffer 'out' (float32[8]): index 8"), (1 << 44, "killed by SIGSEGV")],
)
def test_a_stray_write_or_a_crash_shows(folder_of, index, said):
    def test(device):
        program = device.build(KERNELS / "faults.cl", {"T": "float"})
        program.poke(device.zeros(8, np.float32), index, global_size=1)

    code, output = run(folder_of(test))
    assert code == 1
    assert said in output


def test_a_build_error_shows_and_a_step_can_time_out(folder_of):
    folder = folder_of(lambda device: device.build("kernel void broken() { nothing; }"))
    code, output = run(folder)
    assert code == 1
    assert "undeclared identifier 'nothing'" in output
    code, output = run(folder, "--timeout", "0.0001")
    assert code == 1
    assert "FAULT: no end after 0.0001 s" in output
    assert run(folder, "--platform", "no such one")[0] == 2


def test_views_vectors_and_an_include_option_survive_a_move(folder_of, tmp_path):
    header = tmp_path / "headers" / "step.h"
    header.parent.mkdir()
    header.write_text("#define STEP 1234")
    text = """#include "step.h"
        kernel void add(global float *x, float3 v) { x[get_global_id(0)] += v.z + STEP; }"""

    def test(device):
        x = device.zeros((2, 16), np.int8).view(np.float32)
        x.set(X)
        program = device.build(text, options=["-I", str(header.parent)])
        program.add(x, np.float32([0, 0, 1]), global_size=8)
        assert_close(x.get(), X + 1)

    folder = folder_of(test, "llvm")
    header.unlink()
    code, output = run(folder, "--keep", tmp_path / "kept")
    assert (code, "got:      [1235." in output) == (1, True)
    assert any("v.z + STEP" in each.read_text() for each in tmp_path.glob("kept/*/input.txt"))
    assert run(folder, "--clang", "no-such-clang")[0] == 2
    edit(folder, "1234", "0")
    assert run(folder)[0] == 0


def test_another_device_of_the_platform_stands_in_for_the_recorded_one(folder_of, host_of):
    folder = folder_of(lambda device: assert_close(scaled_twice(device), X))
    script, name = folder / "repro.py", host_of("opencl-cpu").discovery.device.name
    script.write_text(script.read_text().replace(name, "An absent CPU"))
    code, output = run(folder)
    assert (code, "recorded on: An absent CPU" in output, "running on: " in output) == (
        1,
        True,
        True,
    )
    assert run(folder, "--platform", "portable", "--device", "0")[0] == 1


def test_device_call_is_refused_and_nothing_is_written(folder_of, tmp_path):
    def test(device):
        assert device.call(lambda native: 1) == 2

    with pytest.raises(ConfigError, match=r"device\.call, which cannot be replayed"):
        folder_of(test)
    assert not (tmp_path / "out").exists()


def test_images_samplers_and_bfloat16_are_replayed(folder_of):
    def test(device):
        program = device.build(
            """kernel void k(image2d_t a, sampler_t s, write_only image2d_t b, global ushort *y) {
              write_imagef(b, (int2)(0), read_imagef(a, s, (float2)(1.75f, 0)));
              y[0] += 1;
            }"""
        )
        pixels = device.array(np.uint8([[[0] * 4] * 2] * 4 + [[[0] * 4, [255, 0, 0, 0]]] * 60))
        a = device.image(pixels[16:], channel_order="BGRA", channel_type="unorm")
        b = device.image(device.empty((1, 1, 4), np.float32))
        y = device.array([1], ml_dtypes.bfloat16)
        program.k(a, Sampler(normalized_coords=True, addressing="repeat"), b, y, global_size=1)
        assert_close(b.get(), [[[0, 0, 1, 0]]])
        assert_close(y.get(), [1])

    code, output = run(folder := folder_of(test))
    assert (code, "is 1.00781 (0x1.02p+0), expected 1" in output) == (1, True)
    assert "ml_dtypes" in (folder / "README.md").read_text()


def test_templates_symbols_structs_and_several_sources_are_replayed(folder_of):
    def test(device):
        kernels = Path(__file__).parents[1] / "device/kernels"
        program = device.build([kernels / "common.cuh", kernels / "top.cu"])
        x, y = device.array(X), device.empty(2, np.float32)
        program.set_symbol("gain", np.float32(2), offset=4)
        program.set_symbol("chosen", y[1:])
        program.store(0, grid=1, block=1)
        view = Struct(tag=np.int8(1), rows=[x[2:], y], out=x, at=np.int32(0))
        program.add(view, grid=1, block=1)
        program["top<float,16>"](x, None, y, grid=1, block=1)
        assert_close(y.get(), [288, 7])
        assert_close(program.get_symbol("stats::launches", np.int32), [12])

    code, output = run(folder_of(test, "llvm"))
    assert (code, "is 11 (0xb), expected 12" in output) == (1, True)
