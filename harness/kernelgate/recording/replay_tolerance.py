"""How far a replayed launch's floats may lie from the recorded ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

#: By a float's size. OpenCL lets a built-in err by 16 ULP, so two devices may be 32 apart, and
#: these allow for a few in a row. Half's built-ins may err by 4 ULP.
_DEFAULT_RTOL = {2: 8e-3, 4: 1e-5, 8: 2e-14}
#: The `half_` functions, and most under -cl-fast-relaxed-math, may err by 8192 ULP.
_RELAXED_RTOL = 2e-3


@dataclass(frozen=True)
class Tolerance:
    """A float agrees if it is within `atol + rtol * |recorded|`."""

    #: A shell pattern for kernels' names.
    kernels: str = "*"
    #: None is the default of the float's type.
    rtol: float | None = None
    atol: float = 0.0

    def relative(self, size: int, relaxed: bool) -> float:
        if self.rtol is not None:
            return self.rtol
        return _RELAXED_RTOL if relaxed and size == 4 else _DEFAULT_RTOL[size]

    def allows_rounding(self, size: int) -> bool:
        """Whoever asks for less than the default wants no allowance on top of it."""
        return self.rtol is None or self.rtol >= _DEFAULT_RTOL[size]


def tolerance_of(kernel: str, tolerances: Iterable[Tolerance]) -> Tolerance:
    """The first that matches."""
    return next((each for each in tolerances if fnmatchcase(kernel, each.kernels)), Tolerance())
