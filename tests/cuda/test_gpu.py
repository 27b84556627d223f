"""The cuda backend on a real GPU."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kernelgate.backends.cuda import Options
from kernelgate.backends.protocol import LocalMemory
from kernelgate.config.facts import COMMON_FACTS
from kernelgate.config.model import Target
from kernelgate.device.api import Device, open_device
from kernelgate.device.host import DeviceHost
from kernelgate.errors import ArgumentError, DeviceLost, DeviceTimeout, LaunchError, MemoryDamage

KERNELS = Path(__file__).with_name("kernels")
TARGET = Target("cuda", "cuda", Options())
PAIR = np.dtype([("tag", "i1"), ("value", "f8")], align=True)


def discover(target):
    host = DeviceHost(target)
    found = host.discovery
    host.stop()
    return found


@pytest.fixture(scope="module")
def gpu():
    found = discover(TARGET)
    if found.reason.startswith(("no NVIDIA driver", "no CUDA device:", "PyCUDA is not installed")):
        pytest.skip(f"needs a CUDA GPU: {found.reason}")
    with open_device(TARGET) as device:
        yield device


@pytest.fixture
def native(gpu):
    return gpu.build(KERNELS / "native.cu")


@pytest.fixture
def portable(gpu):
    return gpu.build(KERNELS / "portable.cl")


def process_id(device):
    def ask(native):
        import os

        return os.getpid()

    return device.call(ask)


def assert_works(device):
    out = device.empty(1, np.int32)
    device.build(KERNELS / "faults.cu").store(out, 0, global_size=1)
    assert out.get() == 7


def test_it_reports_every_fact(gpu):
    assert set(gpu.facts) == {*COMMON_FACTS, "compute", "cuda", "nvrtc"}
    assert gpu.facts["max_group_size"] == 1024


def test_a_device_is_chosen_by_name_and_a_wrong_index_lists_it(gpu):
    assert discover(replace(TARGET, options=Options(gpu.name.lower()))).device.name == gpu.name
    assert f"0: {gpu.name}" in discover(replace(TARGET, options=Options(99))).reason


def test_a_real_driver_with_its_gpus_hidden_has_no_device(gpu):
    found = discover(replace(TARGET, env={"CUDA_VISIBLE_DEVICES": ""}))
    assert found.reason.startswith("no CUDA device")


@pytest.mark.parametrize("size", [0, 1, 5_000_001])
def test_copies_return_what_was_sent(gpu, size):
    values = np.arange(size, dtype=np.int32)
    assert np.array_equal(gpu.array(values).get(), values)


@pytest.mark.parametrize("local_size", [None, 64])
def test_sizes_count_threads(gpu, native, local_size):
    x = np.arange(1000, dtype=np.float32)
    y = gpu.empty(1000, np.float32)
    native.scale(gpu.array(x), y, 2.0, 1000, global_size=1024, local_size=local_size)
    assert np.array_equal(y.get(), 2 * x)


@pytest.mark.parametrize(
    ("name", "value"),
    [("first::mark", 1), ("second::mark", 2), ("only_here", 3), ("hidden", 4), ("fill<int,5>", 5)],
)
def test_mangled_kernels_launch_by_name(gpu, native, name, value):
    out = gpu.empty(1, np.int32)
    native[name](out, global_size=1)
    assert out.get() == value


def test_values_of_every_alignment_reach_a_cuda_kernel(gpu, native):
    out = gpu.empty(7, np.float64)
    pair, wide = np.array((0, 2.5), PAIR), np.arange(16, dtype=np.float32)
    native.echo(out, -1, pair, 0.5, np.float32([1, 2, 3]), True, wide, 2**40, global_size=1)
    assert list(out.get()) == [-1, 2.5, 0.5, 3, 1, 15, 2**40]


def test_wrong_arguments_name_the_kernel(gpu, native):
    x = gpu.zeros(1, np.float32)
    with pytest.raises(ArgumentError, match=r"'scale' takes 4 arguments \(x, y, factor, n\)"):
        native.scale(x, x, global_size=1)
    with pytest.raises(ArgumentError, match="'scale': argument 'factor' must be of type float"):
        native.scale(x, x, np.float64(1), 1, global_size=1)


@pytest.mark.parametrize("count", [100, 16_000])  # A kernel must opt in to more than 48 KiB.
def test_shared_bytes_is_dynamic_shared_memory(gpu, native, count):
    data = gpu.array(np.arange(count), np.int32)
    native.reverse(data, count, global_size=256, local_size=256, shared_bytes=4 * count)
    assert np.array_equal(data.get(), np.arange(count)[::-1])


def test_printf_reaches_the_case(native, capsys):
    native.greet(global_size=2)
    assert "hello from thread 1" in capsys.readouterr().out


@pytest.mark.parametrize("extent", [(1009,), (6, 35), (4, 5, 128), (1, 200_000), (1, 1, 131_072)])
def test_a_range_with_no_local_size_runs_each_item(gpu, portable, extent):
    out = gpu.empty(np.prod(extent), np.uint32)
    portable.number(out, global_size=extent)
    assert np.array_equal(out.get(), 4 * np.arange(out.size) + len(extent))


def test_work_dim_follows_each_launch_without_the_optimiser(gpu):
    program = gpu.build(KERNELS / "portable.cl", options="-cl-opt-disable")
    out = gpu.empty(1, np.uint32)
    for work_dim in (3, 1, 1, 2):
        program.number(out, global_size=(1,) * work_dim)
        assert out.get() == work_dim


def test_local_arguments_and_variables_do_not_overlap(gpu, portable):
    out = gpu.empty(64, np.int32)
    portable.three_locals(out, LocalMemory(3), LocalMemory(1024), global_size=64, local_size=64)
    assert np.array_equal(out.get(), 1 + 1010 * np.arange(64)[::-1])


def test_values_of_every_alignment_reach_a_portable_kernel(gpu, portable):
    out = gpu.empty(5, np.int64)
    pair = np.array((0, 2**40), np.dtype([("tag", "i1"), ("value", "i8")], align=True))
    portable.echo(out, -1, np.arange(16), pair, np.int32([1, 2, 3]), 9, global_size=1)
    assert list(out.get()) == [-1, 15, 2**40, 3, 9]


def test_a_required_group_size_is_the_default(gpu, portable):
    out = gpu.empty(2, np.uint32)
    portable.fixed_group(out, global_size=(16, 4))
    assert list(out.get()) == [8, 2]


@pytest.mark.parametrize(
    ("geometry", "message"),
    [
        ({"global_size": (1, 65_536), "local_size": (1, 1)}, "65,536 groups in dimension 1"),
        ({"global_size": (1, 1, 65_537)}, "65,537 groups in dimension 2"),
        ({"global_size": (1, 1, 128), "local_size": (1, 1, 128)}, "over the limit of 64"),
        ({"global_size": 2048, "local_size": 2048}, "over the limit of 1024"),
        ({"global_size": 1, "shared_bytes": 2**32}, "bytes of local memory"),
    ],
)
def test_a_launch_beyond_a_limit_names_it_and_costs_no_process(gpu, native, geometry, message):
    before = process_id(gpu)
    with pytest.raises(LaunchError, match=message):
        native.greet(**geometry)
    assert process_id(gpu) == before


def test_running_out_of_memory_costs_no_process(gpu):
    before = process_id(gpu)
    with pytest.raises(LaunchError, match="out of memory"):
        gpu.empty(2 * gpu.facts["max_allocation"], np.uint8)
    assert process_id(gpu) == before


def test_a_write_one_past_the_end_names_the_buffer(gpu):
    with pytest.raises(MemoryDamage, match=r"buffer 'out'.*index 10, past the end"):
        gpu.build(KERNELS / "faults.cu").store(gpu.zeros(10, np.int32), 10, global_size=1)
    assert_works(gpu)


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [("store_at", "an illegal memory access"), ("insist", "device-side assert")],
)
def test_a_sticky_error_costs_one_process(gpu, kernel, cause):
    before = process_id(gpu)
    with pytest.raises(DeviceLost, match=f"kernel '{kernel}': {cause}"):
        gpu.build(KERNELS / "faults.cu")[kernel](16, global_size=1)
    after = process_id(gpu)
    assert_works(gpu)
    assert before != after == process_id(gpu)


def test_an_illegal_address_in_a_called_function_costs_one_process(gpu):
    def launch(native, program):
        program.function("store_at")(np.uint64(16), block=(1, 1, 1), grid=(1, 1))
        native.context.synchronize()

    with pytest.raises(DeviceLost, match="illegal memory access"):
        gpu.call(launch, gpu.build(KERNELS / "faults.cu"))
    assert_works(gpu)


def test_a_slow_kernel_times_out_and_the_next_one_runs(gpu):
    gpu.build(KERNELS / "faults.cu")  # Into the cache: the time-out holds for builds too.
    with open_device(replace(TARGET, timeout=3)) as hasty:
        with pytest.raises(DeviceTimeout, match="running kernel 'spin'"):
            hasty.build(KERNELS / "faults.cu").spin(4 * 10**9, global_size=1)
        assert_works(hasty)


def test_a_called_function_has_streams_and_events(gpu, native):
    def timed(handles, program, x, y):
        cuda = handles.driver
        stream, start, end = cuda.Stream(), cuda.Event(), cuda.Event()
        cuda.memcpy_htod_async(x, np.float32([1, 2]), stream)
        start.record(stream)
        program.function("scale")(
            x, y, np.float32(3), np.int32(2), block=(2, 1, 1), grid=(1, 1), stream=stream
        )
        end.record(stream).synchronize()
        return end.time_since(start)

    y = gpu.empty(2, np.float32)
    assert gpu.call(timed, native, gpu.empty(2, np.float32), y) > 0
    assert list(y.get()) == [3, 6]


def test_a_called_function_can_load_a_cubin(gpu):
    def load(native, out):
        cubin = native.compile('extern "C" __global__ void f(int *out) { *out = 5; }').cubin
        module = native.driver.module_from_buffer(cubin)
        module.get_function("f")(out, block=(1, 1, 1), grid=(1, 1))
        native.context.synchronize()

    out = gpu.empty(1, np.int32)
    gpu.call(load, out)
    assert out.get() == 5


def test_a_called_function_can_make_a_texture(gpu, native):
    def sample(handles, program, texels, out):
        from cuda.bindings import driver as cu

        resource = cu.CUDA_RESOURCE_DESC()
        resource.resType = cu.CUresourcetype.CU_RESOURCE_TYPE_LINEAR
        resource.res.linear.devPtr = int(texels)
        resource.res.linear.format = cu.CUarray_format.CU_AD_FORMAT_FLOAT
        resource.res.linear.numChannels = 1
        resource.res.linear.sizeInBytes = 16
        status, texture = cu.cuTexObjectCreate(resource, cu.CUDA_TEXTURE_DESC(), None)
        assert not status, status
        program.function("sample")(out, np.uint64(int(texture)), block=(4, 1, 1), grid=(1, 1))
        handles.context.synchronize()
        cu.cuTexObjectDestroy(texture)

    out = gpu.empty(4, np.float32)
    gpu.call(sample, native, gpu.array([1, 2, 3, 4], np.float32), out)
    assert list(out.get()) == [1, 2, 3, 4]


def test_a_device_variable_lasts_for_one_case(gpu):
    text = "__device__ int n; __global__ void k(int *p) { *p = ++n; }"
    for _ in range(2):
        case = Device(gpu._session.host)
        p = case.empty(1, np.int32)
        for count in (1, 2):
            case.build(text, language="cuda").k(p, global_size=1)
            assert p.get()[0] == count


def test_kernels_of_a_file_with_host_code_run(gpu):
    program = gpu.build(KERNELS / "whole.cu")
    y, filled = gpu.empty(64, np.float32), gpu.empty(1, np.int32)
    program.ramp(y, 3, global_size=64, local_size=64)
    program["fill<7>"](filled, global_size=1)
    assert (y.get().tolist(), filled.get().tolist()) == (list(range(189, -1, -3)), [7])
