"""The references for bf16 and fp8 agree with PyTorch's types."""

import numpy as np
import pytest
import torch

from kernelgate import assert_close
from kernelgate.suites.fp16.narrow_formats import BF16, E4M3, E5M2

pytestmark = pytest.mark.parametrize(
    ("form", "dtype"),
    [(BF16, torch.bfloat16), (E4M3, torch.float8_e4m3fn), (E5M2, torch.float8_e5m2)],
    ids=str,
)


def test_every_pattern_has_pytorchs_value(form, dtype):
    patterns = np.arange(256**dtype.itemsize).astype(f"i{dtype.itemsize}")
    assert_close(form.values(), torch.from_numpy(patterns).view(dtype).float().numpy())


def test_saturating_is_clamping_and_then_pytorchs_rounding(form, dtype):
    x, largest = form.hard_to_round(), torch.finfo(dtype).max
    expected = torch.from_numpy(x).clamp(-largest, largest).to(dtype).float().numpy()
    assert_close(form.round(x, saturate=True), expected)
