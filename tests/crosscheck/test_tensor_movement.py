"""The references for moving and combining tensors agree with PyTorch's CPU operations."""

import numpy as np
import pytest
import torch

from kernelgate import assert_close
from kernelgate.suites.tensor import test_layout, test_scatter, test_strided
from kernelgate.testing import Expected


def tensor(x):
    return torch.from_numpy(np.array(x))


def elementwise(function):
    return lambda a, b: function(tensor(a), tensor(b))


def divide(a, b):
    return torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc")


def fill(x, start, n, value):
    out = tensor(x)
    out.narrow(0, start, n).fill_(value.item())
    return out


def take_slices(x, slices):
    out = tensor(x)
    for axis, each in enumerate(slices):  # PyTorch's slices cannot step backwards.
        out = out.index_select(axis, torch.tensor(range(x.shape[axis])[each], dtype=torch.long))
    return out


def pad(x, widths, mode, value):
    flat = [width for pair in reversed(widths) for width in pair]
    if mode == "constant":
        return torch.nn.functional.pad(tensor(x), flat, value=value.item())
    name = {"edge": "replicate", "reflect": "reflect", "wrap": "circular"}[mode]
    return torch.nn.functional.pad(tensor(x)[None, None], flat, name)[0, 0]


def gather(function):
    return lambda x, indices, axis: function(tensor(x), axis, tensor(indices % x.shape[axis]))


def scatter(case):
    out = tensor(case.data)
    combine = {
        "update": lambda _, update: update,
        "add": torch.add,
        "sub": torch.sub,
        "mul": torch.mul,
        "div": divide,
    }[case.mode]
    for index, update in zip(case.indices, tensor(case.updates), strict=True):
        at = tuple(np.atleast_1d(index).tolist())
        out[at] = combine(out[at], update)
    return out


IN_PYTORCH = {
    "add": elementwise(torch.add),
    "subtract": elementwise(torch.sub),
    "multiply": elementwise(torch.mul),
    "divide": elementwise(divide),
    "less": elementwise(lambda a, b: torch.lt(a, b).byte()),
    "maximum": elementwise(torch.maximum),
    "minimum": elementwise(torch.minimum),
    "where": lambda mask, a, b: torch.where(tensor(mask).bool(), tensor(a), tensor(b)),
    "permute": lambda x, axes: tensor(x).permute(axes),
    "slice": take_slices,
    "fill": fill,
    "transpose": lambda x: tensor(x).mT,
    "stack": lambda parts, axis: torch.stack([*map(tensor, parts)], axis),
    "unstack": lambda x, axis: {f"part {i}": t for i, t in enumerate(tensor(x).unbind(axis))},
    "concat": lambda parts, axis: torch.cat([*map(tensor, parts)], axis),
    "pad": pad,
    "gather": gather(torch.index_select),
    "gather_elements": gather(torch.gather),
} | {operation.name: scatter for operation in test_scatter.OPERATIONS}


@pytest.mark.parametrize(
    "operation",
    [*test_strided.OPERATIONS, *test_layout.OPERATIONS, *test_scatter.OPERATIONS],
    ids=lambda operation: f"{operation}-{operation.types[0]}",
)
def test_reference_agrees_with_pytorch(operation):
    rng = np.random.default_rng(0)
    for shape in operation.shapes:
        arguments = operation.inputs(rng, operation.types[0].dtype, *shape.extents, **shape.options)
        theirs, ours = IN_PYTORCH[operation.name](*arguments), operation.reference(*arguments)
        if not isinstance(ours, dict):
            theirs, ours = {"result": theirs}, {"result": ours}
        assert theirs.keys() == ours.keys()
        for name, wanted in ours.items():
            rule = dict(vars(wanted if isinstance(wanted, Expected) else Expected(wanted)))
            assert_close(theirs[name].numpy(), rule.pop("values"), **rule, what=f"{shape} {name}")
