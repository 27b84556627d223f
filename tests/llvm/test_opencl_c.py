"""OpenCL C through clang's own front end."""

import re
from pathlib import Path

import numpy as np
import pytest

from kernelgate import BuildError
from kernelgate.backends.llvm.opencl.arithmetic import signed_operations
from kernelgate.backends.llvm.opencl.mangling import demangle
from kernelgate.device.api import open_device
from kernelgate.errors import SanitizerFinding
from kernelgate.toolchain.source import Parameter, ParameterKind

PLAIN_C = Path(__file__).with_name("kernels") / "plain_c.cl"


def stored(device, body, before="", **how):
    out = device.zeros(4, np.int32)
    device.build(f"{before}\nkernel void k(global int *y) {{ {body} }}", **how).k(
        out, global_size=1
    )
    return out.get().tolist()


@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
def test_valid_c_keeps_its_meaning(device, options):
    lines = ["", *PLAIN_C.read_text().splitlines()]
    passed, n = device.zeros(len(lines), np.int32), device.array(np.arange(128, dtype=np.int32))
    device.build(PLAIN_C, options=options).checks(passed, n, global_size=1)
    results = {line: ok for line, ok in zip(lines, passed.get(), strict=True) if "  CHECK(" in line}
    assert results
    assert [line for line, ok in results.items() if ok != 1] == []


@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
def test_naming_a_lane_touches_no_other(device, options):
    v, w = device.empty((2, 4), np.float32), device.empty(4, np.int32)
    device.build(PLAIN_C, options=options).own_lanes(v, w, global_size=3, local_size=3)
    assert v.get().tolist() == [[1, 2, 3, 4], [8, 9, 17, 675]]


def test_two_writers_of_one_lane_race(device):
    with pytest.raises(SanitizerFinding, match=r"data race in kernel 'same_lane'") as caught:
        device.build(PLAIN_C).same_lane(device.zeros(4, np.float32), global_size=2, local_size=2)
    assert "called from" not in str(caught.value)


def test_a_cast_of_a_local_array_demands_its_types_alignment(device):
    device.build(PLAIN_C).cast_of_a_tile(device.zeros(4, np.float32), 4, global_size=1)
    with pytest.raises(SanitizerFinding, match=r"misaligned access.*'tile'"):
        device.build(PLAIN_C).cast_of_a_tile(device.zeros(4, np.float32), 1, global_size=1)


def test_parameters_have_their_kind_and_resolved_type(device):
    assert device.build(PLAIN_C)["parameters"].parameters == (
        Parameter("count", ParameterKind.VALUE, "uint", 4),
        Parameter("v", ParameterKind.VALUE, "float3", 16),
        Parameter("three", ParameterKind.VALUE, "Three", 12),
        Parameter("tile", ParameterKind.LOCAL, "uint"),
        Parameter("table", ParameterKind.BUFFER, "uchar4"),
        Parameter("picture", ParameterKind.OPAQUE, "image2d_t", access="read_only"),
        Parameter("volume", ParameterKind.OPAQUE, "image3d_t", access="write_only"),
        Parameter("sampler", ParameterKind.OPAQUE, "sampler_t"),
    )


def test_printf_takes_vectors(device, capsys):
    device.build(PLAIN_C).prints(global_size=1)
    vectors = f"1.0,2.5|-1,2,3|{','.join(['0xffff'] * 4)}|{2**64 - 1},0|{','.join(['-8'] * 8)}"
    assert capsys.readouterr().out == f"{vectors}|   ab|c|200|-4|0.25%\n"


@pytest.mark.parametrize("version", [2, 3])
def test_later_versions_have_generic_pointers_and_variables_that_last(device, version):
    source = """
    global int launches = 10;
    int space(int *p) {
        return (to_global(p) == p) + 2 * (to_local(p) == p) + 4 * (to_private(p) == p)
               + 10 * get_fence(p);
    }
    kernel void k(global int *y) {
        local int shared; int own;
        y[0] = space(y), y[1] = space(&shared), y[2] = space(&own) % 10, y[3] = space(&launches);
        y[4] = ++launches, y[5] = __OPENCL_C_VERSION__ + __opencl_c_generic_address_space;
    }"""
    out, program = device.zeros(6, np.int32), device.build(source, options=f"-cl-std=CL{version}.0")
    for _ in range(2):
        program.k(out, global_size=1)
    assert out.get().tolist() == [21, 12, 4, 21, 12, 100 * version + 1]


def test_a_built_in_of_a_later_version_needs_no_option(device):
    body = "atomic_fetch_add((global atomic_int *)y, ctz(8));"
    assert stored(device, body)[0] == 3
    with pytest.raises(BuildError, match="atomic_"):
        stored(device, body, options="-cl-std=CL1.2")


