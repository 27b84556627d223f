"""Building and running on both real PoCLs."""

import numpy as np
import pytest

from kernelgate.backends.protocol import LocalMemory
from kernelgate.device.api import open_device
from kernelgate.errors import ArgumentError, BuildError, DeviceCrash, LaunchError, MemoryDamage
from opencl.targets import POCLS, target

STORE = "kernel void store(global int *out) { *out = VALUE; }"
KERNELS = """\
typedef float real;
kernel void scale(global real *x, real factor) { x[get_global_id(0)] *= factor; }
kernel void reverse(global int *x, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = tile[get_local_size(0) - 1 - i];
}
kernel void poke(global int *x, long index) { x[index] = 1; }
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fixed() {}
"""
AWKWARD_FOLDER = """it's a "folder" -DVALUE=0 \\ é"""


@pytest.fixture(scope="module", params=POCLS.values(), ids=POCLS)
def driver(request):
    return request.param


@pytest.fixture(scope="module")
def pocl(driver):
    with open_device(target("opencl-cpu", driver=driver)) as device:
        yield device


@pytest.fixture(scope="module")
def program(pocl):
    return pocl.build(KERNELS)


def stored(device, source=STORE, defines=None, **keys):
    out = device.empty(1, np.int32)
    device.build(source, defines, **keys).store(out, global_size=1)
    return out.get()[0]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_the_gates_follow_what_pocl_has(pocl):
    assert (pocl.facts["type"], str(pocl.facts["opencl"])) == ("cpu", "3.0")
    gates = ["fp16", "fp64", "int32_atomics", "int64_atomics", "images", "subgroups", "bf16"]
    assert list(filter(pocl.is_open, gates)) == ["fp64", "int32_atomics", "int64_atomics", "images"]


def test_the_newer_of_two_pocls_is_the_default():
    with open_device(target("opencl-cpu", platform="pocl")) as device:
        assert device.call(lambda native: native.device.driver_version).startswith("3.1")


def test_buffers_values_and_local_memory_reach_a_kernel(pocl, program):
    x = pocl.array([1, 2, 3], np.float32)
    program.scale(x, np.float32(0.5), global_size=3)
    assert x.get().tolist() == [0.5, 1, 1.5]
    y = pocl.array([1, 2, 3, 4], np.int32)
    program.reverse(y, LocalMemory(16), global_size=4, local_size=4)
    assert y.get().tolist() == [4, 3, 2, 1]


def test_an_empty_array_can_be_passed(pocl, program):
    empty = pocl.empty(0, np.float32)
    program.scale(empty, np.float32(2), global_size=0)
    assert empty.get().shape == (0,)


def test_an_argument_is_checked_through_its_typedef(pocl, program):
    with pytest.raises(ArgumentError, match=r"'scale'.*'factor' must be of type float"):
        program.scale(pocl.zeros(1, np.float32), np.int32(2), global_size=1)


def test_a_launch_over_a_limit_is_refused_and_the_device_lives_on(pocl, program):
    x = pocl.array([5], np.int32)
    too_many = 2 * pocl.facts["max_group_size"]
    with pytest.raises(LaunchError, match=f"work-group of {too_many} items"):
        program.reverse(x, LocalMemory(4), global_size=too_many, local_size=too_many)
    with pytest.raises(LaunchError, match="bytes of local memory"):
        program.reverse(x, LocalMemory(pocl.facts["local_memory"] + 1), global_size=1)
    with pytest.raises(LaunchError, match=r"requires work-groups of \(4, 1, 1\)"):
        program.fixed(global_size=8, local_size=8)
    with pytest.raises(LaunchError, match="over the device's limit"):
        pocl.empty(pocl.facts["max_allocation"] + 1, np.uint8)
    assert x.get() == [5]


def test_stray_writes_are_caught_and_the_next_launch_is_right(pocl, program):
    with pytest.raises(MemoryDamage, match=r"buffer 'x'.*index 3, past the end"):
        program.poke(pocl.zeros(3, np.int32), 3, global_size=1)
    with pytest.raises(DeviceCrash, match="SIGSEGV"):
        program.poke(pocl.zeros(3, np.int32), 1 << 58, global_size=1)
    x = pocl.zeros(3, np.int32)
    program.poke(x, 2, global_size=1)
    assert x.get().tolist() == [0, 0, 1]


def test_a_called_function_gets_pyopencl_objects(pocl, program):
    def double(native, program, x):
        program.scale(native.queue, (2,), None, x, np.float32(2)).wait()

    x = pocl.array([1, 2], np.float32)
    pocl.call(double, program, x)
    assert x.get().tolist() == [2, 4]


