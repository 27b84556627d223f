"""get_valid_counts: keep the boxes that score above a threshold and are not background."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.testing import (
    FLOATS,
    GROUP,
    MATRICES,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    grid,
    group_size,
    operation_cases,
    random_values,
)

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("valid_counts.cl")
NO_COLUMN = -1


@dataclass(frozen=True)
class Filter:
    threshold: float
    score_column: int
    id_column: int


def make_boxes(
    rng: np.random.Generator,
    dtype: np.dtype[Any],
    images: int,
    n: int,
    *,
    threshold: float = 0.5,
    score_column: int = 0,
    id_column: int = NO_COLUMN,
) -> tuple[Values, Filter]:
    """A box is four coordinates, a score and perhaps a class id, which is -1 for background."""
    boxes = random_values(rng, dtype, images, n, 5 if id_column == NO_COLUMN else 6)
    # Eighths, so that many scores equal the threshold.
    boxes[..., score_column] = rng.choice([*np.arange(9) / 8, np.nan], (images, n))
    if id_column != NO_COLUMN:
        boxes[..., id_column] = rng.integers(-1, 3, (images, n))
    return boxes, Filter(threshold, score_column, id_column)


def launch_atomic(
    device: Device, program: Program, boxes: Values, rule: Filter
) -> dict[str, Values]:
    images, n, width = boxes.shape
    kept = device.empty(boxes.shape, boxes.dtype)
    indices = device.empty((images, n), np.int32)
    counts = device.zeros(images, np.int32)
    sizes = grid(device, n, images)
    settings = rule.threshold, rule.score_column, rule.id_column
    program.compact(device.array(boxes), kept, indices, counts, n, width, *settings, **sizes)
    program.mark_unused(kept, indices, counts, n, width, **sizes)
    return {"counts": counts.get(), **describe(indices.get(), kept.get())}


def launch_ordered(
    device: Device, program: Program, boxes: Values, rule: Filter
) -> dict[str, Array]:
    images, n, width = boxes.shape
    sizes = grid(device, n, images)
    groups = sizes["global_size"][0] // group_size(device)
    source, kept = device.array(boxes), device.empty(boxes.shape, boxes.dtype)
    ranks, indices = (device.empty((images, n), np.int32) for _ in range(2))
    totals, starts = (device.empty((images, groups), np.int32) for _ in range(2))
    counts = device.empty(images, np.int32)
    settings = rule.threshold, rule.score_column, rule.id_column
    program.rank_in_groups(source, ranks, totals, n, width, *settings, **sizes)
    program.sum_groups(totals, starts, counts, groups, **grid(device, 1, images))
    program.move_in_order(source, ranks, starts, kept, indices, n, width, **sizes)
    program.mark_unused(kept, indices, counts, n, width, **sizes)
    return {"counts": counts, "indices": indices, "boxes": kept}


def in_order(boxes: Values, rule: Filter) -> dict[str, Values]:
    valid = boxes[..., rule.score_column] > rule.threshold
    if rule.id_column != NO_COLUMN:
        valid &= boxes[..., rule.id_column] >= 0
    indices, kept = np.full(valid.shape, -1, np.int32), np.full_like(boxes, -1)
    for image, mask in enumerate(valid):
        chosen = np.flatnonzero(mask)
        indices[image, : chosen.size] = chosen
        kept[image, : chosen.size] = boxes[image, chosen]
    return {"counts": valid.sum(1, np.int32), "indices": indices, "boxes": kept}


def in_any_order(boxes: Values, rule: Filter) -> dict[str, Expected]:
    ordered = in_order(boxes, rule)
    outputs = {"counts": ordered["counts"], **describe(ordered["indices"], ordered["boxes"])}
    return {
        name: Expected(values, ordered=not name.startswith("image"))
        for name, values in outputs.items()
    }


def describe(indices: Values, kept: Values) -> dict[str, Values]:
    """Which slots are unused, and each image's slots with box and index joined in one record."""
    slots = np.empty(indices.shape, [("index", np.int32), ("box", kept.dtype, kept.shape[2:])])
    slots["index"], slots["box"] = indices, kept
    return {"unused slots": indices == -1} | {f"image {i}": row for i, row in enumerate(slots)}


SHAPES = [
    *MATRICES,
    *(
        Shape(shape.extents, {"id_column": 0, "score_column": 1}, level=shape.level)
        for shape in MATRICES
    ),
    Shape.of(2, 131, id_column=5, score_column=4),
    Shape.of(2, 131, threshold=-1),  # All but NaN.
    Shape.of(2, 131, threshold=1),  # None.
]
#: More groups than one group can sum in a single pass.
LONG_ROWS = [Shape.of(1, GROUP * (GROUP + 2) + 1), *full(Shape.of(3, 24571))]

OPERATIONS = [
    Operation(
        "get_valid_counts",
        SOURCE,
        make_boxes,
        launch_atomic,
        in_any_order,
        FLOATS,
        SHAPES,
        gates=("int32_atomics",),
    ),
    Operation(
        "get_valid_counts_ordered",
        SOURCE,
        make_boxes,
        launch_ordered,
        in_order,
        FLOATS,
        [Shape.of(3, 0), *SHAPES, *LONG_ROWS],
    ),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
