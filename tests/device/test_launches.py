"""Ordinary launches of CUDA source: on llvm, on a GPU if there is one, and compile-only."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from kernelgate import ArgumentError, BuildError, MemoryDamage, Struct, assert_close
from kernelgate.backends import cuda, hip, llvm
from kernelgate.config.model import Target
from kernelgate.device.api import Device
from kernelgate.device.host import DeviceHost
from kernelgate.errors import CompileOnly, LaunchError, SanitizerFinding

KERNELS = Path(__file__).with_name("kernels")
FILES = [KERNELS / "common.cuh", KERNELS / "top.cu"]
X = np.arange(64, dtype=np.float32)
TARGETS = {
    "llvm": Target("llvm", "llvm", llvm.Options()),
    "gpu": Target("cuda", "cuda", cuda.Options()),
    "sm_90": Target("sm_90", "cuda", cuda.Options(arch=("sm_90",)), compile_only=True),
    "gfx90a": Target("gfx90a", "hip", hip.Options(arch=("gfx90a",)), compile_only=True),
}


@pytest.fixture(scope="module")
def new_case():
    hosts = {name: DeviceHost(target) for name, target in TARGETS.items()}

    def begin(name):
        if name != "llvm" and not hosts[name].discovery.device:
            pytest.skip(hosts[name].discovery.reason)
        return Device(hosts[name])

    yield begin
    for host in hosts.values():
        host.stop()


@pytest.fixture(params=["llvm", "gpu"])
def target(request):
    return request.param


@pytest.fixture
def device(new_case, target):
    return new_case(target)


def test_variables_hold_for_later_instantiations_and_only_for_one_case(new_case, target):
    device = new_case(target)
    program, x, y = device.build(FILES), device.array(X), device.empty(60, np.float32)
    program.set_symbol("gain", np.float32([0, 2]))
    program.set_symbol("bias", np.float32(1))
    early = program["top<float,2>"]
    early(x[4:], None, y, grid=2, block=30)
    assert_close(y.get(), 4 * X[4:] + 1)
    program["top<float,16>"](x[4:], x, y, grid=1, block=60)
    assert_close(y.get(), 32 * X[4:] + 1 + X[:60])
    program.set_symbol("gain", np.float32(3), offset=4)
    early(x, None, y, grid=1, block=60)
    assert_close(y.get(), 6 * X[:60] + 1)
    assert_close(program.get_symbol("stats::launches", np.int32), [13])
    assert_close(new_case(target).build(FILES).get_symbol("stats::launches", np.int32), [10])


def test_any_spelling_names_its_instantiation(device):
    program, x, y = device.build(FILES), device.array(X), device.empty(1, np.float32)
    program.set_symbol("gain", np.float32([0, 1]))
    program[" ::top< real, 1 + 1 > "](x[3:], None, y, grid=1, block=1)
    assert_close(y.get(), [6])
    # These two differ only in which earlier part of their symbols they refer to.
    for name, code in [("last<A, B, B>", 2), ("last<A, B, A>", 1)]:
        program[name](y.view(np.int32), grid=1, block=1)
        assert_close(y.view(np.int32).get(), [code])


@pytest.mark.parametrize("target", ["gpu"])
def test_a_file_with_host_code_is_instantiated_too(device):
    host_code = "#include <stdio.h>\nint main() { choose<<<1, 1>>>(); puts(__FILE__); }"
    program, y = device.build([*FILES, host_code]), device.empty(1, np.float32)
    program.set_symbol("gain", np.float32([0, 2]))
    program.set_symbol("bias", np.float32(1))
    program["top<real, 5>"](device.array(X)[3:], None, y, grid=1, block=1)
    assert_close(y.get(), [31])


def test_pointers_into_variables_follow_them_into_an_instantiation(device):
    program, y = device.build(FILES), device.empty(2, np.float32)
    program.choose(grid=1, block=1)
    kernel = program["read_pointers<Sign::minus>"]
    program.set_symbol("table", np.float32([0, 9]))
    kernel(y, grid=1, block=1)
    assert_close(y.get(), [-5, 9])


@pytest.mark.parametrize("target", ["llvm", "sm_90", "gfx90a"])
def test_a_bad_name_gives_the_compilers_reason(device):
    program = device.build(FILES)
    with pytest.raises(ArgumentError, match=r"(?s)no kernel 'top<flaot,2>'.*error.*flaot"):
        program["top<flaot,2>"]
    with pytest.raises(BuildError, match="only empty types"):
        program["last<A,B,int>"]
    with pytest.raises(ArgumentError, match=r"no variable 'gian'.*gain"):
        program.set_symbol("gian", np.float32(0))


@pytest.mark.parametrize("target", ["sm_90", "gfx90a"])
def test_a_compile_only_case_gets_as_far_as_its_launch(device):
    program, x = device.build(FILES), device.zeros(4, np.float64)
    program.set_symbol("gain", np.float32([0, 2]))
    with pytest.raises(ArgumentError, match="has 8 bytes"):
        program.set_symbol("gain", np.float64([0, 2]))
    kernel = program["top<double, 16>"]
    with pytest.raises(ArgumentError, match="device array of double"):
        kernel(x.view(np.float32), None, x, grid=1, block=2)
    with pytest.raises(CompileOnly):
        kernel(x[2:], None, x, grid=1, block=2)


@pytest.mark.parametrize(
    ("value", "offset", "message"),
    [
        (np.float32([1]), None, "has 8 bytes, and the value has 4; pass offset=0"),
        (np.float32([1, 2, 3]), None, "the value has 12"),
        (np.float32([1, 2]), 4, "from byte 4"),
        ([0], None, "needs a C type"),
    ],
)
def test_a_value_must_fit_its_variable(device, value, offset, message):
    with pytest.raises(ArgumentError, match=message):
        device.build(FILES).set_symbol("gain", value, offset=offset)


def test_grid_counts_blocks(device):
    shape, y = device.build(FILES).shape, device.empty(4, np.int32)
    shape(y, grid=(3, 2), block=(4, 1, 5))
    assert_close(y.get(), [3, 2, 4, 5])
    for sizes in ({"grid": 1}, {"grid": 1, "block": 1, "global_size": 1}, {"grid": 1, "block": 0}):
        with pytest.raises(ArgumentError, match="block"):
            shape(y, **sizes)


def view(x, y, tag=1, at=1):
    return Struct(tag=np.int8(tag), rows=[x[2:], x[60:]], out=y, at=np.int32(at))


def test_a_struct_holds_pointers(device):
    add, x, y = device.build(FILES).add, device.array(X), device.zeros(3, np.float32)
    add(view(x, y), grid=1, block=1)
    layout = np.dtype([("tag", "i1"), ("rows", "u8", 2), ("out", "u8"), ("at", "i4")], align=True)
    add(Struct(layout, at=2, out=y, rows=(x, x), tag=5), grid=1, block=1)
    assert_close(y.get(), [0, 63, 5])
    with pytest.raises(ArgumentError, match=r"of 40 bytes.*not a Struct\(out\) of 8 bytes"):
        add(Struct(out=y), grid=1, block=1)
    with pytest.raises(ArgumentError, match="'at' needs a C type"):
        Struct(at=1)


def test_a_write_outside_a_structs_buffer_names_the_field(device):
    argument = view(device.array(X), device.zeros(3, np.float32), at=3)
    with pytest.raises(MemoryDamage, match=r"buffer 'v\.out'"):
        device.build(FILES).add(argument, grid=1, block=1)


def test_a_variable_can_point_to_an_array(device):
    program, y = device.build(FILES), device.zeros(2, np.float32)
    program.set_symbol("chosen", y)
    program.store(1, grid=1, block=1)
    assert_close(y.get(), [0, 7])
    with pytest.raises(MemoryDamage):
        program.store(2, grid=1, block=1)


def test_each_source_keeps_its_name_and_lines(new_case):
    device = new_case("llvm")
    add = device.build(FILES).add
    assert {str(each) for each in FILES} <= set(device._session.evidence.files)
    with pytest.raises(SanitizerFinding, match=r"(?s)common.cuh:6, on buffer 'v.rows.*top.cu:51"):
        add(view(device.array(X), device.zeros(3, np.float32), tag=4), grid=1, block=1)


def test_opencl_takes_several_sources_and_no_struct_of_pointers(device_on, tmp_path):
    device = device_on("opencl-cpu")
    (header := tmp_path / "pair.h").write_text("typedef struct { long p; } pair;\n")
    kernel = "kernel void k(pair s, global long *y) { y[0] = TWICE(s.p); }"
    program = device.build([header, "#define TWICE(x) (2 * (x))", kernel], language="opencl")
    program.k(Struct(p=np.int64(4)), y := device.empty(1, np.int64), global_size=1)
    assert_close(y.get(), [8])
    with pytest.raises(ArgumentError, match="in OpenCL a struct cannot"):
        program.k(Struct(p=y), y, global_size=1)
    with pytest.raises(ArgumentError, match="host cannot reach"):
        program.set_symbol("y", np.int32(0))
    header.write_text("\nnonsense;\n")
    with pytest.raises(BuildError, match=r"pair\.h:2"):
        device.build([header, kernel], language="opencl")


def test_bfloat16_is_no_other_float(device):
    x = device.zeros(4, ml_dtypes.bfloat16)
    with pytest.raises(ArgumentError, match="not a device array of bfloat16"):
        device.build(FILES)["top<float,2>"](x, None, x, grid=1, block=1)


PLAIN = """
namespace fast { __global__ void put(int *y, int i) { y[i] = 2; } }
__global__ void put(int *y, int i) { y[i] = 1; }"""


def test_a_bare_name_is_the_kernel_outside_any_namespace(device):
    program, y = device.build(PLAIN, language="cuda"), device.zeros(2, np.int32)
    program.put(y, 0, grid=1, block=1)
    program["fast::put"](y, 1, grid=1, block=1)
    assert_close(y.get(), [1, 2])


@pytest.mark.parametrize("index", [0, 3])
def test_a_null_pointer_is_not_blamed_on_another_buffer(new_case, index):
    device = new_case("llvm")
    program, y = device.build(PLAIN, language="cuda"), device.zeros(2, np.int32)
    program.put(y, 0, grid=1, block=1)
    with pytest.raises(MemoryDamage, match=f"the pointer is null: the address is {4 * index:#x}"):
        program.put(None, index, grid=1, block=1)


def test_opencl_takes_none_and_aligned_slices(device_on):
    device = device_on("opencl-cpu")
    add = device.build(
        """kernel void add(global float *maybe, global float *x, global float *y) {
            y[get_global_id(0)] = x[get_global_id(0)] + (maybe ? *maybe : 100);
        }"""
    ).add
    x, y = device.array(X), device.zeros(64, np.float32)
    add(None, x[32:40], y[32:40], global_size=8)
    assert_close(y.get(), np.where((X >= 32) & (X < 40), X + 100, 0))
    with pytest.raises(LaunchError, match="a slice starts at byte 4"):
        add(None, x[1:9], y, global_size=8)


def test_cuda_has_group_functions_unless_the_program_has_its_own(new_case):
    program = new_case("sm_90").build(
        """int work_group_any(int x) { return x; }
        kernel void k(global atomic_int *y) {
            atomic_fetch_add(y, work_group_any(sub_group_reduce_add(work_group_all(1))));
        }"""
    )
    assert program.k.name == "k"
