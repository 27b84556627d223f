"""NVIDIA's device libraries and the standard library, on llvm and, if there is one, on a GPU."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kernelgate.errors import LaunchError, SanitizerFinding

GROUPS, LIBRARIES = (Path(__file__).parent / f"kernels/{n}.cu" for n in ("groups", "libraries"))
X = np.random.default_rng(0).integers(0, 100, 256, np.int32)
THREAD = np.arange(256)

both = pytest.mark.parametrize("cuda_device", ["host", "gpu"], indirect=True)


@pytest.fixture
def run(cuda_device):
    def launch(kernel, shape, blocks=1, given=X):
        out, given = cuda_device.zeros(shape, np.int32), cuda_device.array(given)
        program = cuda_device.build([GROUPS, LIBRARIES], options="--expt-relaxed-constexpr")
        program[kernel](out, given, grid=blocks, block=128)
        return out.get()

    return launch


@both
@pytest.mark.parametrize(
    ("kernel", "groups"),
    [
        *((f"tile<{size}>", THREAD // size) for size in (4, 32, 64)),
        ("labelled", THREAD // 32 * 3 + THREAD % 128 % 3),
    ],
)
def test_a_group_reduces_scans_and_votes(run, kernel, groups):
    found = run(kernel, (256, 10), blocks=2)
    for group in set(groups):
        x = X[groups == group]
        expected = [np.arange(x.size), x.size, x.sum(), x.min(), np.bitwise_xor.reduce(x)]
        expected += [x.cumsum(), x.cumsum() - x, x[-1], any(x > 90), all(x > 10)]
        assert_array_equal(found[groups == group].T, np.broadcast_arrays(*expected))


@both
def test_coalesced_threads_share_one_atomic(run):
    found = run("coalesced", 43, given=np.int32([0]))
    assert sorted(found) == list(range(0, 128, 3))


@both
def test_a_group_synchronises_and_shuffles(run):
    rank, eights = THREAD % 8, (X & 1).reshape(-1, 8).repeat(8, axis=0)
    alike, bits = eights == (X & 1)[:, None], 1 << np.arange(8)
    sources = [THREAD ^ 127, THREAD ^ 15, THREAD - (rank > 0), THREAD + (rank < 7), THREAD ^ 5]
    expected = [*X[sources], eights @ bits, alike @ bits, alike.sum(axis=1), THREAD % 128 // 8]
    assert_array_equal(run("exchanges", (256, 9), blocks=2).T, expected)


@both
def test_a_block_copies_asynchronously(run):
    assert_array_equal(run("copies<true>", 256, blocks=2), X[THREAD ^ 127])


@both
def test_the_standard_library(run):
    x = X[:128]
    expected = [x, x**2, x, x // 2, x + 1, x.clip(50), x.clip(0, 50), x.clip(30), x.clip(20, 30)]
    expected += [x * (x % 3 + 1), x + 3, 1, 1]
    assert_array_equal(run("standard", (128, 13)).T, np.broadcast_arrays(*expected))


@both
def test_libcudacxx(run):
    x = X[:128]
    ones = [each.bit_count() for each in x.tolist()]
    expected = [x, x * (x % 3 + 1), 3 * x + 1, x**2 - 1, 2 * x, ones, 1]
    assert_array_equal(run("libcudacxx", (128, 7)).T, np.broadcast_arrays(*expected))


@both
def test_cuda_atomic_counts_and_locks(run):
    x = X[:128]
    assert run("atomics", 3, blocks=2).tolist() == [2 * x.sum(), x.max(), x.max()]
    assert run("locked<true>", 2, blocks=5).tolist() == [0, 5]


@both
def test_cuda_barrier_and_pipeline_wait_for_their_copies(run):
    assert_array_equal(run("barriers<true>", (128, 2)).T, [X[127::-1]] * 2)
    assert_array_equal(run("pipelined<true>", 256), X)
    assert_array_equal(run("pipelined_by_the_block", 256), X[THREAD ^ 127])


@both
def test_cub_reduces_scans_and_sorts(run):
    x, thread = X[:128], THREAD[:128]
    warps, first = x.reshape(4, 32), thread == 0
    expected = [warps.sum(axis=1).repeat(32) * (thread % 32 == 0), warps.cumsum(axis=1).ravel()]
    expected += [x.cumsum() - x, x.sum() * first, x.max() * first]
    assert_array_equal(run("primitives<true>", (128, 5)).T, expected)
    assert_array_equal(run("sorts", 256, given=X - 50), np.sort(X - 50))
    assert_array_equal(run("merges", 256), np.sort(X))


@pytest.mark.parametrize("cuda_device", ["host"], indirect=True)
@pytest.mark.parametrize(
    ("source", "kernel", "fault", "comment"),
    [
        (GROUPS, "tile_for_block", "data race|uninitialised", "Reads another tile's."),
        (GROUPS, "absent_from_reduce", "warp divergence", "Half a warp."),
        (GROUPS, "copies<false>", "data race|uninitialised|copy", "Reads too early."),
        (LIBRARIES, "locked<false>", "data race", "Under the lock."),
        (LIBRARIES, "barriers<false>", "data race|uninitialised|copy", "After the barrier."),
        (LIBRARIES, "pipelined<false>", "uninitialised|copy", "From the stage."),
        (LIBRARIES, "primitives<false>", "data race", "Reuses."),
    ],
)
def test_a_fault_is_found_at_the_users_line(run, source, kernel, fault, comment):
    line = source.read_text().partition(f"// {comment}")[0].count("\n") + 1
    with pytest.raises((LaunchError, SanitizerFinding), match=fault) as raised:
        run(kernel, 1024, blocks=2 if "locked" in kernel else 1)
    assert f"{source.name}:{line}" in str(raised.value)
