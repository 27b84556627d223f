"""A scalar or vector type as a test's parameter."""

from dataclasses import dataclass
from typing import Self

from kernelgate.testing import Choice, Scalar

WIDTHS = (2, 3, 4, 8, 16)


@dataclass(frozen=True)
class Vector(Choice):
    scalar: Scalar
    width: int

    @classmethod
    def of(cls, scalar: Scalar, width: int, level: str = "quick") -> Self:
        return cls(scalar, width, gates=scalar.gates, level=level)

    def __str__(self) -> str:
        return f"{self.scalar.name}{self.width if self.width > 1 else ''}"

    @property
    def slots(self) -> int:
        """Three lanes take the room of four (OpenCL C 1.2, 6.1.5)."""
        return 4 if self.width == 3 else self.width