def test_a_cast_that_drops_the_address_space_is_refused_at_the_users_line(pocl, tmp_path):
    text = "kernel void count(global int *total) {\n\n    atomic_add((int *)total, STEP);\n}\n"
    with pytest.raises(BuildError, match=r"my count\.cl:3:16: .*changes address space"):
        pocl.build(write(tmp_path / "my count.cl", text), {"STEP": 1, "UNUSED": 2})


@pytest.mark.parametrize("place", [0, 1], ids=["first-folder", "later-folder"])
def test_an_error_in_a_header_names_its_real_path(pocl, tmp_path, place):
    header = write(tmp_path / AWKWARD_FOLDER / "bad.h", f"\nconstant int x = no{place};\n")
    with pytest.raises(BuildError) as caught:
        pocl.build('#include "bad.h"', include_dirs=[*[tmp_path] * place, header.parent])
    assert f" {header}:2:18: " in str(caught.value)


def test_an_unknown_option_is_named(pocl):
    with pytest.raises(BuildError, match="refused the options '-cl-bogus'"):
        pocl.build(KERNELS, options="-cl-bogus")


def test_a_nul_does_not_hide_the_rest_of_a_source(pocl):
    with pytest.raises(BuildError, match="the rest"):
        pocl.build("kernel void k() {}\0\n#error the rest")


def test_cuda_source_is_refused(pocl):
    with pytest.raises(ArgumentError, match="CUDA source"):
        pocl.build("__global__ void k() {}", language="cuda")


def test_macros_keep_their_spaces_and_quotes_as_defines_and_as_options(pocl):
    defines = {"TEXT": r'''"a  'b' \"c\""''', "VALUE": "sizeof(TEXT) + TWICE(QUOTE) * ONE"}
    options = ["-DQUOTE='\"' + 0", "-D", "TWICE(x)=(2 * (x))", "-DONE=5", "-UONE", "-DONE"]
    assert stored(pocl, STORE, defines, options=options) == 11 + 2 * ord('"')


def test_include_folders_may_hold_spaces_and_quotes(pocl, tmp_path):
    root = tmp_path / AWKWARD_FOLDER
    kernel = write(root / "k.cl", f'#include "a.h"\n#include <b.h>\n#include "c.h"\n{STORE}')
    write(root / "a.h", "#define VALUE (100 + B + C)")
    b = write(root / "by key" / "b.h", "#define B 20")
    c = write(root / "by option" / "c.h", "#define C 3")
    assert stored(pocl, kernel, include_dirs=[b.parent], options=["-I", str(c.parent)]) == 123


def test_a_changed_header_is_seen_by_the_same_process_and_by_the_next(pocl, driver, tmp_path):
    kernel = write(tmp_path / "k.cl", f'#include "outer.h"\n{STORE}')
    write(tmp_path / "outer.h", '#include "inner.h"')
    for value in (1, 2):
        write(tmp_path / "inner.h", f"#define VALUE {value}")
        assert stored(pocl, kernel) == value
    write(tmp_path / "inner.h", "#define VALUE 3")
    with open_device(target("opencl-cpu", driver=driver)) as fresh:
        assert stored(fresh, kernel) == 3


def test_the_working_folder_keeps_its_relative_paths_and_replaces_no_header(
    driver, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    kernel = write(tmp_path / "kernels" / "k.cl", f'#include "a.h"\n#include "b.h"\n{STORE}')
    write(tmp_path / "kernels" / "a.h", "#define VALUE (10 + B)")
    write(tmp_path / "a.h", "#define VALUE 0")
    write(tmp_path / "include" / "b.h", "#define B 2")
    relative = target("opencl-cpu", driver=driver, env={"POCL_CACHE_DIR": "cache"})
    with open_device(relative) as device:
        assert stored(device, kernel, options="-Iinclude") == 12
    assert sorted(each.name for each in kernel.parent.iterdir()) == ["a.h", "k.cl"]


def test_a_kernel_runs_with_no_writable_home(tmp_path):
    unwritable = write(tmp_path / "a-file", "") / "cache"
    env = {"XDG_CACHE_HOME": str(unwritable), "TMPDIR": str(tmp_path)}
    with open_device(target("opencl-cpu", env=env)) as device:
        assert stored(device, defines={"VALUE": 4}) == 4


def test_bytes_that_are_not_utf_8_reach_the_compiler_unchanged(pocl):
    data = b'kernel void k(global int *out) { *out = sizeof("\xc3\xa9"); } // caf\xe9'
    out = pocl.empty(1, np.int32)
    pocl.build(data.decode(errors="surrogateescape")).k(out, global_size=1)
    assert out.get().tolist() == [3]
