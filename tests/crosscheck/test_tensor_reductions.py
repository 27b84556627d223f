"""PyTorch on the CPU meets the references of reductions, scans, sorts and histograms."""

import numpy as np
import pytest
import torch

from kernelgate import assert_close
from kernelgate.suites.tensor import test_histogram, test_reductions, test_scan, test_sorting
from kernelgate.testing import Expected


def widened(x):
    """The kernels accumulate halves in float."""
    return x.float() if x.dtype == torch.half else x


def exclusive_scan(x, axis):
    shifted = torch.nn.functional.pad(widened(x), (1, 0))[:, :-1]
    return shifted.cumsum(axis).to(x.dtype)


def sort(x, k, descending):
    values, indices = x.sort(stable=True, descending=descending)
    return {"values": values, "indices": indices.int()}


def top_k(x, k, descending):
    """`topk` settles ties in no stated way, so its values are compared, and the sort's indices."""
    indices = sort(x, k, descending)["indices"][:, :k]
    values = x.gather(1, indices.long())
    torch.testing.assert_close(
        values, x.topk(k, largest=descending).values, rtol=0, atol=0, equal_nan=True
    )
    return {"values": values, "indices": indices}


def unique(x):
    """PyTorch gives NaNs no order, so they are put last, one by one."""
    nan = x.isnan()
    numbers, places = x[~nan].unique(return_inverse=True)
    inverse = torch.empty(len(x), dtype=torch.long)
    inverse[~nan], inverse[nan] = places, len(numbers) + torch.arange(nan.sum())
    counts = inverse.bincount()
    firsts = torch.full_like(counts, len(x)).scatter_reduce(
        0, inverse, torch.arange(len(x)), "amin"
    )
    places = {"firsts": firsts, "inverse": inverse, "counts": counts}
    return {"values": x[firsts], **{name: each.int() for name, each in places.items()}}


def histogram(x, edges):
    return torch.histogram(x[x.isfinite()].double(), edges.double()).hist.int()


TORCH = {
    "sum": lambda x, axis: widened(x).sum(axis).to(x.dtype),
    "product": lambda x, axis: widened(x).prod(axis).to(x.dtype),
    "mean": lambda x, axis: widened(x).mean(axis).to(x.dtype),
    "min": torch.amin,
    "max": torch.amax,
    "argmin": lambda x, axis: x.argmin(axis).int(),
    "argmax": lambda x, axis: x.argmax(axis).int(),
    "inclusive_scan": lambda x, axis: widened(x).cumsum(axis).to(x.dtype),
    "exclusive_scan": exclusive_scan,
    "sort": sort,
    "top_k": top_k,
    "unique": unique,
    "local_histogram": histogram,
    "global_histogram": histogram,
}
MODULES = test_reductions, test_scan, test_sorting, test_histogram


def named(result):
    return result if isinstance(result, dict) else {"result": result}


@pytest.mark.parametrize(
    ("operation", "scalar"),
    [
        (operation, scalar)
        for module in MODULES
        for operation in module.OPERATIONS
        for scalar in operation.types
        if scalar.name in ("half", "float", "double", "int")
    ],
    ids=str,
)
def test_pytorch_meets_the_reference(operation, scalar):
    rng = np.random.default_rng(0)
    for shape in operation.shapes:
        arguments = operation.inputs(rng, scalar.dtype, *shape.extents, **shape.options)
        tensors = [torch.tensor(a) if isinstance(a, np.ndarray) else a for a in arguments]
        results = named(TORCH[operation.name](*tensors))
        for name, wanted in named(operation.reference(*arguments)).items():
            rule = wanted if isinstance(wanted, Expected) else Expected(wanted)
            assert_close(
                results[name].numpy(),
                rule.values,
                bound=rule.bound,
                signed_zero=rule.signed_zero,
                what=f"{name} of {shape}",
            )
