"""Numbers as constant expressions of OpenCL C."""

import math

from kernelgate.testing import Scalar


def literal(scalar: Scalar, value: float) -> str:
    if scalar.dtype.kind != "f":
        # The least long has no literal: its magnitude is too large for one.
        text = f"(-{-value - 1}L - 1)" if value < 0 else f"{value}UL"
    elif math.isfinite(value):
        text = float(value).hex() + ("f" if scalar.dtype.itemsize == 4 else "")
    else:
        text = "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"
    return f"(({scalar.name}){text})"
