"""CUDA source means the same on llvm as on a GPU, which checks these expectations if present."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_array_max_ulp

SOURCE = Path(__file__).with_name("kernels") / "meaning.cu"
ALL = 2**32 - 1


@pytest.fixture
def device(cuda_device):
    return cuda_device


@pytest.fixture
def run(device):
    """Gives a row of results for each thread. An array among the arguments has a row for each."""

    def launch(kernel, threads, columns, *arguments, dtype=np.int32, **sizes):
        out = device.zeros((threads, columns), dtype)
        given = [device.array(a) if isinstance(a, np.ndarray) else a for a in arguments]
        sizes = {"global_size": threads, "local_size": min(threads, 256), **sizes}
        device.build(SOURCE)[kernel](out, *given, **sizes)
        return out.get()

    return launch


def test_indices_count_x_first_and_so_do_warps(run):
    found = run("indices", 12 * 48, 7, global_size=(8, 9, 8), local_size=(4, 3, 4))
    assert_array_equal(found[:, :6], list(np.ndindex(2, 3, 2, 4, 3, 4)))
    assert_array_equal(found[:, 6], np.arange(12 * 48) % 48 // 32 * 32)


@pytest.mark.parametrize(("threads", "staying"), [(128, 128), (70, 70), (128, 64), (128, 45)])
def test_a_barrier_counts_the_threads_that_have_not_exited(run, threads, staying):
    found = run("barriers", threads, 5, staying)
    assert found[:staying].tolist() == [[len(range(0, staying, 3)), 1, 0, 1, 0]] * staying


def test_shared_memory_is_the_blocks_and_extern_arrays_are_one(run):
    found = run("sharing", 128, 3, local_size=64, shared_bytes=256)
    assert found.tolist() == [[63 - i + b, 2 * (63 - i), 5] for b in (0, 1) for i in range(64)]


def test_a_device_variable_lasts_between_launches(run):
    (first,), (second,) = run("variables", 1, 2), run("variables", 1, 2)
    assert (first.tolist(), second.tolist()) == ([5, 11], [7, 12])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("fill<int,5>", np.int32(5)),
        ("fill<half,-2>", np.float16(-2)),
        ("fill<uint8_t,7>", np.uint8(7)),
        ("fast::add", np.int32(1)),
        ("slow::add", np.int32(2)),
    ],
)
def test_kernels_have_the_same_names(run, name, value):
    assert run(name, 1, 1, dtype=value.dtype) == value


def test_every_kind_of_argument_arrives(device):
    pair = np.array((3, 0.25), np.dtype([("tag", "i1"), ("value", "f8")], align=True))[()]
    copied = np.array((9,), [("value", "i4")])[()]
    out = device.empty((32, 11), np.float64)
    rest = (2.5, np.float16(3.5), -4, np.float32([0, 5]), np.float32([0, 0, 0, 6]), pair, copied)
    device.build(SOURCE).arguments(1.5, out, *rest, 2**40, 1, global_size=32, local_size=32)
    assert out.get().tolist() == [[1.5, 2.5, 3.5, -4, 5, 6, 3, 1.25, 9, 2**40, 1]] * 32


def test_vectors_have_cudas_layout(run):
    assert run("vectors", 1, 11).tolist() == [[3, 12, 4, 2, 4, 8, 8, 16, 16, 16, 4]]


@pytest.mark.parametrize("width", [1, 2, 8, 32])
def test_shuffles_stay_in_their_segment(run, width):
    own = np.arange(64)
    first = own - own % width
    for asked in (0, 1, 5, 16, 31, 33, -1):
        by = asked % 32
        expected = [
            first + by % width,
            np.where(own - by >= first, own - by, own),
            np.where(own + by < first + width, own + by, own),
            np.where(own ^ by < first + width, own ^ by, own),  # Earlier segments may be read.
        ]
        assert_array_equal(run("shuffles", 64, 4, asked, width, dtype=np.int64).T, expected, asked)


@pytest.mark.parametrize(("threads", "staying"), [(64, 64), (64, 42), (50, 50)])
def test_votes_count_the_lanes_of_their_mask(run, threads, staying):
    found = run("votes", threads, 6, staying, dtype=np.uint32)
    for own in range(staying):
        lanes = min(32, staying - own // 32 * 32)
        mask, alike = 2**lanes - 1, 0xF << own % 32 // 4 * 4
        expected = [mask, mask & 0xAAAAAAAA, lanes > 20, lanes <= 20, lanes <= 20, mask & alike]
        assert found[own].tolist() == expected


def test_a_warp_function_does_not_wait_for_lanes_that_exited(run):
    assert run("after_exits", 64, 1, dtype=np.uint32).ravel().tolist() == ([31] * 5 + [0] * 27) * 2


def test_halves_of_a_warp_go_their_own_ways_and_meet_again(run):
    expected = [[31 if i < 16 else 120, (200 if i & 1 else 100) + (i ^ 1)] for i in range(32)]
    assert run("halves", 32, 2).tolist() == expected


def test_the_active_mask_of_a_partial_warp_has_only_its_lanes(run):
    assert run("active", 40, 1, dtype=np.uint32).ravel().tolist() == [ALL] * 32 + [0xFF] * 8


def test_atomics(device):
    signed = device.array(np.int32([0, 0, 0, 0, 0, 0, -1, 0, 0, 0]))
    others = [device.zeros(3, np.uint32), *(device.zeros(1, t) for t in ("u8", "f8", "f2"))]
    device.build(SOURCE).atomics(signed, *others, global_size=4096, local_size=128)
    sums = [-4096, -4095 * 2048, -4095, 4095, 255, 4096, -16, 3, 3 * 4095, 8192]
    assert signed.get().tolist() == sums
    # 2048 + 1 is 2048 in half.
    assert [each.get().tolist() for each in others] == [[6, 4, ALL], [2**45], [2048], [2048]]


@np.errstate(all="ignore")
def test_float_to_half_in_each_rounding_mode(run):
    exact = np.arange(0, 0x7C00, 31, np.uint16)[:1022].view(np.float16)
    ties = (exact.astype(np.float32) + np.nextafter(exact, np.float16(np.inf))) / 2
    edges = np.float32([65504, 65519, 65520, 1e30, 1e-30, 2**-25, np.inf, np.nan])
    x = np.concatenate([exact, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), edges])
    x = np.concatenate([x, -x])
    nearest = x.astype(np.float16)
    up = np.where(nearest < x, np.nextafter(nearest, np.float16(np.inf)), nearest)
    down = np.where(nearest > x, np.nextafter(nearest, np.float16(-np.inf)), nearest)
    expected = np.stack([nearest, np.where(x > 0, down, up), up, down], 1)
    bits = np.where(np.isnan(expected), 0x7FFF, expected.view(np.uint16))
    assert_array_equal(run("to_half", x.size, 4, x, dtype=np.float16).view(np.uint16), bits)


@np.errstate(all="ignore")
def test_half_rounds_after_each_operation_and_once_in_fma(run):
    x = np.random.default_rng(0).integers(0, 2**16, (4096, 3), np.uint16).view(np.float16)
    x[:2] = [2048, 1, 1], [3, 683, 2**-24]  # The second is a tie, if made in float.
    a, b, c = x.T
    fused = (a.astype(np.float64) * b + c).astype(np.float16)
    ordered = (a < b) | (a > b)
    larger = np.where(np.isnan(a) | (b > a), b, a)
    expected = [a + b + c, a - b, fused, a * c, b * c, larger, a < b, ordered, a != b]
    assert_array_equal(run("half_arithmetic", 4096, 9, x, dtype=np.float16).T, expected)


def test_conversions_to_integers_saturate(run):
    top, low = 2**31 - 1, -(2**31)
    expected = {
        2.5: [2, 2, 2, 3, 2, 2, 2, 2],
        -3.5: [-3, 0, -4, -3, -4, -3, -4, -3],
        2.0**40: [top, ALL, top, top, top, 2**40, top, top],
        -np.inf: [low, 0, low, low, low, -(2**63), low, low],
        np.nan: [0, 0, 0, 0, 0, -(2**63), low, 0],
    }
    found = run("to_integer", 5, 8, np.float32(list(expected)), dtype=np.int64)
    assert found.tolist() == list(expected.values())


def integer_results(a, b, c):
    def signed(value, bits):
        return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)

    ua, ub = a & ALL, b & ALL
    both = ub << 32 | ua
    return [
        *(ua.bit_count(), 32 - ua.bit_length(), (a & -a).bit_length(), int(f"{ua:032b}"[::-1], 2)),
        *(a * b >> 32, ua * ub >> 32, signed(a, 24) * signed(b, 24), a + b + 1 >> 1),
        *(abs(a - b) + c, min(ua, ub), both << c % 32 >> 32, both >> min(c & ALL, 32)),
        sum((both >> 8 * (c >> 4 * i & 7) & 255) << 8 * i for i in range(4)),
        c + sum(signed(a >> at, 8) * signed(b >> at, 8) for at in (0, 8, 16, 24)),
    ]


def test_integer_intrinsics(run):
    x = np.random.default_rng(0).integers(-(2**31), 2**31, (256, 3), np.int32)
    x[:3] = [0, 0, 0], [-(2**31), 2**31 - 1, 32], [-1, -1, 5]
    expected = [[each & ALL for each in integer_results(*row)] for row in x.tolist()]
    assert_array_equal(run("integers", 256, 14, x, dtype=np.uint32), expected)


def test_float_functions_where_cuda_has_its_own_rule(run):
    (found,) = run("floats", 1, 14, 0.0, np.nan, dtype=np.float32)
    assert found.tolist() == [0, 0, 2, 1.5, 0, 1, 3, 2, 4, 0.5, 0, 1, 3, 1]
    assert np.signbit(found[:2]).tolist() == [True, False]


def test_half2_works_on_each_half(run):
    found = run("half_pairs", 2, 20, np.nan, dtype=np.float16)
    expected = [1, 0, 1, 1, 1, 3, 1, 0, 5, 5, -4, -9, 6, 12, 0, 1, 1, 1]
    assert found.tolist() == [[*expected, 1, 1], [*expected, 0, 0]]


def test_matches_and_reductions_across_a_warp(run):
    assert run("agreement", 32, 7, dtype=np.uint32).tolist() == [[ALL, 1, 0, 0, 400, 3, 31]] * 32


def test_math_functions(run):
    x = 2.5
    expected = [np.exp(x), np.log(x), np.sin(x), np.tanh(x), x**3, np.arctan2(x, 1), 7**0.5, 0.5]
    expected += [10**x, x**-0.5, 0.625, 2, 3, 3]
    # CUDA's guide gives at most 2 ULP for each, and the reference has 1 of its own.
    assert_array_max_ulp(run("library", 1, 14, x, dtype=np.float64)[0], np.array(expected), 3)
