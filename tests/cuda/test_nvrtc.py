"""Compiling for CUDA, which needs no GPU."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from kernelgate.backends.cuda import libnvrtc
from kernelgate.backends.cuda.compile import compile_source, describe_kernels
from kernelgate.device.sources import make_source
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.toolchain.source import Language, Parameter, ParameterKind, Source

KERNELS = Path(__file__).with_name("kernels")
BUFFER, VALUE = ParameterKind.BUFFER, ParameterKind.VALUE
MULTIPLY_ADD = "kernel void f(global float *x) { x[0] = x[1] * x[2] + x[3]; }"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELGATE_CACHE_DIR", str(tmp_path / "cache"))


def from_file(path):
    return make_source(path, None, {}, (), ())


def cuda(text, **settings):
    return Source(text, Language.CUDA, **settings)


@pytest.fixture(scope="module")
def native():
    return compile_source(from_file(KERNELS / "native.cu"))


def test_a_kernel_goes_by_its_shortest_unique_name(native):
    plain = {"scale", "echo", "only_here", "hidden", "reverse", "greet", "sample"}
    assert set(native.kernels) == plain | {"first::mark", "second::mark", "fill<int,5>"}


def test_overloads_go_by_their_symbols():
    compiled = compile_source(cuda("__global__ void f(int *) {} __global__ void f(float *) {}"))
    assert set(compiled.kernels) == {"_Z1fPi", "_Z1fPf"}


def test_parameters_are_seen_through_macros_and_typedefs(native):
    assert native.kernels["scale"].parameters == (
        Parameter("x", BUFFER, "float"),
        Parameter("y", BUFFER, "float"),
        Parameter("factor", VALUE, "float", 4),
        Parameter("n", VALUE, "int", 4),
    )


def test_cuda_types_get_opencl_names_only_where_the_layout_agrees(native):
    assert [(each.type_name, each.size) for each in native.kernels["echo"].parameters[1:]] == [
        ("char", 1),
        ("struct Pair", 16),
        ("half", 2),
        ("CUDA's float3", 12),
        ("uchar", 1),
        ("struct Wide", 64),
        ("ulong", 8),
    ]


def test_without_debug_information_names_and_counts_are_still_known(native):
    kernels = describe_kernels({each.symbol: each.slots for each in native.kernels.values()}, None)
    assert {"scale", "first::mark", "only_here", "hidden"} <= set(kernels)
    assert [each.kind for each in kernels["scale"].parameters] == [ParameterKind.UNKNOWN] * 4


@pytest.mark.parametrize("size", [16, 8000])
def test_slots_are_read_for_small_and_large_parameters(size):
    text = f"struct S {{ char c[{size}]; }}; __global__ void f(char c, int *p, S s, short t) {{}}"
    slots = compile_source(cuda(text)).kernels["f"].slots
    assert slots == ((0, 1), (8, 8), (16, size), (16 + size, 2))


def test_defines_reach_a_cuda_source_whole():
    text = "__global__ void f(T *x) { *x = N; }"
    compiled = compile_source(cuda(text, defines=(("T", "unsigned short"),), options=("-D", "N=1")))
    assert compiled.kernels["f"].parameters[0].type_name == "ushort"


def test_headers_for_tensor_cores_and_groups_are_found():
    names = ("cstdint", "mma.h", "cuda_bf16.h", "cooperative_groups.h")
    text = "".join(f"#include <{name}>\n" for name in names) + "__global__ void f(std::int64_t) {}"
    assert compile_source(cuda(text)).kernels["f"].parameters[0].type_name == "long"


@pytest.mark.parametrize(
    "source",
    [
        cuda("\n\n__global__ void f() { missing = 1; }"),
        cuda("\n\n\0__global__ void f() {}"),
        Source("\n\nkernel void f() { missing = 1; }"),
    ],
)
def test_an_error_points_at_the_users_line(source):
    with pytest.raises(BuildError, match=rf"{source.name}\(3\): error"):
        compile_source(source)


@pytest.mark.parametrize(
    "statement",
    [
        "v = (int2)true",
        "v = v * 1.5f",
        "v = (int2)(1, 2, 3)",
        "v = (int2)((float2)(1))",
        "as_int(v)",
    ],
)
def test_an_error_inside_a_header_names_the_users_line(statement):
    with pytest.raises(BuildError, match=r"source\.cl\(2\)"):
        compile_source(Source(f"kernel void f(int2 v) {{\n{statement};\n}}"))


def test_warnings_are_logged_and_werror_makes_them_errors():
    text = "__global__ void f() { int unused; }"
    assert '"unused"' in compile_source(cuda(text)).log
    with pytest.raises(BuildError, match='"unused"'):
        compile_source(cuda(text, options=("-Werror",)))


@pytest.mark.parametrize("arch", ["sm_20", "gfx90a"])
def test_an_unknown_architecture_lists_the_known_ones(arch):
    with pytest.raises(ToolchainError, match=f"sm_90.*not {arch}"):
        compile_source(cuda(""), arch)


def test_a_portable_program_compiles_cleanly_with_an_entry_point_for_each_kernel():
    compiled = compile_source(from_file(KERNELS / "portable.cl"), "sm_80")
    assert ".target sm_80" in compiled.ptx
    assert compiled.log == ""
    assert [slot.size for slot in compiled.kernels["echo"].slots] == [8, 1, 128, 16, 16, 2]
    assert [slot.size for slot in compiled.kernels["three_locals"].slots] == [8, 4, 4]
    assert compiled.kernels["fixed_group"].required_group_size == (8, 2, 1)


def test_fp_contract_off_keeps_multiply_and_add_apart():
    assert "fma." in compile_source(Source(MULTIPLY_ADD)).ptx
    assert (
        "fma." not in compile_source(Source(f"#pragma OPENCL FP_CONTRACT OFF\n{MULTIPLY_ADD}")).ptx
    )


def test_the_cache_serves_a_build_until_an_included_file_changes(tmp_path, monkeypatch):
    (tmp_path / "k.cu").write_text('#include "type.h"\n__global__ void f(T x) {}')
    (tmp_path / "type.h").write_text("typedef int T;")
    source = from_file(tmp_path / "k.cu")
    first = compile_source(source)
    with monkeypatch.context() as patch:
        patch.delattr(libnvrtc.Nvrtc, "compile")
        assert compile_source(source) == first
    assert compile_source(source, "sm_80").cubin != first.cubin
    (tmp_path / "type.h").write_text("typedef float T;")
    assert compile_source(source).kernels["f"].parameters[0].type_name == "float"


@pytest.fixture
def no_headers(monkeypatch, tmp_path):
    monkeypatch.setattr(libnvrtc, "find_spec", lambda name: None)
    monkeypatch.setattr(libnvrtc, "_DEFAULT_ROOTS", (tmp_path / "default",))
    monkeypatch.delenv("CUDA_PATH", raising=False)
    monkeypatch.delenv("CUDA_HOME", raising=False)


@pytest.mark.usefixtures("no_headers")
@pytest.mark.parametrize("place", ["CUDA_PATH", "CUDA_HOME", "default"])
def test_the_half_header_is_found_outside_the_wheels(place, tmp_path, monkeypatch):
    (tmp_path / place / "include").mkdir(parents=True)
    (tmp_path / place / "include/cuda_fp16.h").write_text("__global__ void found() {}")
    for variable in ("CUDA_PATH", "CUDA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    assert list(compile_source(cuda("#include <cuda_fp16.h>")).kernels) == ["found"]


@pytest.mark.usefixtures("no_headers")
@pytest.mark.parametrize("source", [cuda("#include <cuda_fp16.h>"), Source(MULTIPLY_ADD)])
def test_a_missing_half_header_lists_where_it_was_looked_for(source, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "home"))
    with pytest.raises(ToolchainError) as caught:
        compile_source(source)
    assert str(caught.value).splitlines()[1:5] == [
        "  NVIDIA's wheels: none",
        "  CUDA_PATH: none",
        f"  CUDA_HOME: {tmp_path}/home/include",
        f"  a default folder: {tmp_path}/default/include",
    ]


@pytest.mark.parametrize(
    ("text", "has"),
    [
        ("__device__ int n; __global__ void k(int *p) { *p = ++n; }", True),
        ("__constant__ int n[2]; __global__ void k(int *p) { *p = n[*p]; }", True),
        ("__global__ void k(int *p) { static int n = 5; *p = ++n; }", True),
        ('__global__ void k(float *p) { printf("%f", sinf(*p)); }', False),
    ],
)
def test_a_program_knows_whether_it_has_variables(text, has):
    assert compile_source(Source(text, Language.CUDA)).has_variables is has


def test_the_variable_of_our_own_header_does_not_count():
    text = "kernel void k(global int *p) { *p = get_work_dim(); }"
    assert not compile_source(Source(text)).has_variables


def test_resources_come_from_the_assembler_and_the_cache_and_stay_out_of_the_log():
    source = Source(
        (KERNELS / "registers.cu").read_text()
        + "__global__ void k(int *x) { __shared__ volatile int t[100]; t[*x] = 1; *x = t[0]; }",
        Language.CUDA,
        defines=(("REGISTERS", "32"),),
    )
    for compiled in (compile_source(source), compile_source(source)):
        hungry, light = compiled.resources["hungry"], compiled.resources["k"]
        assert (hungry.registers, hungry.shared_memory) == (32, 0)
        assert min(hungry.spills, hungry.stack) > 0
        assert (light.spills, light.stack, light.shared_memory) == (0, 0, 400)
        assert compiled.log == ""
    assert "Used 32 registers" in compile_source(replace(source, options=("-Xptxas=-v",))).log


@pytest.mark.parametrize(("defines", "copies"), [({}, 0), ({"KERNELGATE_NOINLINE_MATH": "1"}, 1)])
def test_vectors_share_one_copy_of_a_function_only_on_request(defines, copies):
    text = "kernel void f(global float8 *x) { x[0] = exp(x[1]) + exp(x[2].lo).s01230123; }"
    ptx = compile_source(Source(text, defines=tuple(defines.items()))).ptx
    assert len(set(re.findall(r"\.func.*?(\w+one_copy_of_exp\w+)", ptx))) == copies


def test_precompiled_headers_change_neither_code_nor_log(tmp_path, monkeypatch):
    text = "kernel void f(global float *x) { int unused; x[0] = sin(x[1]) * x[2] + x[3]; }"
    sources = [Source(text), Source(text, options=("-cl-fast-relaxed-math",))]
    built = list(map(compile_source, sources))
    with pytest.raises(BuildError, match=r'^source.cl\(2\): error: identifier "y"'):
        compile_source(Source("kernel void f(global int *x) {\n*x = y; }"))

    monkeypatch.setenv("KERNELGATE_CACHE_DIR", str(tmp_path / "another"))
    monkeypatch.setattr(libnvrtc.Nvrtc, "_precompile", lambda *_: [])
    for fast, plain in zip(built, map(compile_source, sources), strict=True):
        assert (fast.kernels, fast.log) == (plain.kernels, plain.log)
        # Variables are declared in another order.
        assert sorted(fast.ptx.splitlines()) == sorted(plain.ptx.splitlines())


def test_precompiled_headers_hide_no_edit_and_need_no_room(tmp_path, monkeypatch):
    nvrtc, text = libnvrtc.Nvrtc(), 'extern "C" __global__ void f(int *x) { *x = VALUE; }'
    (tmp_path / "empty.h").touch()

    def ptx(*options):
        return nvrtc.compile(text, "f.cu", [f"-I{tmp_path}", *options], "#include <empty.h>\n").ptx

    for value in ("1234", "5678"):
        (tmp_path / "forced.h").write_text(f"#define VALUE {value}\n")
        assert value in ptx("--pre-include=forced.h")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    assert "4321" in ptx("-DVALUE=4321")


def test_a_forced_include_of_opencl_c_is_read_once_and_as_opencl_c(tmp_path):
    (header := tmp_path / "forced.h").write_text("#define V 1234\nconstant uint one = 1;\n")
    text = "kernel void f(global int *x) { *x = V * one; }"
    assert "1234" in compile_source(Source(text, options=("-include", str(header)))).ptx
