"""C++ idioms in device code. Every value is an integer below 2**24, so each type is exact."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import DOUBLE, FLOAT, INT, LONG, Choice, Scalar, Values, cases, grid, shrunk

pytestmark = [
    pytest.mark.feature("front_end"),
    pytest.mark.only_on("cuda", "hip", "llvm", reason="it is CUDA source"),
]

SOURCE = Path(__file__).with_name("idioms.cu")
COUNT = 1009
LARGEST = 1000


@dataclass(frozen=True)
class Idiom(Choice):
    kernel: str
    reference: Callable[[Values, Values], Values]
    generic: bool = False

    def __str__(self) -> str:
        return f"generic_{self.kernel}" if self.generic else self.kernel


def remainder_and_bits(a: Values, b: Values) -> Values:
    bits = np.unpackbits(b.astype(np.int32).view(np.uint8)).reshape(-1, 32)
    return np.asarray(np.fmod(a, 8) + bits.sum(axis=1, dtype=np.int64))


IDIOMS = (
    Idiom("functor", lambda a, b: 3 * a + b),
    Idiom("lambdas", lambda a, b: 4 * a - 2 * b),
    Idiom("lambdas", lambda a, b: 4 * a - 2 * b, generic=True),
    Idiom("constant_expressions", lambda a, b: (a % 16) ** 2 + b**2),
    Idiom("parameter_packs", lambda a, b: a - 2 * b),
    Idiom("implicit_members", lambda a, b: a - 2 * b),
    Idiom("operators", lambda a, b: a**2 - b**2 - b + 2 * a * b),
    Idiom("overloads", remainder_and_bits),
)


@cases(operation=IDIOMS, scalar=(INT, LONG, FLOAT, DOUBLE))
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Idiom, scalar: Scalar
) -> None:
    program = device.build(SOURCE, {"T": scalar.name, "GENERIC_LAMBDAS": int(operation.generic)})
    n = shrunk(device, COUNT)
    # Without zeros, as an integer reference cannot give the sign of a floating one.
    a, b = rng.integers(1, LARGEST, (2, n), endpoint=True) * rng.choice([-1, 1], (2, n))
    inputs = [device.array(each.astype(scalar.dtype)) for each in (a, b)]
    out = device.empty(n, scalar.dtype)
    getattr(program, operation.kernel)(*inputs, out, n, **grid(device, n))
    assert_close(out.get(), operation.reference(a, b).astype(scalar.dtype))
