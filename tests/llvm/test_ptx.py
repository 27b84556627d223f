"""PTX that touches memory or other threads. A GPU checks these expectations if present."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kernelgate.backends.llvm import Options
from kernelgate.config.model import Target
from kernelgate.device.api import open_device
from kernelgate.errors import LaunchError, SanitizerFinding

SOURCE = Path(__file__).with_name("kernels") / "ptx.cu"
WORDS = np.random.default_rng(0).integers(1, 2**32, 256, np.uint32)
LANES = np.arange(32)
on_llvm = pytest.mark.parametrize("hopper", ["host"], indirect=True)


@pytest.fixture
def run(hopper):
    def launch(kernel, shape, given=WORDS, threads=64, **sizes):
        out = hopper.zeros(shape, np.uint32)
        program = hopper.build(SOURCE)
        program[kernel](out, hopper.array(given), global_size=threads, local_size=threads, **sizes)
        return out.get()

    return launch


def test_special_registers_and_address_spaces(run):
    assert run("registers", (64, 6), shared_bytes=48).tolist() == [
        [t % 32, 2 ** (t % 32) - 1, 2**32 - 2 ** (t % 32), t + 64, 48, 1 << WORDS[t] % 4]
        for t in range(64)
    ]


def test_loads_and_stores(run):
    rows = WORDS.reshape(64, 4)[::-1]
    guarded = [*WORDS[:250:50], *[7] * 59]
    expected = [rows[:, 2], rows[:, 0].astype(np.int8).astype(np.uint32), rows[:, 1], guarded]
    assert_array_equal(run("accesses", (64, 4)).T, expected)


def test_atomics(run):
    x = WORDS[:64]
    extremes = np.int32([x.view(np.int32).max(), x.view(np.int32).min()]).view(np.uint32)
    floats = *np.float16([64, 128]).view(np.uint32), np.float32(32).view(np.uint32)
    sums = x.sum(dtype=np.uint32), *extremes, np.bitwise_xor.reduce(x)
    assert run("atomics", 13).tolist() == [*sums, 127, 4, 6, *floats, 5, 5 * 63, 3, 3 * 63]


def test_a_release_hands_data_to_a_thread_that_spins(run):
    assert run("released", 4)[3] == WORDS[:2].sum(dtype=np.uint32)


def test_warp_instructions_and_barriers(run):
    found = run("warps", (2, 32, 12))
    for warp, x in zip(found, WORDS[:64].reshape(2, 32), strict=True):
        columns = [
            np.where(LANES < 3, 0, x[LANES - 3]),
            x[LANES + (LANES % 8 < 7)],
            x[LANES ^ 5],
            x[LANES // 16 * 16 + 2],
            x % 2 @ 2**LANES,
            1,
            (x[:, None] % 4 == x % 4) @ 2**LANES,
            x.view(np.int32).min().astype(np.uint32),
            *(2**32 - 1, 1, (WORDS[:64] % 2).sum(), 0),
        ]
        assert_array_equal(warp.T, np.broadcast_arrays(*columns))


def test_asynchronous_copies_fill_up_with_zeros(run):
    rows = WORDS.reshape(64, 4)
    partial = rows * np.outer(np.arange(64) % 2, [1, 1, 0, 0])
    assert_array_equal(run("copies", (64, 8)), np.hstack([rows, partial])[::-1])


def test_an_mbarrier_waits_for_threads_and_copies(run):
    assert_array_equal(run("mbarriers", (64, 2)).T, [WORDS[63::-1], WORDS[64:128]])


def test_matrices_move_between_rows_and_lanes(run):
    found = run("matrices", 7 * 32 + 96, threads=32)
    plain = WORDS[:128].view(np.uint16).reshape(4, 8, 8)
    turned = plain.transpose(0, 2, 1)
    fragments = found[: 7 * 32].reshape(32, 7).T.copy().view(np.uint16).reshape(7, 8, 8)
    assert_array_equal(fragments, [*plain, *turned[:3]])
    assert_array_equal(found[7 * 32 :].view(np.uint16).reshape(3, 8, 8), [*plain[:2], turned[2]])


def in_registers(matrix, each):
    """A register holds 8 rows, in which a lane has `each` neighbours. The next lies below it."""
    tiles = matrix.reshape(-1, 8, matrix.shape[1] // (4 * each), 4, each)
    return tiles.transpose(1, 3, 2, 0, 4).reshape(32, -1).copy().view(np.uint32)


@pytest.mark.parametrize(
    ("kernel", "m", "k", "factor", "total"),
    [
        ("mma_f16", 16, 16, np.float16, np.float16),
        ("mma_k8", 16, 8, np.float16, np.float32),
        ("mma_bf16", 16, 16, ml_dtypes.bfloat16, np.float32),
        ("mma_tf32", 16, 8, np.float32, np.float32),
        ("mma_fp8", 16, 32, ml_dtypes.float8_e4m3fn, np.float32),
        ("mma_s8", 16, 32, np.int8, np.int32),
        ("mma_s4", 16, 64, ml_dtypes.int4, np.int32),
        ("mma_m8", 8, 16, np.int8, np.int32),
    ],
)
def test_mma_multiplies_fragments(run, kernel, m, k, factor, total):
    rng, each = np.random.default_rng(0), 4 // np.dtype(factor).itemsize
    a, b, c = (rng.integers(-4, 5, shape) for shape in ((m, k), (8, k), (m, 8)))
    given = np.zeros((32, 3, 4), np.uint32)
    packed = [x[:, ::2] % 16 + 16 * x[:, 1::2] for x in (a, b)]
    stored = [x.astype(np.int8) for x in packed] if k == 64 else [x.astype(factor) for x in (a, b)]
    parts = [in_registers(x, each) for x in stored]
    for number, part in enumerate([*parts, in_registers(c.astype(total), 2)]):
        given[:, number, : part.shape[1]] = part
    expected = in_registers((a @ b.T + c).astype(total), 2)
    assert_array_equal(run(kernel, (32, 4), given, 32)[:, : expected.shape[1]], expected)


@on_llvm
@pytest.mark.parametrize(
    ("kernel", "said"),
    [
        ("unreleased", "data race"),
        ("unwaited", "uninitialised read"),
        ("past_shared", "out-of-bounds write .* shared memory 'tile', element 64"),
        ("misaligned", "misaligned access"),
        ("trapped", "trap"),
        ("unknown", "the PTX instruction pmevent is not supported on llvm"),
    ],
)
def test_a_fault_in_ptx_has_the_users_line(run, kernel, said):
    lines = SOURCE.read_text().splitlines()
    (line,) = (n for n, text in enumerate(lines, 1) if text.endswith(f"// {kernel}"))
    with pytest.raises((LaunchError, SanitizerFinding), match=said) as raised:
        run(kernel, 512)
    assert f" ptx.cu:{line}" in str(raised.value)


@on_llvm
def test_unknown_ptx_that_is_not_reached_does_no_harm(run):
    assert run("unknown", 1, np.zeros(1, np.uint32)) == 0


@on_llvm
def test_the_shared_memory_that_is_reserved_for_groups_needs_no_initialising(run):
    assert run("reserved", 1, threads=1) == 0


def test_before_volta_a_vote_with_no_mask_counts_the_lanes_in_its_branch():
    source = """
        __device__ unsigned ballot() {
            unsigned all;
            asm volatile("{ .reg .pred p; setp.eq.u32 p, 0, 0; vote.ballot.b32 %0, p; }"
                         : "=r"(all));
            return all;
        }
        __global__ void k(unsigned *out) {
            out[threadIdx.x] = threadIdx.x < 4 ? ballot() : ~ballot();
        }
        """
    with open_device(Target("llvm", "llvm", Options(arch=("sm_60",)))) as device:
        out = device.empty(32, np.uint32)
        device.build(source, language="cuda").k(out, global_size=32, local_size=32)
        assert out.get().tolist() == [15] * 32


def test_an_instruction_that_the_architecture_lacks_is_refused():
    source = '__global__ void k() {\n asm volatile("cp.async.wait_all;"); }'
    with open_device(Target("llvm", "llvm", Options(arch=("sm_60",)))) as device:
        kernel = device.build(source, language="cuda").k
        with pytest.raises(LaunchError, match=r"cp.async.wait_all needs sm_80, .* sm_60.*\n.*:2"):
            kernel(global_size=1, local_size=1)


def test_exit_ends_its_thread_and_no_other(run):
    assert_array_equal(run("exits", 64), np.arange(64) % 3)
