"""Models of a function over blocks of consecutive floats, from which a device can judge itself.

A model needs only `+`, `*` and `/` in double precision, so it owes nothing to the device's math
library. It comes with its slack: a bound on how far it lies from the exact value. A block for
which there is no good model is marked `HOST`.

The kernel that reads the models is `suites/builtins/sweep.cl`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import numpy.typing as npt

from kernelgate.numerics.formats import Mask
from kernelgate.numerics.functions import FUNCTIONS, MathFunction

Doubles = npt.NDArray[np.float64]
Bits = npt.NDArray[np.uint32]
#: Gives the function's values in double precision, to a few units of that.
Reference = Callable[[Doubles], Doubles]

#: Floats in a block. Block `n` holds the bit patterns from `n * BLOCK`, so none spans two binades.
BLOCK = 4096
BLOCKS = 2**32 // BLOCK
DEGREE = 5


class ModelKind(IntEnum):
    """How the value at place `j` of a block is found. `t` is `j / BLOCK`."""

    #: `c0`, which is a zero, an infinity or NaN.
    CONSTANT = 0
    #: The polynomial `c` at `t`.
    POLYNOMIAL = 1
    #: The same, plus `table[row + j]`.
    PERIODIC = 2
    #: `c0 * cos + c1 * sin`, of the angle from the block's start. Both are in the table.
    ROTATION = 3
    #: The same, divided by `c1 * cos - c0 * sin`.
    QUOTIENT = 4
    HOST = 5


#: The kernel's `Model`. A result whose error may be above `limit` ULP is a suspect.
MODEL = np.dtype(
    [
        ("c", np.float64, DEGREE + 1),
        ("slack", np.float64),
        # One over the ULP, for a polynomial that stays in one binade. Otherwise 0.
        ("per_ulp", np.float64),
        ("first", np.uint32),
        ("kind", np.uint32),
        ("row", np.uint32),
        ("limit", np.float32),
    ],
    align=True,
)


@dataclass(frozen=True)
class Models:
    blocks: npt.NDArray[np.void]
    table: Doubles


@dataclass(frozen=True)
class Angle:
    """sin, cos or tan, which turn too fast for a polynomial from |x| = 1 on."""

    name: str


@dataclass(frozen=True)
class Periodic:
    """From |x| = `start` on, the function is a smooth `trend` plus something of period 2."""

    start: float = 16.0
    trend: Reference | None = None
    negative_only: bool = False


Periodicity = Angle | Periodic | None

#: A polynomial is fitted at the Chebyshev nodes, and checked where its error peaks: between them
#: and at both ends.
_PLACES = np.rint((BLOCK - 1) * np.sin(np.linspace(0, np.pi / 2, 2 * DEGREE + 3)) ** 2).astype(
    np.uint32
)
_POWERS = np.vander(_PLACES / BLOCK, DEGREE + 1, increasing=True)
_FIT = np.linalg.inv(_POWERS[1::2])

#: What rounding may add, in the reference and in the kernel, as a share of the largest term.
_ROUNDING = 2.0**-49
#: A polynomial must be good to this many ULP of a float.
_TOLERANCE = 2.0**-10
#: Such a value is 2^-12 of the least subnormal. Anything but a zero in its place is a suspect.
_NEGLIGIBLE = 2.0**-161
_LARGEST = float(np.finfo(np.float32).max)
#: The blocks that start at 0, 1 and infinity hold inputs whose results are fixed bit for bit.
_EDGES = np.array([0, 1, np.inf], np.float32).view(np.uint32)
_MAGNITUDE = 0x7FFFFFFF


def inputs_of(first: Bits) -> Bits:
    """The bit patterns of the blocks that start at `first`, a row each."""
    return np.asarray(first[:, None] + np.arange(BLOCK, dtype=np.uint32), np.uint32)


def model_blocks(reference: Reference, periodicity: Periodicity, first: Bits) -> Models:
    """Models of the blocks that start at the bit patterns `first`."""
    blocks = np.zeros(first.size, MODEL)
    blocks["first"] = first
    table = np.zeros(1)  # A device may refuse an empty buffer.
    with np.errstate(all="ignore"):
        tabled = _needs_table(periodicity, _value(first))
        if not tabled.any():
            _polynomials(reference, blocks)
        elif not tabled.all():
            blocks[~tabled] = _polynomials(reference, blocks[~tabled])
        if tabled.any() and isinstance(periodicity, Angle):
            blocks[tabled], table = _rotations(periodicity, blocks[tabled])
        elif tabled.any() and isinstance(periodicity, Periodic):
            blocks[tabled], table = _periods(reference, periodicity, blocks[tabled])
    blocks["kind"][np.isin(first & _MAGNITUDE, _EDGES)] = ModelKind.HOST
    return Models(blocks, table)


def _value(bits: Bits) -> Doubles:
    return bits.view(np.float32).astype(np.float64)


def _needs_table(periodicity: Periodicity, x: Doubles) -> Mask:
    if periodicity is None:
        return np.zeros(x.shape, bool)
    if isinstance(periodicity, Angle):
        return np.isfinite(x) & (np.abs(x) >= 1)
    return np.isfinite(x) & ((-x if periodicity.negative_only else np.abs(x)) >= periodicity.start)


def _apply(function: Reference, bits: Bits) -> Doubles:
    return np.asarray(function(_value(bits).ravel()), np.float64).reshape(bits.shape)


def _settle(values: Doubles) -> Doubles:
    """Values far outside a float's range become the zero or infinity that they round to."""
    size = np.abs(values)
    return np.copysign(
        np.where(size < _NEGLIGIBLE, 0.0, np.where(size >= 2.0**128, np.inf, size)), values
    )


