"""Non-maximum suppression. The inputs leave no decision to rounding, so results are exact."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, LocalMemory, Program
from kernelgate.testing import (
    FLOATS,
    GROUP,
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    grid,
    operation_cases,
)

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("nms.cl")
CLASS, SCORE, CORNERS = 0, 1, slice(2, 6)
NO_LIMIT = 2**31 - 1

# An area takes 3 roundings and the union 2 more, on terms that add up to at most 3 unions: 15.
# With the intersection's 3 and the product's 1, the kernel's IoU is within 19 roundoffs of
# float32. Whole-number corners and a threshold in eighths round nowhere.
UNDECIDED = 32 * 2.0**-24


@dataclass(frozen=True)
class Rule:
    #: A box is dropped if its intersection over union (IoU) with a better one is above this.
    iou: float = 0.5
    #: Whether a box suppresses those of other classes too.
    force: bool = False
    #: Only so many of the best boxes take part.
    top_k: int = NO_LIMIT
    max_output: int = NO_LIMIT


def make_boxes(
    rng: np.random.Generator,
    dtype: np.dtype[Any],
    images: int,
    n: int,
    *,
    fractions: bool = False,
    **settings: Any,
) -> tuple[Values, Values, Rule]:
    """Boxes, and how many of each image's are valid. The rest look as good, and must be ignored."""
    rule = Rule(**settings)
    boxes = np.empty((images, n, 6), dtype)
    boxes[..., CLASS] = rng.integers(0, 3, (images, n))
    boxes[..., SCORE] = rng.integers(-8, 24, (images, n)) / 16  # Many are equal.
    # Small boxes on a crowded grid: many an IoU equals the threshold, and some boxes are empty.
    corner = rng.integers(-2, int(n**0.5 / 4), (images, n, 2))
    size = rng.choice(5, (images, n, 2), p=[0.04, 0.16, 0.3, 0.2, 0.3])
    corners = np.stack([corner, corner + size], axis=2)
    corners = rng.permuted(corners, axis=2).reshape(images, n, 4)
    jitter = rng.random(corners.shape) if fractions else 0
    boxes[..., CORNERS] = 128 * (corners + jitter)  # Their areas are too large for a half.
    if fractions:
        for image in boxes:
            image[(abs(iou_of_pairs(image) - rule.iou) < UNDECIDED).any(1), CORNERS] = 0
    valid_counts = rng.integers(n // 2, n, images, np.int32, endpoint=True)
    valid_counts[:1], valid_counts[2:3] = n, 0
    return boxes, valid_counts, rule


def launch_indices(
    device: Device, program: Program, boxes: Values, valid_counts: Values, rule: Rule
) -> dict[str, Array]:
    images, n, _ = boxes.shape
    words = n // 32 + 1  # Never none: local memory cannot be empty.
    source, valid = device.array(boxes), device.array(valid_counts)
    order, indices = (device.empty((images, n), np.int32) for _ in range(2))
    mask, counts = device.empty((images, n, words), np.uint32), device.empty(images, np.int32)
    program.sort_by_score(source, valid, order, n, **grid(device, n, images))
    overlaps = rule.top_k, rule.iou, int(rule.force)
    program.find_overlaps(
        source, valid, order, mask, n, *overlaps, **grid(device, n, images, words)
    )
    buffers = valid, order, mask, indices, counts, LocalMemory(4 * words)
    program.sweep(*buffers, n, words, rule.top_k, rule.max_output, **grid(device, 1, images))
    return {"counts": counts, "indices": indices}


def launch_boxes(
    device: Device, program: Program, boxes: Values, valid_counts: Values, rule: Rule
) -> Array:
    images, n, _ = boxes.shape
    indices = launch_indices(device, program, boxes, valid_counts, rule)["indices"]
    kept = device.empty(boxes.shape, boxes.dtype)
    program.gather(device.array(boxes), indices, kept, n, **grid(device, n, images))
    return kept


def iou_of_pairs(boxes: Values) -> Values:
    """0 for two empty boxes."""
    corners = boxes[:, CORNERS].astype(np.float64).reshape(-1, 2, 2)
    low, high = corners.min(1), corners.max(1)
    areas = (high - low).prod(1)
    shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(2)
    union = areas[:, None] + areas - shared
    return np.asarray(shared / np.where(union > 0, union, 1))


def survivors(boxes: Values, rule: Rule) -> list[int]:
    rivals = iou_of_pairs(boxes) > rule.iou
    if not rule.force:
        rivals &= boxes[:, None, CLASS] == boxes[:, CLASS]
    kept: list[int] = []
    for index in np.argsort(-boxes[:, SCORE], kind="stable")[: rule.top_k]:
        if not rivals[index, kept].any():
            kept.append(int(index))
    return kept[: rule.max_output]


def kept_indices(boxes: Values, valid_counts: Values, rule: Rule) -> dict[str, Values]:
    indices = np.full(boxes.shape[:2], -1, np.int32)
    for image, count in enumerate(valid_counts):
        kept = survivors(boxes[image, :count], rule)
        indices[image, : len(kept)] = kept
    return {"counts": (indices >= 0).sum(1, np.int32), "indices": indices}


def kept_boxes(boxes: Values, valid_counts: Values, rule: Rule) -> Values:
    indices = kept_indices(boxes, valid_counts, rule)["indices"][..., None]
    return np.where(indices < 0, -1, np.take_along_axis(boxes, indices, axis=1))


BASIC_SHAPES = [
    Shape.of(3, 0),
    Shape.of(1, 1),
    Shape.of(4, GROUP + 1),
    Shape.of(2, 131, force=True, top_k=70),
]
MORE_SHAPES = [
    Shape.of(5, 7),
    Shape.of(4, GROUP - 1),
    Shape.of(2, GROUP),
    Shape.of(2, 257),
    Shape.of(2, 131, force=True),
    Shape.of(2, 131, top_k=33),
    Shape.of(2, 131, max_output=20),
    Shape.of(2, 131, iou=0),  # Boxes that only touch both stay.
    Shape.of(2, 131, iou=0.25),
    Shape.of(2, 131, iou=1),  # Even equal boxes stay.
    Shape.of(2, 131, iou=0.3, fractions=True),
    *full(
        Shape.of(2, 131, top_k=0),
        Shape.of(2, 131, top_k=1),
        Shape.of(2, 131, max_output=0),
        Shape.of(GROUP + 3, 33),
        Shape.of(2, 1009, iou=0.45, fractions=True, force=True, top_k=400, max_output=100),
        Shape.of(1, 32 * (GROUP + 1) + 3),  # More words in a row than work-items in a group.
    ),
]

OPERATIONS = [
    Operation(
        "nms_indices",
        SOURCE,
        make_boxes,
        launch_indices,
        kept_indices,
        FLOATS,
        [*BASIC_SHAPES, *MORE_SHAPES],
        sanitized_groups=2,
    ),
    Operation(
        "nms_boxes",
        SOURCE,
        make_boxes,
        launch_boxes,
        kept_boxes,
        FLOATS,
        BASIC_SHAPES,
        sanitized_groups=2,
    ),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
