"""The vision suite's references against PyTorch's operations.

PyTorch itself has no non-maximum suppression, so that is put together here by another method.
"""

import numpy as np
import pytest
import torch

from kernelgate.suites.vision import test_nms as nms
from kernelgate.suites.vision import test_valid_counts as valid_counts


def test_valid_boxes_are_those_that_a_mask_selects():
    rng = np.random.default_rng(0)
    boxes, rule = valid_counts.make_boxes(rng, np.float32, 3, 131, id_column=0, score_column=1)
    ours = valid_counts.in_order(boxes, rule)
    for i, image in enumerate(torch.from_numpy(boxes)):
        mask = (image[:, 1] > 0.5) & (image[:, 0] >= 0)
        count = ours["counts"][i]
        np.testing.assert_array_equal(ours["boxes"][i, :count], image[mask].numpy())
        assert ours["indices"][i, :count].tolist() == mask.nonzero().ravel().tolist()


def iou_by_counting_cells(boxes):
    x1, y1, x2, y2 = (boxes[:, 2:] / 128).T[..., None]
    middles = torch.arange(-4, 16) + 0.5
    columns, rows = (middles - x1) * (middles - x2) < 0, (middles - y1) * (middles - y2) < 0
    cells = (columns[:, None] & rows[..., None]).flatten(1)
    return (cells[:, None] & cells).sum(2) / (cells[:, None] | cells).sum(2).clamp(min=1)


@pytest.mark.parametrize(
    "settings", [{}, {"force": True}, {"iou": 0}, {"iou": 0.25, "top_k": 70, "max_output": 20}]
)
def test_survivors_are_the_fixed_point_of_suppression(settings):
    (boxes,), _, rule = nms.make_boxes(np.random.default_rng(0), np.float32, 1, 257, **settings)
    order = torch.from_numpy(boxes[:, 1]).argsort(descending=True, stable=True)[: rule.top_k]
    best = torch.from_numpy(boxes)[order]
    iou = iou_by_counting_cells(best)
    assert (iou == rule.iou).any()
    suppresses = ((iou > rule.iou) & ((best[:, None, 0] == best[:, 0]) | rule.force)).triu(1)
    alive = torch.ones(len(order), dtype=torch.bool)
    for _ in order:
        alive = ~suppresses[alive].any(0)
    assert nms.survivors(boxes, rule) == order[alive][: rule.max_output].tolist()