def _fit(values: Doubles) -> tuple[Doubles, Doubles]:
    """Coefficients and slack for each column of values at `_PLACES`."""
    rise = values - values[0]  # Small, so that the fit's own rounding is lost in the reference's.
    # einsum, because `@` would start BLAS's threads in every worker.
    coefficients = np.einsum("ij,jn->in", _FIT, rise[1::2])
    misses = np.einsum("ij,jn->in", _POWERS[::2], coefficients) - rise[::2]
    coefficients[0] += values[0]
    slack = 2 * np.abs(misses).max(axis=0) + _ROUNDING * np.abs(values).max(axis=0)
    # A straight line needs no slack, so the kernel can decide the ties of a function like fract.
    slope = rise[-1] / _POWERS[-1, 1]
    straight = (rise == _POWERS[:, 1:2] * slope).all(axis=0)
    coefficients[0] = np.where(straight, values[0], coefficients[0])
    coefficients[1] = np.where(straight, slope, coefficients[1])
    coefficients[2:] *= ~straight
    return coefficients, np.where(straight, 0.0, slack)


def _polynomials(reference: Reference, blocks: npt.NDArray[np.void]) -> npt.NDArray[np.void]:
    values = _apply(reference, _PLACES[:, None] + blocks["first"])
    coefficients, slack = _fit(values)
    size = np.abs(values)
    least, most = size.min(axis=0), size.max(axis=0)
    negative = np.signbit(values)
    one_sign = (negative == negative[0]).all(axis=0)
    close = slack <= _TOLERANCE * np.maximum(least * 2.0**-24, 2.0**-149)
    smooth = one_sign & close & (least > 0) & (most <= _LARGEST)
    constant = np.isnan(values).all(axis=0) | one_sign & (
        (most < _NEGLIGIBLE) | (least >= 2.0**128)
    )
    coefficients[0, constant] = _settle(values[0, constant])
    blocks["c"] = coefficients.T
    blocks["slack"] = slack
    # The margin covers a turning point between the samples, and a value that is a power of two.
    low = least * (1 - 2.0**-32) - (most - least) / 8
    binade = np.ldexp(0.5, np.frexp(np.maximum(low, 2.0**-126))[1])
    level = smooth & (least >= 2.0**-126) & (most <= 2 * binade * (1 + 2.0**-32))
    blocks["per_ulp"] = np.where(level, 2.0**23 / binade, 0)
    blocks["kind"] = np.select(
        [constant, smooth], [ModelKind.CONSTANT, ModelKind.POLYNOMIAL], ModelKind.HOST
    )
    return blocks


