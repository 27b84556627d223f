"""All the wrong values of a math function, summed up by kind, size and place.

A known failure's `message` can so describe one defect, and fail to match any other beside it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from kernelgate.numerics.formats import Mask, Values


class FaultKind(Enum):
    BOUND = "beyond the bound"
    SUBNORMAL = "beyond the bound, for a subnormal result"
    EDGE = "wrong edge value"
    SIGN = "wrong sign of zero"
    LANES = "right when all lanes are equal"


@dataclass(frozen=True)
class FaultGroup:
    """The wrong values of one kind, in one output."""

    output: str
    kind: FaultKind
    count: int
    #: The largest, in ULP.
    error: float
    #: The lowest and highest first argument in each class of `_classes` that has any.
    spans: dict[int, tuple[float, float]]
    #: Of `FaultKind.LANES`: each vector has a lane at least so large, and one at most so small.
    large: float
    small: float
    #: And each has a lane that is a zero, a subnormal number, an infinity or a NaN.
    special: bool

    def __add__(self, other: "FaultGroup") -> "FaultGroup":
        spans = self.spans | other.spans
        for key in self.spans.keys() & other.spans.keys():
            ends = (*self.spans[key], *other.spans[key])
            spans[key] = min(ends), max(ends)
        return FaultGroup(
            self.output,
            self.kind,
            self.count + other.count,
            max(self.error, other.error),
            spans,
            min(self.large, other.large),
            max(self.small, other.small),
            self.special and other.special,
        )

    def __str__(self) -> str:
        text = f"{self.kind.value}{f' (the {self.output})' if self.output else ''}: {self.count:,}"
        if self.kind is FaultKind.LANES:
            sizes = f"a lane of size >= {self.large:.3e} and one <= {self.small:.3e}"
            special = ", and one that is not a normal number" if self.special else ""
            return f"{text}, each in a vector with {sizes}{special}"
        if 0 < self.error < np.inf:
            text += f", by up to {self.error:.4g} ULP"
        places = (_span(key, *ends) for key, ends in sorted(self.spans.items()))
        return f"{text}, at {', '.join(places)}"


def group_of(
    output: str, kind: FaultKind, x: Values, errors: Values, vectors: Values
) -> FaultGroup:
    """For each wrong value, `x` has its first argument and `vectors` a row of all the lanes."""
    x = x.astype(np.float64)
    spans = {
        key: (float(x[members].min()), float(x[members].max()))
        for key, members in enumerate(_classes(x))
        if members.any()
    }
    sizes = np.where(np.isnan(vectors), np.inf, abs(vectors))
    large, small = float(sizes.max(1).min()), float(sizes.min(1).max())
    tiny = np.finfo(vectors.dtype).tiny if vectors.dtype.kind == "f" else 0
    special = bool(((sizes < tiny) | np.isinf(sizes)).any(1).all())
    return FaultGroup(output, kind, len(x), float(errors.max()), spans, large, small, special)


def merged(groups: Sequence[FaultGroup]) -> tuple[FaultGroup, ...]:
    """One for each output and kind, in a fixed order."""
    sums: dict[tuple[str, int], FaultGroup] = {}
    for group in groups:
        key = group.output, list(FaultKind).index(group.kind)
        sums[key] = sums[key] + group if key in sums else group
    return tuple(sums[key] for key in sorted(sums))


#: The places of whole numbers among `_classes`.
_WHOLE = (1, 6)


def _classes(x: Values) -> Iterator[Mask]:
    """Inputs that a library treats apart, so that one span does not swallow another."""
    regular, whole, negative = np.isfinite(x) & (x != 0), x == np.rint(x), np.signbit(x)
    yield np.isneginf(x)
    yield negative & regular & whole
    yield negative & regular & ~whole
    yield negative & (x == 0)
    yield ~negative & (x == 0)
    yield ~negative & regular & ~whole
    yield ~negative & regular & whole
    yield np.isposinf(x)
    yield np.isnan(x)


def _span(key: int, low: float, high: float) -> str:
    ends = dict.fromkeys(f"{end:.9g}" for end in (low, high))
    return ("whole " if key in _WHOLE else "") + " to ".join(ends)
