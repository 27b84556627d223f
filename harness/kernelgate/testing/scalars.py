"""OpenCL C's scalar types, with their numpy types and gates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.testing.choices import Choice, full
from kernelgate.toolchain.scalars import SCALARS


@dataclass(frozen=True)
class Scalar(Choice):
    name: str
    dtype: np.dtype[Any]

    def __str__(self) -> str:
        return self.name


def _scalar(name: str, *gates: str) -> Scalar:
    return Scalar(name, np.dtype(SCALARS[name]), gates=gates)


CHAR = _scalar("char")
UCHAR = _scalar("uchar")
SHORT = _scalar("short")
USHORT = _scalar("ushort")
INT = _scalar("int")
UINT = _scalar("uint")
LONG = _scalar("long")
ULONG = _scalar("ulong")
HALF = _scalar("half", "fp16")
FLOAT = _scalar("float")
DOUBLE = _scalar("double", "fp64")

# Each type costs a build, so `quick` takes one of each family.
FLOATS = (FLOAT, *full(HALF, DOUBLE))
INTEGERS = (INT, *full(CHAR, UCHAR, SHORT, USHORT, UINT, LONG, ULONG))


def random_values(rng: np.random.Generator, dtype: npt.DTypeLike, *shape: int) -> npt.NDArray[Any]:
    """Integers over their whole range; floats of either sign, from 1/4 to 4 in size.

    No float is so small that dropping it from a short sum hides inside the error bound, and no
    sum or product of two is subnormal, even in half.
    """
    kind: np.dtype[Any] = np.dtype(dtype)
    if kind.kind in "iu":
        limits = np.iinfo(kind)
        return np.asarray(rng.integers(limits.min, limits.max, shape, kind, endpoint=True))
    return np.asarray(rng.choice([-1, 1], shape) * 2 ** rng.uniform(-2, 2, shape), kind)
