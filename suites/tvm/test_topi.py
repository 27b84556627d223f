"""TOPI's operators, with TVM's default schedules, against numpy.

TVM 0.27's GPU cumsum has a data race, which these tests report: see docs/api.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from kernelgate import Device, assert_close, tvm
from kernelgate.numerics.bounds import dot_bound, sum_bound
from kernelgate.testing import FLOAT, Expected, Values, random_values

from ..nn.bounded import Bounded

pytestmark = pytest.mark.feature("tensor_kernels")

Generator = np.random.Generator
THRESHOLD = 0.5


@dataclass(frozen=True)
class Operator:
    name: str
    #: `(topi, *placeholders)` gives the output tensors, or a PrimFunc.
    compute: Callable[..., Any]
    inputs: Callable[[Generator], Sequence[Values]]
    #: `(*inputs)` gives a reference for each output. A bare array must be met exactly.
    reference: Callable[..., Sequence[Expected | Values]]
    #: Smaller inputs, where `inputs` would take a sanitizer too long.
    sanitized_inputs: Callable[[Generator], Sequence[Values]] | None = None

    def __str__(self) -> str:
        return self.name

    def tensors(self, *placeholders: Any) -> Any:
        from tvm import topi  # Not before a case runs, so the case list needs no TVM.

        return self.compute(topi, *placeholders)


def on_gpu() -> bool:
    from tvm.target import Target

    return "gpu" in Target.current().keys


def for_target(topi: Any) -> Any:
    """The operators that TOPI writes by hand have a second form for GPUs."""
    return topi.gpu if on_gpu() else topi


def get_valid_counts(topi: Any, boxes: Any) -> Any:
    """TOPI has no GPU form of it, and no default schedule makes a kernel. One thread runs it."""
    from tvm import te, tirx

    outputs = topi.vision.get_valid_counts(boxes, THRESHOLD, id_index=0, score_index=1)
    function = te.create_prim_func([boxes, *outputs])
    if on_gpu():
        axis, one = te.thread_axis("blockIdx.x"), tirx.const(1, "int32")
        function = function.with_body(
            tirx.AttrStmt(axis, "thread_extent", one, function.body.block.body)
        )
    return function.with_attr("tirx.is_scheduled", True)


def floats(*shapes: tuple[int, ...]) -> Callable[[Generator], list[Values]]:
    return lambda rng: [random_values(rng, FLOAT.dtype, *shape) for shape in shapes]


def wide(values: Values) -> Values:
    return values.astype(np.float64)


def row_sums(x: Values) -> list[Expected]:
    return [Expected(wide(x).sum(1), bound=sum_bound(x, 1))]


def product(a: Values, b: Values) -> list[Expected]:
    return [Expected(wide(a) @ wide(b), bound=dot_bound(a, b))]


def softmax(x: Values) -> list[Expected | Values]:
    """A running error bound, with the larger of OpenCL's and CUDA's for exp and division."""
    powers = (Bounded.exact(x) - x.max(1, keepdims=True)).exp()
    return [(powers / powers.sum(1)).expected(x.dtype)]


def convolution(images: Values, filters: Values) -> list[Expected]:
    """Stride 1 and padding 1. Each output is the dot product of a window and a filter."""
    padded = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.moveaxis(sliding_window_view(padded, filters.shape[2:], (2, 3)), 1, 3)
    rows = windows.reshape(*windows.shape[:3], -1)
    columns = filters.reshape(len(filters), -1).T
    exact, bound = wide(rows) @ wide(columns), dot_bound(rows, columns)
    return [Expected(np.moveaxis(exact, 3, 1), bound=np.moveaxis(bound, 3, 1))]


def scatter_inputs(rng: Generator) -> list[Values]:
    """More updates than rows, so rows repeat. Small whole numbers add exactly in any order."""
    data, updates = (rng.integers(1, 100, (n, 131)).astype(np.float32) for n in (5, 9))
    return [data, rng.integers(0, 5, (1, 9), np.int32), updates]


def scattered(data: Values, indices: Values, updates: Values) -> list[Values]:
    result = data.copy()
    np.add.at(result, indices[0], updates)
    return [result]


def prefix_sums(x: Values) -> list[Expected]:
    """Each prefix has the bound of a sum in any order."""
    bounds = [sum_bound(x[:, : end + 1], 1) for end in range(x.shape[1])]
    return [Expected(wide(x).cumsum(1), bound=np.stack(bounds, 1))]


def box_inputs(rng: Generator) -> list[Values]:
    """A class id, which is -1 for background, a score that may equal the threshold, and corners."""
    boxes = random_values(rng, FLOAT.dtype, 2, 131, 6)
    boxes[..., 0] = rng.integers(-1, 3, boxes.shape[:2])
    boxes[..., 1] = rng.integers(0, 9, boxes.shape[:2]) / 8
    return [boxes]


def valid_boxes(boxes: Values) -> list[Values]:
    valid = (boxes[..., 0] >= 0) & (boxes[..., 1] > THRESHOLD)
    kept, indices = np.full_like(boxes, -1), np.full(valid.shape, -1, np.int32)
    for image, mask in enumerate(valid):
        chosen = np.flatnonzero(mask)
        kept[image, : chosen.size], indices[image, : chosen.size] = boxes[image, chosen], chosen
    return [valid.sum(1, np.int32), kept, indices]


# No extent is a multiple of a tile or a group, and a row of 300 is longer than an OpenCL group.
OPERATORS = [
    Operator(
        "add",
        lambda topi, a, b: topi.add(a, b),
        floats((5, 300), (300,)),
        lambda a, b: [a + b],  # Correctly rounded everywhere.
    ),
    Operator("sum", lambda topi, x: topi.sum(x, axis=1), floats((5, 300)), row_sums),
    Operator("matmul", lambda topi, a, b: topi.matmul(a, b), floats((33, 19), (19, 37)), product),
    Operator("softmax", lambda topi, x: topi.nn.softmax(x), floats((3, 300)), softmax),
    Operator(
        "conv2d",
        lambda topi, images, filters: topi.nn.conv2d(images, filters, 1, 1, 1),
        floats((2, 3, 7, 9), (5, 3, 3, 3)),
        convolution,
    ),
    Operator(
        "scatter_nd",
        lambda topi, *tensors: for_target(topi).scatter_nd(*tensors, "add"),
        scatter_inputs,
        scattered,
    ),
    Operator(
        "sort", lambda topi, x: for_target(topi).sort(x), floats((2, 300)), lambda x: [np.sort(x)]
    ),
    Operator(
        "cumsum",
        lambda topi, x: for_target(topi).cumsum(x, axis=1),
        floats((256, 300)),  # On a CPU, a race shows only if groups are many enough to overlap.
        prefix_sums,
        sanitized_inputs=floats((3, 300)),
    ),
    Operator("get_valid_counts", get_valid_counts, box_inputs, valid_boxes),
]


@pytest.mark.gate("strict_math")
@pytest.mark.parametrize("operator", OPERATORS, ids=str)
def test_matches_numpy(device: Device, rng: Generator, operator: Operator) -> None:
    small = operator.sanitized_inputs if device.sanitized else None
    inputs = (small or operator.inputs)(rng)
    outputs = tvm.run(device, operator.tensors, *inputs)
    for i, (output, wanted) in enumerate(zip(outputs, operator.reference(*inputs), strict=True)):
        rule = wanted if isinstance(wanted, Expected) else Expected(wanted)
        assert_close(output, rule.values, ulp=rule.ulp, bound=rule.bound, what=f"output {i}")
