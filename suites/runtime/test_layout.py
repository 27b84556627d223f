"""Vectors and structs lie in memory as OpenCL C 1.2 says (6.1.5, "Alignment of Types")."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import ArgumentError, Device, LocalMemory, Mismatch, assert_close
from kernelgate.testing import Shape, build, cases, full, grid, random_values

pytestmark = pytest.mark.feature("memory")

SOURCE = Path(__file__).with_name("layout.cl")
#: In the order of `report_addresses`. A buffer starts where a long16 may.
ALIGNMENTS = {
    "a buffer of bytes": 128,
    "a buffer of long16": 128,
    "a local argument of bytes": 1,
    "a local argument of int4": 16,
    "a local array of bytes": 1,
    "a local array of float8": 32,
    "a local array with aligned(64)": 64,
    "a private array of bytes": 1,
    "a private array of int4": 16,
    "a constant array of bytes": 1,
    "a constant array of int8": 32,
}
FIELDS = {
    "tag": ("u1", 0),
    "place": ("3u4", 16),
    "samples": ("3u2", 32),
    "total": ("u8", 40),
    "flag": ("u1", 48),
    "count": ("u4", 49),
    "word": ("u4", 56),
    "last": ("2u1", 60),
}
RECORD = np.dtype(
    {
        "names": list(FIELDS),
        "formats": [form for form, _ in FIELDS.values()],
        "offsets": [offset for _, offset in FIELDS.values()],
        "itemsize": 64,
    }
)


@pytest.mark.feature("vectors")
def test_a_vector_is_aligned_to_its_size_and_three_lanes_take_four(device: Device) -> None:
    program = build(device, SOURCE)
    sizes = np.outer([1, 2, 4, 8, 4], [1, 2, 4, 4, 8, 16]).astype(np.int32)
    out = device.empty((*sizes.shape, 2), np.int32)
    program.measure_vectors(out, global_size=1, local_size=1)
    measured = out.get()
    assert_close(measured[..., 0], sizes, what="sizes")
    assert_close(measured[..., 1], sizes, what="offsets after a char")


def test_objects_are_aligned_in_every_address_space(device: Device) -> None:
    program = build(device, SOURCE)
    buffers = device.zeros(3, np.uint8), device.zeros(16, np.int64)
    out = device.empty(len(ALIGNMENTS), np.uint64)
    local = LocalMemory(3), LocalMemory(32)
    program.report_addresses(*buffers, *local, out, global_size=1, local_size=1)
    for (name, alignment), address in zip(ALIGNMENTS.items(), out.get(), strict=True):
        assert_close(np.array([address % alignment]), [0], what=f"bytes that {name} is off by")


@cases(shape=[Shape.of(1), Shape.of(65), *full(Shape.of(1009))])
def test_structs_match_the_hosts_in_buffers_and_by_value(
    device: Device, rng: np.random.Generator, shape: Shape
) -> None:
    program = build(device, SOURCE)
    (n,) = shape.extents
    records = random_values(rng, np.uint8, (n + 1) * RECORD.itemsize).view(RECORD)
    x, step = records[:n], records[n]
    out = device.empty(n, RECORD)
    try:
        program.add_records(device.array(x), step, out, n, **grid(device, n))
    except ArgumentError as refusal:  # A struct of the wrong size, which is what this checks.
        raise Mismatch(f"a record is not {RECORD.itemsize} bytes here: {refusal}") from None
    added = {name: step[name] for name in FIELDS} | {
        "place": step["place"][[2, 0, 1]],
        "word": step["word"] >> 8 & 0xFF,
        "last": step["last"][::-1],
    }
    result = out.get()
    for name in FIELDS:
        assert_close(result[name], x[name] + added[name], what=name)
