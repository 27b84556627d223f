"""Judges a math function's results: numpy estimates every error, and MPFR has the last word."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kernelgate.errors import Mismatch
from kernelgate.numerics.accuracy_bounds import Bound
from kernelgate.numerics.accuracy_faults import FaultGroup, FaultKind, merged
from kernelgate.numerics.accuracy_judge import Fault, OutputJudge, OutputRule, Rerun, largest
from kernelgate.numerics.formats import Values, ordinal, spell
from kernelgate.numerics.functions import MathFunction
from kernelgate.numerics.oracle_mpfr import evaluate

__all__ = ["Bound", "Fault", "Finding", "Rerun", "assess", "evaluate", "largest", "spell"]

_PROFILE_POINTS = 64


@dataclass(frozen=True)
class Finding:
    """What `assess` found. Findings add up with `+`."""

    function: str
    bound: Bound
    count: int
    wrong: int
    #: Every wrong value is in one of these.
    groups: tuple[FaultGroup, ...]
    #: The largest error that has a size, in ULP from the exact value, and its arguments.
    worst: float
    worst_input: tuple[str, ...]
    #: The worst of the wrong values.
    fault: Fault | None
    #: The first argument and the error of each value judged; of the first finding in a sum.
    positions: Values = field(repr=False, compare=False)
    errors: Values = field(repr=False, compare=False)

    def __add__(self, other: "Finding") -> "Finding":
        leader = other if other.worst > self.worst else self
        return replace(
            self,
            count=self.count + other.count,
            wrong=self.wrong + other.wrong,
            groups=merged(self.groups + other.groups),
            worst=leader.worst,
            worst_input=leader.worst_input,
            fault=max(filter(None, (self.fault, other.fault)), default=None),
        )

    @property
    def profile(self) -> tuple[tuple[float, float], ...]:
        """Pairs of x and the worst estimated error near it, over equal stretches of floats."""
        sized = np.isfinite(self.positions) & np.isfinite(self.errors)
        x, errors = self.positions[sized], self.errors[sized]
        if x.dtype.kind != "f":
            return ()
        stretch = ordinal(x) >> (8 * x.itemsize - _PROFILE_POINTS.bit_length() + 1)
        stretch += _PROFILE_POINTS // 2
        peaks, places = np.full(_PROFILE_POINTS, -1.0), np.zeros(_PROFILE_POINTS)
        np.maximum.at(peaks, stretch, errors)
        at_peak = errors == peaks[stretch]
        places[stretch[at_peak]] = x[at_peak]
        return tuple(zip(places[peaks >= 0].tolist(), peaks[peaks >= 0].tolist(), strict=True))

    def check(self) -> None:
        __tracebackhide__ = True
        if self.fault is None:
            return
        kinds = {group.kind for group in self.groups}
        if kinds == {FaultKind.SIGN}:
            what = f"zeros of the wrong sign ({self.bound.source})"
        elif kinds <= {FaultKind.SIGN, FaultKind.EDGE}:
            what = f"wrong at an edge value ({self.bound.source})"
        elif kinds & {FaultKind.SIGN, FaultKind.EDGE} or self.bound.limit is None:
            what = f"wrong ({self.bound.source})"
        else:
            what = str(self.bound)
        gist = f"{self.function}: {self.wrong:,} of {self.count:,} values are {what}"
        lines = [gist, f"worst: {self.fault.text}", *map(str, self.groups)]
        size = self.fault.error if np.isfinite(self.fault.error) else None
        raise Mismatch("\n".join(lines), size, self.wrong)


def assess(
    function: MathFunction,
    arguments: Sequence[Values],
    results: Sequence[Values],
    bound: Bound,
    *,
    flush: bool = False,
    width: int = 1,
    rerun: Rerun | None = None,
) -> Finding:
    """Judge flat arrays: one for each argument, and one for each of `function.outputs`.

    `flush` says that the device may flush this type's subnormal numbers. With a `width`, each
    run of so many values was one vector, and a failure shows what its other lanes held. With
    `rerun` too, each wrong value is tried again in a vector of its own copies.
    """
    flush = flush or function.flushes
    with np.errstate(all="ignore"):
        judges = [
            OutputJudge(OutputRule(function, output, result.dtype, bound, flush), arguments, result)
            for output, result in zip(function.outputs, results, strict=True)
        ]
        for judge in judges:
            judge.decide()
        wrong = np.any([judge.wrong for judge in judges], 0)
        groups = [group for judge in judges for group in judge.groups(width, rerun)]
        errors = np.max([judge.errors for judge in judges], 0)
        worst, index = max(judge.worst() for judge in judges)
        faults = [judge.fault(width) for judge in judges if judge.wrong.any()]
    return Finding(
        function.name,
        bound,
        count=len(wrong),
        wrong=int(wrong.sum()),
        groups=merged(groups),
        worst=worst,
        worst_input=tuple(spell(each[index]) for each in arguments if len(each)),
        fault=max(faults, default=None),
        positions=arguments[0],
        errors=errors,
    )
