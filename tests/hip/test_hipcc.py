"""Builds with the real hipcc. `tox -e hip` runs them."""

import shutil
import struct
import subprocess
import sys
from functools import cache, partial

import pytest

from kernelgate.backends.hip import Options
from kernelgate.backends.hip.driver import connect
from kernelgate.backends.protocol import Geometry
from kernelgate.config.model import Target
from kernelgate.device.sources import make_source
from kernelgate.errors import BuildError, LaunchError
from kernelgate.repro.folder import SCRIPT
from kernelgate.toolchain import compiler

pytestmark = pytest.mark.skipif(not shutil.which("hipcc"), reason="hipcc is not installed")

FILL = "kernel void fill(global int *out) { *out = VALUE; }"
HOST_CALL = """\
inline float host_only(float x) { return x; }
template <class V> __device__ V helper(V x) { return host_only(x); }
__global__ void k(float *x) { *x = helper(*x); }
"""


@cache
def connected(arch="gfx90a"):
    return connect(Target("hip", "hip", Options(arch=(arch,))))


def build(source, language=None, arch="gfx90a", options=(), **defines):
    return connected(arch).driver.build(make_source(source, language, defines, options, ()))


def described(parameters):
    return [(each.name, each.kind, each.type_name, each.size) for each in parameters]


@pytest.mark.parametrize(("arch", "number"), [("gfx90a", 0x3F), ("gfx1030", 0x36)])
def test_a_build_is_machine_code_for_its_architecture(arch, number):
    image = build(FILL, arch=arch, VALUE=0x12345678).native
    # EM_AMDGPU and EF_AMDGPU_MACH, from LLVM's AMDGPUUsage.
    assert struct.unpack_from("<18xH28xB", image) == (224, number)
    assert struct.pack("<I", 0x12345678) in image


@pytest.mark.parametrize(
    ("arch", "expected"),
    [
        ("gfx701", set()),
        ("gfx906", {"cl_khr_fp16", "int8_dot"}),
        ("gfx90a", {"cl_khr_fp16", "int8_dot", "matrix_cores"}),
    ],
)
def test_features_follow_the_architecture(arch, expected):
    features = connected(arch).discovery.device.facts.features
    assert features & {"cl_khr_fp16", "int8_dot", "matrix_cores", "fp8_instructions"} == expected


def test_an_unknown_architecture_is_unavailable_with_the_known_ones():
    discovery = connected("gfx999").discovery
    assert discovery.device is None
    assert "cannot compile for gfx999" in discovery.reason
    assert "gfx90a" in discovery.remedy


def test_a_portable_kernel_has_its_parameters_with_a_structs_size():
    module = build(
        "typedef struct { char a; double b; } Pair;\n"
        "kernel void k(global float4 *x, local int *t, Pair p, uint n) { x[n] = p.b + t[0]; }"
    )
    x, t, p, n = described(module.kernels["k"])
    assert (x, t) == (("x", "buffer", "float4", None), ("t", "local", "int", None))
    assert (p[3], n) == (16, ("n", "value", "uint", 4))


def test_a_cuda_source_has_its_kernels_with_their_parameters():
    module = build(
        "#include <cuda_fp16.h>\n"
        'extern "C" __global__ void plain(T *x, uchar2 v, __half unused) { x[blockIdx.x] = v.x; }\n'
        "namespace n { template <class V> __global__ void generic(V *x) { *x = 1; }\n"
        "template __global__ void generic(short *); }",
        "cuda",
        T="float",
    )
    assert {name: described(each) for name, each in module.kernels.items()} == {
        "plain": [
            ("x", "buffer", "float", None),
            ("v", "value", "uchar2", 2),
            ("unused", "value", "half", 2),
        ],
        "generic<short>": [("x", "buffer", "short", None)],
    }


@pytest.mark.parametrize(
    ("name", "head"), [("k.cl", "kernel"), ("k.cu", "__global__"), ("k.hip", "__global__")]
)
def test_an_error_is_at_the_users_file_and_line(name, head, tmp_path):
    (tmp_path / name).write_text(f"// one\n{head} void k() {{\n    absent = A + B;\n}}\n")
    with pytest.raises(BuildError, match=rf"(?m)^{name}:3:\d+: error: .*'absent'"):
        build(tmp_path / name, A=1, B=2)


def test_a_function_that_is_never_defined_fails_at_the_link():
    with pytest.raises(BuildError, match=r"undefined .*symbol.*absent"):
        build("int absent(int); kernel void k(global int *x) { *x = absent(*x); }")