def _rotations(
    periodicity: Angle, blocks: npt.NDArray[np.void]
) -> tuple[npt.NDArray[np.void], Doubles]:
    """Angle addition. The blocks of one binade share their steps, which doubles hold exactly."""
    _, sample, row = np.unique(blocks["first"] >> 23, return_index=True, return_inverse=True)
    x = _value(inputs_of(blocks["first"][sample]))
    steps = x - x[:, :1]
    start = _value(blocks["first"])
    sin, cos = np.sin(start), np.cos(start)
    blocks["c"][:, 0], blocks["c"][:, 1] = (cos, -sin) if periodicity.name == "cos" else (sin, cos)
    blocks["slack"] = _ROUNDING
    blocks["kind"] = ModelKind.QUOTIENT if periodicity.name == "tan" else ModelKind.ROTATION
    blocks["row"] = row * 2 * BLOCK
    return blocks, np.hstack([np.cos(steps), np.sin(steps)]).ravel()


def _periods(
    reference: Reference, periodicity: Periodic, blocks: npt.NDArray[np.void]
) -> tuple[npt.NDArray[np.void], Doubles]:
    """Blocks of one binade that start at the same point of the period share a row of the table."""
    first = blocks["first"]
    phase = np.abs(np.fmod(_value(first), 2))  # Exact, and below the 2 between binades' keys.
    _, sample, row = np.unique(2 * (first >> 23) + phase, return_index=True, return_inverse=True)
    inputs = inputs_of(first[sample])
    table = _apply(reference, inputs)
    if periodicity.trend is None:
        table = _settle(table)
        blocks["c"] = -0.0  # Adding +0 would lose the sign of a zero.
    else:
        table -= _apply(periodicity.trend, inputs)
        coefficients, blocks["slack"] = _fit(_apply(periodicity.trend, _PLACES[:, None] + first))
        blocks["c"] = coefficients.T
    blocks["kind"] = ModelKind.PERIODIC
    blocks["row"] = row * BLOCK
    return blocks, table.ravel()


_lgamma = FUNCTIONS["lgamma"].outputs[0].wide
_STAIRS = Periodic(trend=lambda x: x)
#: By the reflection formula, the rest is log(pi / |sin(pi x)|).
_REFLECTED = Periodic(trend=lambda x: -_lgamma(1 - x), negative_only=True)

#: One for each output. This decides speed alone: any other function is modelled by polynomials,
#: and the host judges the blocks that they do not fit.
_PERIODICITIES: dict[str, tuple[Periodicity, ...]] = {
    **{form + name: (Angle(name),) for name in ("sin", "cos", "tan") for form in ("", "half_")},
    "sincos": (Angle("sin"), Angle("cos")),
    **dict.fromkeys(("sinpi", "cospi", "tanpi"), (Periodic(),)),
    **dict.fromkeys(("ceil", "floor", "trunc", "rint", "round"), (_STAIRS,)),
    **dict.fromkeys(("fract", "modf"), (Periodic(), _STAIRS)),
    # Below -64 there are only poles, and zeros whose sign alternates.
    "tgamma": (Periodic(start=64, negative_only=True),),
    "lgamma": (_REFLECTED,),
    "lgamma_r": (_REFLECTED, Periodic(negative_only=True)),
}


def periodicity_of(function: MathFunction, output: int) -> Periodicity:
    return _PERIODICITIES[function.name][output] if function.name in _PERIODICITIES else None


def reference_of(function: MathFunction, output: int) -> Reference:
    row = function.outputs[output]
    if row.below_one:
        return lambda x: np.minimum(row.wide(x), 1 - 2.0**-24)
    return row.wide
