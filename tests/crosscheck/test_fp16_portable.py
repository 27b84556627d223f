"""The references of the fp16 suite's portable kernels against PyTorch's CPU operations."""

import numpy as np
import pytest
import torch

from kernelgate import assert_close
from kernelgate.suites.fp16 import test_arithmetic as sums
from kernelgate.suites.fp16 import test_elementwise as elementwise
from kernelgate.suites.fp16 import test_matmul as matmul

HALF = np.dtype(np.float16)
#: The functions that PyTorch has under another name.
RENAMED = {
    "negate": torch.neg,
    "fma": lambda a, b, c: torch.addcmul(c, a, b),
    "choose": lambda a, b, c: torch.where(a < b, a, c),
    "equal": torch.eq,
    "fabs": torch.abs,
    "rint": torch.round,
    "exp10": lambda a: torch.pow(10, a),
}
ABSENT = {"isunordered", "isnormal", "round"}
FUNCTIONS = [*elementwise.ARITHMETIC, *elementwise.COMPARISONS, *elementwise.MATH]


@pytest.mark.parametrize("function", [f for f in FUNCTIONS if f.name not in ABSENT], ids=str)
def test_function_agrees(function):
    x = elementwise.make_arguments(np.random.default_rng(0), function.arity, "full")
    theirs = RENAMED.get(function.name) or getattr(torch, function.name)
    result = theirs(*torch.from_numpy(x).double()).numpy()
    ours = elementwise.evaluate(function, x)
    # Two float64 libraries, each within a few ULP.
    assert_close(result, ours, ulp=8, signed_zero=function.signed_zero)


@pytest.mark.parametrize("operation", matmul.OPERATIONS, ids=str)
def test_matmul_agrees(operation):
    a, b = operation.inputs(np.random.default_rng(0), HALF, 17, 67, 23)
    product = torch.from_numpy(a).float() @ torch.from_numpy(b).float()
    for name, theirs in {"float": product, "half": product.half()}.items():
        ours = operation.reference(a, b)[name]
        assert_close(theirs.numpy(), ours.values, ulp=ours.ulp, bound=ours.bound)


@pytest.mark.parametrize("operation", [op for op in sums.OPERATIONS if "sum" in op.name], ids=str)
def test_row_sum_agrees(operation):
    (x,) = operation.inputs(np.random.default_rng(0), HALF, *operation.shapes[-1].extents)
    ours = operation.reference(x)
    theirs = torch.from_numpy(x).float().sum(1).half()
    assert_close(theirs.numpy(), ours.values, ulp=ours.ulp, bound=ours.bound)
