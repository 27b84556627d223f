"""llvm with `arch` has that GPU's macros, warps, intrinsics, gates and limits."""

import contextlib
import functools
from pathlib import Path

import numpy as np
import pytest

from kernelgate import BuildError, LaunchError, LocalMemory
from kernelgate.backends.llvm import Options
from kernelgate.config.model import Target
from kernelgate.device.api import open_device
from kernelgate.errors import SanitizerFinding

WAVEFRONTS = Path(__file__).with_name("kernels") / "wavefronts.hip"
KIB = 1024
T = np.arange(128)


@pytest.fixture(scope="module")
def running_as():
    with contextlib.ExitStack() as stack:

        @functools.cache
        def get(arch, sanitize=False, **options):
            chosen = Options(arch=(arch,) if arch else (), **options)
            return stack.enter_context(
                open_device(Target("llvm", "llvm", chosen, sanitize=sanitize))
            )

        yield get


def run(device, source, kernel, threads=128, **launch):
    out = device.zeros(threads, np.int32)
    program = device.build(source, language=None if isinstance(source, Path) else "cuda")
    program[kernel](out, global_size=threads, local_size=threads, **launch)
    return out.get()


@pytest.mark.parametrize(
    ("arch", "expected"),
    [("sm_75", [750, 32]), ("sm_90", [900, 32]), ("gfx90a", [1, 64]), ("gfx1100", [2, 32])],
)
def test_a_source_sees_the_architectures_macros_and_warp_size(running_as, arch, expected):
    source = """__global__ void k(int *out) {
        #ifdef __CUDA_ARCH__
            out[0] = __CUDA_ARCH__;
        #elif __HIP_PLATFORM_AMD__ && !defined(__CUDACC__)
            out[0] = __AMDGCN_WAVEFRONT_SIZE == 64 ? 1 : 2;
        #endif
            out[1] = warpSize;
        }"""
    assert run(running_as(arch), source, "k", 2).tolist() == expected


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("lanes", lambda size: T % size),
        ("votes_in_each_arm", lambda size: np.where(T % 4, size * 3 // 4, -size // 4)),
        ("joins_after_a_branch", lambda size: 15),
        ("joins_in_each_round", lambda size: 4 * size),
        ("leaves_a_loop_early", lambda size: 101 * size - T % size),
        ("volatile_sum", lambda size: size),
        ("fenced_exchange", lambda size: T ^ 1),
        ("shuffles_far", lambda size: np.where(T % size + 32 < size, T + 32, T)),
        ("hips_own", lambda size: 253 + 128),
    ],
)
def test_lanes_of_a_wavefront_run_in_lockstep(running_as, kernel, expected):
    for device in (
        running_as("gfx90a"),
        running_as("gfx1100"),
        running_as("gfx90a", True, checks=()),
    ):
        found = run(device, WAVEFRONTS, kernel)
        np.testing.assert_array_equal(found, expected(device.facts["warp_size"]))


def test_lockstep_ends_at_the_edge_of_a_wavefront(running_as):
    assert (run(running_as("gfx90a"), WAVEFRONTS, "assumes_64_lanes") == T ^ 32).all()
    with pytest.raises(SanitizerFinding, match="data race"):
        run(running_as("gfx1100"), WAVEFRONTS, "assumes_64_lanes")


@pytest.mark.parametrize("arch", [None, "sm_90"])
def test_hip_source_needs_an_amd_architecture(running_as, arch):
    with pytest.raises(BuildError, match="arch: gfx90a"):
        running_as(arch).build(WAVEFRONTS)


@pytest.mark.parametrize(
    ("call", "has", "lacks", "named"),
    [
        ("__reduce_add_sync(~0u, 1)", "sm_90", "sm_75", "__reduce_add_sync"),
        ("__dp4a(1, 1, 0)", "sm_75", "gfx90a", "__dp4a"),
        ("__clusterDim().x", "sm_90", "sm_75", "__clusterDim"),
        ("__vadd4(1, 0)", "sm_75", "gfx90a", "__vadd4"),
        ("__any(1)", "gfx90a", "sm_75", "__any"),
        ("__ballot_sync(0xffffffff, 1)", "sm_75", "gfx90a", "must have 64 bits"),
    ],
)
def test_an_intrinsic_that_the_architecture_lacks_is_named(running_as, call, has, lacks, named):
    source = f"__global__ void k(int *out) {{ *out = {call}; }}"
    assert run(running_as(has), source, "k", 1) == 1
    with pytest.raises(BuildError, match=named):
        running_as(lacks).build(source, language="cuda")


@pytest.mark.parametrize(("arch", "most"), [("sm_75", 64), ("sm_90", 227), ("gfx90a", 64)])
def test_static_and_dynamic_shared_memory_count_towards_one_limit(running_as, arch, most):
    source = """
        __device__ int helper(int x) { __shared__ int own[256]; own[x] = 3; return own[x]; }
        __global__ void other(int *out) { __shared__ int big[9000]; big[*out] = 1; *out = *big; }
        __global__ void k(int *out) { *out = helper(*out); }"""
    assert run(running_as(arch), source, "k", 1, shared_bytes=(most - 1) * KIB) == 3
    with pytest.raises(LaunchError, match=rf"limit of {most * KIB:,} \({arch}\)"):
        run(running_as(arch), source, "k", 1, shared_bytes=(most - 1) * KIB + 1)


