"""What nvcc declares with no header, on llvm and, if there is one, on a GPU."""

from pathlib import Path

import gmpy2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cuda_functions as functions
from kernelgate.errors import LaunchError, SanitizerFinding

KERNELS = Path(__file__).with_name("kernels")
TYPES = {
    "float32": "float",
    "float64": "double",
    "int32": "int",
    "uint32": "unsigned",
    "int64": "long long",
    "uint64": "Bits",
}
EVERYWHERE = [
    *(*functions.math_library(), *functions.directed_rounding(), *functions.simd()),
    *(*functions.dpx(), *functions.integers(), *functions.wide_integers()),
]
NEWEST = [*functions.pairs_of_floats(), *functions.cycles()]

both = pytest.mark.parametrize("cuda_device", ["sanitized", "gpu"], indirect=True)


def build(device, rows):
    cases = " ".join(
        f"CASE({number}, {TYPES[row.inputs.dtype.name]}, {row.expression})"
        for number, row in enumerate(rows)
    )
    text = f"#define CASES {cases}\n{(KERNELS / 'expressions.cu').read_text()}"
    return device.build(text, language="cuda").evaluate


def expected_of(row):
    size = 8 * row.result().itemsize
    with gmpy2.context(precision=200):
        exact = gmpy2.mpfr if row.inputs.dtype.kind == "f" else int
        values = [row.reference(*map(exact, each)) for each in row.inputs.tolist()]
        if np.issubdtype(row.result, np.integer):
            return np.array([int(each) % 2**size for each in values], np.uint64)
        return np.array([gmpy2.ieee(size).plus(gmpy2.mpfr(each)) for each in values], row.result)


def faults_of(device, kernel, number, row):
    count, columns = row.inputs.shape
    given = np.zeros((count, 4), np.uint64)
    given[:, :columns] = row.inputs.view(f"u{row.inputs.itemsize}")
    out = device.empty(count, np.uint64)
    kernel(out, device.array(given), number, global_size=count, local_size=count)
    found, expected = out.get(), expected_of(row)
    if expected.dtype.kind == "u":
        right = found == expected
    else:
        bits = found.astype(f"u{expected.itemsize}")
        found = bits.view(row.result)
        with np.errstate(all="ignore"):
            near = abs(found - expected) <= (row.atol or row.ulp * np.spacing(abs(expected)))
        right = (bits == expected.view(bits.dtype)) | np.isnan(found) & np.isnan(expected)
        right |= near & bool(row.ulp or row.atol)
    return [
        f"{row.expression} of {row.inputs[i].tolist()} is {found[i]!r}, not {expected[i]!r}"
        for i in np.flatnonzero(~right)[:2]
    ]


@both
def test_each_function_is_within_cudas_bound_of_its_reference(cuda_device):
    rows = EVERYWHERE + (NEWEST if cuda_device.backend == "llvm" else [])
    kernel = build(cuda_device, rows)
    faults = [each for row in enumerate(rows) for each in faults_of(cuda_device, kernel, *row)]
    assert not faults, "\n".join(faults)


def run(device, kernel, shape, *inputs, dtype=np.int32, blocks=1, threads=64):
    out = device.zeros(shape, dtype)
    launch = device.build(KERNELS / "builtins.cu")[kernel]
    launch(out, *map(device.array, inputs), global_size=blocks * threads, local_size=threads)
    return out.get()


@both
def test_cache_hints_load_and_store(cuda_device):
    found = run(cuda_device, "cache_hints", 512, np.arange(0, 512, 8, np.int32))
    assert_array_equal(found, np.arange(512))


@both
def test_a_wait_for_the_clock_ends(cuda_device):
    assert run(cuda_device, "wait_for_the_clock", 2, threads=1).tolist() == [1, 1]


@both
def test_atomics_on_vectors_and_on_sixteen_bytes(cuda_device):
    sums = run(cuda_device, "vector_sums", 10, dtype=np.float32, blocks=2)
    assert sums.tolist() == [128, 256, 384, 4032, 512, -4032, 320, 384, 320, 384]
    swaps = run(cuda_device, "wide_swaps", 6, dtype=np.uint64, blocks=2)
    assert swaps.tolist() == [128, 4032, 9, 10, 7, 8]


@both
def test_atomics_with_an_order_and_a_scope(cuda_device):
    found = run(cuda_device, "ordered_arithmetic", 19, blocks=2).tolist()
    assert found[:6] == [8128, -8128, -127, 127, 127, 128]
    assert found[6:] == [6, 13, 5, 9, 8, 11, 10, 2, 4, 3, 0, 1, 20]


@both
@pytest.mark.parametrize("kernel", ["released", "fenced"])
def test_a_release_and_an_acquire_hand_a_value_over(cuda_device, kernel):
    assert run(cuda_device, kernel, 3, blocks=2, threads=1).tolist() == [42, 1, 42]


@both
def test_a_named_barrier_waits_for_its_count_of_threads(cuda_device):
    found = run(cuda_device, "named_barriers", (128, 2), threads=128)
    assert found.tolist() == [[i ^ 32, i ^ 64] for i in range(128)]


@both
def test_each_block_is_a_cluster_of_its_own(cuda_device):
    found = run(cuda_device, "lone_cluster", (128, 9), blocks=2)
    assert found.tolist() == [[63 - i, b, 2, 1, 1, 0, 0, 0, 0] for b in (0, 1) for i in range(64)]


@pytest.mark.parametrize("cuda_device", ["sanitized"], indirect=True)
@pytest.mark.parametrize(
    ("kernel", "blocks", "threads", "message"),
    [
        ("store_past_the_end", 1, 64, r"(?s)out.of.bounds.*builtins.cu:14"),
        ("relaxed", 2, 1, r"(?s)data race.*builtins.cu:93"),
        ("released_to_the_block", 2, 1, r"(?s)data race.*builtins.cu:94"),
        ("breakpoint", 1, 1, "__brkpt was called"),
    ],
)
def test_a_fault_is_found_at_the_users_line(cuda_device, kernel, blocks, threads, message):
    with pytest.raises((LaunchError, SanitizerFinding), match=message):
        run(cuda_device, kernel, 64, blocks=blocks, threads=threads)