def test_version_1_1_has_what_its_drivers_had(device):
    body = 'register int v = own(); if (!v) printf("none"); y[0] = v;'
    before = "static int own(void) { return __OPENCL_C_VERSION__; }"
    assert stored(device, body, before, options="-cl-std=CL1.1")[0] == 110


def test_integer_dot_products_are_exact_and_saturate(device):
    source = """
    #define FORMS(row, signs, A, B, Sum) \\
        y[row] = (long4)(dot(as_##A(a), as_##B(b)), dot_4x8packed_##signs##_##Sum(a, b), \\
                         dot_acc_sat(as_##A(a), as_##B(b), as_##Sum(c)), \\
                         dot_acc_sat_4x8packed_##signs##_##Sum(a, b, as_##Sum(c)));
    kernel void k(global long4 *y, global uint4 *x) {
        const uint a = x[get_global_id(0)].x, b = x[get_global_id(0)].y, c = x[get_global_id(0)].z;
        y += 4 * get_global_id(0);
        FORMS(0, uu, uchar4, uchar4, uint) FORMS(1, us, uchar4, char4, int)
        FORMS(2, su, char4, uchar4, int) FORMS(3, ss, char4, char4, int)
    }"""
    x = np.random.default_rng(0).integers(0, 2**32, (64, 4), np.uint32)
    x[:48, 2] = [2**31 - 1, 2**31, 2**32 - 1] * 16
    y = device.empty((64, 4, 4), np.int64)
    device.build(source, options="-cl-std=CL3.0").k(y, device.array(x), global_size=64)
    for row, (a, b, c) in enumerate(["BBI", "Bbi", "bBi", "bbi"]):
        exact = (x.view(a)[:, :4].astype(int) * x.view(b)[:, 4:8]).sum(axis=1)
        added = np.clip(exact + x.view(c)[:, 2], np.iinfo(c).min, np.iinfo(c).max)
        np.testing.assert_array_equal(y.get()[:, row].T, [exact, exact, added, added])


def test_options_set_macros_and_the_type_of_constants(device):
    body = "y[0] = sizeof 1.0, y[1] = __FAST_RELAXED_MATH__, y[2] = __FINITE_MATH_ONLY__;"
    options = "-cl-single-precision-constant -cl-fast-relaxed-math"
    assert stored(device, body, options=options) == [4, 1, 1, 0]


def test_a_built_in_that_llvm_lacks_is_refused_with_its_name_and_line(device):
    declared = "int __attribute__((overloadable)) amd_bfe(int4, global float *);\n"
    with pytest.raises(BuildError) as caught:
        stored(device, "y[0] = amd_bfe(1, 0);", declared)
    assert re.fullmatch(
        r"source\.cl:3:\d+: error: 'amd_bfe\(int4, float \*\)' .*", str(caught.value)
    )


def test_the_translator_takes_what_opencl_refuses(device):
    body = "int *p = y; *p = min(3, 4u);"
    with pytest.raises(BuildError, match=r"^source\.cl:2:.*address space"):
        stored(device, body)
    assert stored(device, body, options="--translate")[0] == 3


def test_the_sources_own_folder_is_searched_before_the_current_one(target, tmp_path, monkeypatch):
    for folder, value in ((tmp_path, 1), (tmp_path / "own", 2)):
        folder.mkdir(exist_ok=True)
        (folder / "value.h").write_text(f"#define VALUE {value}\n")
    monkeypatch.chdir(tmp_path)
    with open_device(target()) as device:
        how = {"include_dirs": [tmp_path / "own"]}
        assert stored(device, "*y = VALUE;", '#include "value.h"', **how)[0] == 2


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("_Z12get_work_dimv", ("get_work_dim", [])),
        ("_Z6remquoDv2_fS_PU7CLlocalDv2_i", ("remquo", ["float2", "float2", "int2 *"])),
        (
            "_Z1fPU9CLgenericVU7_Atomicj12memory_orderS2_",
            ("f", ["volatile atomic_uint *", "memory_order", "memory_order"]),
        ),
        ("_Z1f20ocl_image2d_array_ro11ocl_sampler", ("f", ["image2d_array_t", "sampler_t"])),
        ("_Z6vload2mPU10CLconstantKf", ("vload2", ["ulong", "const float *"])),
        ("_Z1fS_", None),
        ("_Z9f", None),
    ],
)
def test_mangled_names_are_read_with_their_back_references(symbol, expected):
    assert demangle(symbol) == expected


def test_an_operator_that_a_function_also_has_without_a_sign_is_not_checked_for_overflow():
    line = "  |-BinaryOperator 0x1 <col:1> 'T':'{} __attribute__((ext_vector_type(2)))' '{}'\n"
    tree = "`-FunctionDecl 0x1 <line:3:1> col:13 used k 'void (void)'\n"
    tree += line.format("int", "+") + line.format("int", "*") + line.format("uint", "*=")
    assert signed_operations(tree) == [("k", "add", "2")]
