"""The casts suite's references against PyTorch's CPU operations."""

import numpy as np
import pytest
import torch

from kernelgate import assert_close
from kernelgate.suites.casts import test_complex as arithmetic
from kernelgate.suites.casts import test_dynamic as dynamic


@pytest.mark.filterwarnings("ignore:Casting complex values to real")
@pytest.mark.parametrize("target", dynamic.TYPES, ids=str)
@pytest.mark.parametrize("source", dynamic.TYPES, ids=str)
def test_cast_agrees(source, target):
    x = dynamic.make_inputs(np.random.default_rng(0), source, target, denormals=True)
    if target.name == "half" and "fp64" in source.gates:
        # PyTorch goes by way of float, and so may round twice. Keep what float holds.
        with np.errstate(all="ignore"):
            x = x[x.real.astype(np.float32) == x.real]
    assert x.size > 20
    theirs = torch.from_numpy(x).to(getattr(torch, target.dtype.name))
    assert_close(theirs.numpy(), dynamic.cast(x, target))


@pytest.mark.parametrize("scalar", arithmetic.TYPES, ids=str)
@pytest.mark.parametrize("operation", arithmetic.OPERATIONS, ids=str)
def test_complex_arithmetic_agrees(operation, scalar):
    function = {
        "add": torch.add,
        "multiply": torch.mul,
        "exact_multiply": torch.mul,
        "divide": torch.div,
        "abs": torch.abs,
    }[operation.name]
    arguments = operation.inputs(np.random.default_rng(0), scalar.dtype, 1009)
    if operation.name == "add":
        # PyTorch multiplies the second term by 1 + 0j, which spreads NaN and loses -0.
        ordinary = (np.isfinite(arguments) & np.not_equal(arguments, 0)).all((0, 2))
        arguments = [parts[ordinary] for parts in arguments]
    theirs = function(*(torch.view_as_complex(torch.from_numpy(parts)) for parts in arguments))
    theirs = torch.view_as_real(theirs) if theirs.is_complex() else theirs
    ours = operation.reference(*arguments)
    assert_close(
        theirs.numpy(), ours.values, ulp=ours.ulp, bound=ours.bound, signed_zero=ours.signed_zero
    )