@pytest.mark.parametrize(
    ("name", "head"), [("it's.cl", "kernel void k(global"), ("it's.hip", "__global__ void k(")]
)
def test_paths_and_defines_stay_text(name, head, tmp_path):
    folder = tmp_path / "a b;$(echo c).a"
    folder.mkdir()
    (folder / "inner.h").write_text("#define SUFFIX ' '\n")
    (folder / name).write_text(
        f'#include "inner.h"\n{head} char *x) {{ const char t[] = TEXT; *x = t[*x] + SUFFIX; }}'
    )
    text = "$(echo a)  `echo b` 'c' $HOME; d"
    assert text.encode() in build(folder / name, TEXT=f'"{text}"').native


@pytest.mark.parametrize(
    ("name", "head"), [("k.cl", "kernel void k(global"), ("k.hip", "__global__ void k(")]
)
def test_a_build_is_cached_until_an_include_or_option_changes(name, head, tmp_path, monkeypatch):
    header, source = tmp_path / "value.h", tmp_path / name
    source.write_text(f'#include "value.h"\n{head} int *x) {{ *x = VALUE; }}')
    header.write_text("#define VALUE 0x11223344\n")
    first = build(source)
    with monkeypatch.context() as patch:
        patch.setattr(compiler, "run_compiler", lambda *_: pytest.fail("it was built again"))
        assert build(source) == first
    with pytest.raises(BuildError, match="no-such-option"):
        build(source, options=["--no-such-option"])
    header.write_text("#define VALUE 0x55667788\n")
    assert struct.pack("<I", 0x55667788) in build(source).native


def test_a_device_template_that_calls_a_host_function_is_a_build_error(project):
    project.write("kernelgate.yaml", "targets: [hip]\nsuites: [./mine]\n")
    project.write("mine/called.hip", HOST_CALL)
    project.write("mine/unused.hip", HOST_CALL.replace("helper(*x)", "1"))
    project.tests("""
        @pytest.mark.parametrize("name", ["called", "unused"])
        def test_k(device, name):
            program = device.build(Path(__file__).with_name(f"{name}.hip"))
            program.k(device.empty(1, np.float32), global_size=1)
    """)
    ran = project.run()
    assert ran.statuses("hip") == {"test_k[called]": "build-error", "test_k[unused]": "compiled"}
    failed = ran.cases("hip")["test_k[called]"]
    assert "called.hip:2:" in failed["message"]
    assert "'host_only'" in failed["message"]

    made = project.command("repro", str(ran.out), failed["id"], "--target", "hip", "--out", "repro")
    assert made.code == 0, made.output
    replay = subprocess.run(
        [sys.executable, project.root / "repro" / SCRIPT], capture_output=True, text=True
    )
    assert replay.returncode == 1
    assert "'host_only'" in replay.stdout + replay.stderr


def test_a_kernels_resources_and_bounds_come_from_the_code_object_and_the_cache():
    text = """
    __global__ void __launch_bounds__(128) k(int *x) {
        __shared__ int tile[100];
        volatile int own[50];
        tile[x[0]] = own[x[1]] = 1;
        __syncthreads();
        x[2] = tile[x[3]] + own[x[4]];
    }"""
    for module in (build(text, "hip"), build(text, "hip")):
        used = module.resources["k"]
        assert (used.shared_memory, used.spills) == (400, 0)
        assert used.stack >= 200
        assert used.registers > 0
        check = partial(connected().driver.check_launch, module, "k", [])
        check(Geometry((128,), (128,), shared_bytes=65536 - 400))
        with pytest.raises(LaunchError, match=r"limit of 128 \(its __launch_bounds__"):
            check(Geometry((129,), (129,)))
        with pytest.raises(LaunchError, match=r"limit of 65,536 \(gfx90a"):
            check(Geometry((128,), shared_bytes=65536 - 399))


def test_a_portable_kernel_keeps_its_required_group_size():
    module = build("kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k() {}")
    connected().driver.check_launch(module, "k", [], Geometry((16,)))
    with pytest.raises(LaunchError, match="reqd_work_group_size"):
        connected().driver.check_launch(module, "k", [], Geometry((16,), (16,)))


def test_a_cuda_files_host_code_does_not_get_in_the_way():
    text = """
    #include <cublas_v2.h>
    #include <cuda.h>
    #include <vector>
    __global__ void k(float *x) { *x = 1; }
    int main() {
        std::vector<cudaDeviceProp> devices(1);
        float *x;
        cudaMalloc(&x, 4);
        cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 4);
        k<<<1, 1>>>(x);
        return cudaDeviceSynchronize() != cudaSuccess;
    }"""
    assert list(build(text, "cuda").kernels) == ["k"]
