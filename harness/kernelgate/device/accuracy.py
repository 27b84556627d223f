"""What a case measured of one function's error. It describes, and never judges the case."""

import math
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kernelgate.errors import ArgumentError

MAX_PROFILE_POINTS = 64


@dataclass(frozen=True, slots=True, kw_only=True)
class Accuracy:
    """The worst error of one function at one type and vector width."""

    function: str
    type: str
    width: int = 1
    #: Infinite for an error that has no size, such as NaN for a number.
    worst: float
    #: None where nothing is promised.
    bound: float | None = None
    #: The arguments that gave the worst error, as they should be shown.
    worst_input: tuple[str, ...] = ()
    #: How many inputs were tried.
    count: int = 0
    unit: str = "ULP"
    #: Points of (first argument, worst error near it). Only drawn, so few digits are kept.
    profile: tuple[tuple[float, float], ...] = ()

    def __post_init__(self) -> None:
        """Numpy's scalars become Python's, which JSON can hold."""
        for name in ("function", "type", "unit"):
            if not isinstance(text := getattr(self, name), str):
                raise ArgumentError(f"Accuracy: {name} must be a string, not {text!r:.60}")
        for name, convert in _CONVERSIONS.items():
            try:
                object.__setattr__(self, name, convert(getattr(self, name)))
            except (TypeError, ValueError, OverflowError) as error:
                raise ArgumentError(f"Accuracy of {self.function}: bad {name}: {error}") from None

    @property
    def beyond(self) -> bool:
        return self.bound is not None and self.worst > self.bound


def _size(value: float) -> float:
    """NaN is infinite, and so is the largest float, which stands for infinity in JSON."""
    size = float(value)
    if size < 0:
        raise ValueError(f"{size} is negative")
    return size if size < sys.float_info.max else math.inf


def _bound(value: float | None) -> float | None:
    return None if value is None or _size(value) == math.inf else float(value)


def _arguments(values: tuple[str, ...]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(map(str, values))


def _profile(points: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
    kept = sorted((_short(x, 4), _short(_size(y), 3)) for x, y in points if math.isfinite(x))
    if len(kept) > MAX_PROFILE_POINTS:
        raise ValueError(f"it has {len(kept)} points, and the most is {MAX_PROFILE_POINTS}")
    return tuple(kept)


def _short(value: float, digits: int) -> float:
    rounded = float(f"{float(value):.{digits}g}")
    return rounded if math.isfinite(rounded) else float(value)


_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "width": operator.index,
    "worst": _size,
    "bound": _bound,
    "worst_input": _arguments,
    "count": operator.index,
    "profile": _profile,
}