def test_static_shared_memory_over_48_kib_builds_only_on_amd(running_as):
    source = "__global__ void k(int *out) { __shared__ int t[12289]; t[*out] = 3; *out = *t; }"
    assert run(running_as("gfx90a"), source, "k", 1) == 3
    with pytest.raises(BuildError, match=r"49,156 bytes .* 49,152 \(sm_90\)"):
        running_as("sm_90").build(source, language="cuda")


def test_opencl_c_does_not_opt_in_to_more_local_memory(running_as):
    kernel = running_as("sm_90").build("kernel void k(local int *tile) { *tile = 1; }").k
    kernel(LocalMemory(48 * KIB), global_size=1)
    with pytest.raises(LaunchError, match="over the limit of 49,152"):
        kernel(LocalMemory(48 * KIB + 4), global_size=1)
    with pytest.raises(LaunchError, match="dimension 2 is over the limit of 64"):
        kernel(LocalMemory(4), global_size=(1, 1, 65), local_size=(1, 1, 65))


@pytest.mark.parametrize("arch", [None, "sm_75", "gfx90a"])
def test_a_block_over_the_launch_bounds_is_refused(running_as, arch):
    source = """
        template <int A, int B> constexpr int product = A * B;
        template <int N> __global__ void __launch_bounds__(product<N, 2>, 4) k(int *out) {
            out[threadIdx.x] = N;
        }
        template __global__ void k<32>(int *);
        template __global__ void k<64>(int *);"""
    assert (run(running_as(arch), source, "k<64>") == 64).all()
    with pytest.raises(LaunchError, match=r"limit of 64 \(its __launch_bounds__\)"):
        run(running_as(arch), source, "k<32>", 65)


def test_each_architecture_is_a_target_with_its_own_gates(project):
    config = "targets: [{backend: llvm, arch: [sm_50, '8.6', gfx90a]}]\nsuites: [./mine]"
    project.write("kernelgate.yaml", config)
    project.tests("""
        @pytest.mark.parametrize(
            "gate", [pytest.param(g, marks=pytest.mark.gate(g)) for g in ("fp16", "int8", "bf16")]
        )
        def test_it(device, gate):
            device.build("kernel void k() {}").k(global_size=1)
        """)
    ran = project.run()
    passed = {
        arch: [name for name, status in ran.statuses(f"llvm-{arch}").items() if status == "pass"]
        for arch in ("sm_50", "sm_86", "gfx90a")
    }
    assert {arch: sorted(names) for arch, names in passed.items()} == {
        "sm_50": [],
        "sm_86": ["test_it[bf16]", "test_it[fp16]", "test_it[int8]"],
        "gfx90a": ["test_it[fp16]"],
    }


@pytest.mark.parametrize(("text", "said"), [("sm_99", "not known"), ("mi300", "gfx90a")])
def test_an_unknown_architecture_is_refused(text, said):
    with pytest.raises(ValueError, match=said):
        Options(arch=(text,))


def test_as_an_nvidia_gpu_it_keeps_cudas_bounds_where_glibc_does_not(project):
    project.write("kernelgate.yaml", "targets: [{name: llvm, arch: sm_75}]\nsuites: [builtins]\n")
    names = ["cosh-double", "exp10-double", "log10-double", "tanh-double", "tgamma-float"]
    cases = [f"--case=builtins/test_math.py::test_accuracy[{name}]" for name in names]
    assert list(project.run("--level=full", *cases).statuses().values()) == ["pass"] * len(names)


UNARY = """acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 exp10 expm1 lgamma log
log1p log2 log10 sin sinh sqrt tan tanh tgamma"""
CALLS = [f"{name}(x)" for name in UNARY.split()]
CALLS += [f"{name}(x, y)" for name in ("atan2", "fmod", "hypot", "pow", "remainder")]


@pytest.mark.parametrize("kind", ["float", "double"])
def test_cuda_source_has_the_math_whose_bounds_the_suites_check(running_as, kind):
    device, dtype = running_as("sm_75"), np.dtype(np.float32 if kind == "float" else np.float64)
    x, y = np.random.default_rng(0).uniform(-8, 8, (2, 2048)).astype(dtype)
    stores = "".join(f"out[{row * x.size} + i] = {call};" for row, call in enumerate(CALLS))
    body = f"{{ {kind} x = xs[i], y = ys[i]; {stores} }}"

    def results(head, space, index, language):
        text = f"{head} void k({space} {kind} *xs, {space} {kind} *ys, {space} {kind} *out)"
        program = device.build(f"{text} {{ int i = {index}; {body} }}", language=language)
        out = device.empty((len(CALLS), x.size), dtype)
        program.k(device.array(x), device.array(y), out, grid=x.size, block=1)
        return out.get()

    portable = results("kernel", "global", "get_global_id(0)", "opencl")
    native = results("__global__", "", "blockIdx.x", "cuda")
    rows = zip(CALLS, portable, native, strict=True)
    assert [call for call, a, b in rows if not np.array_equal(a, b, equal_nan=True)] == []


def test_cuda_source_may_define_a_math_function_of_its_own(running_as):
    device = running_as("sm_75")
    source = """__device__ __noinline__ double cbrt(double x) { return x + 1; }
    __global__ void k(double *x) { *x = cbrt(*x); }"""
    x = device.array([8.0])
    device.build(source, language="cuda").k(x, grid=1, block=1)
    assert x.get() == [9]
