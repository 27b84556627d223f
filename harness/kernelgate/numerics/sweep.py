"""Judges a function of one float at every input.

The device screens its own results against the models of `sweep_models.py`, and returns a summary of
each block. `accuracy.assess` has the last word: it gets every suspect, the largest errors, and all
the blocks that have no model.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt

from kernelgate.config.bundled import SUITES
from kernelgate.device.api import Device, Program
from kernelgate.errors import ArgumentError, Mismatch
from kernelgate.numerics.accuracy import Finding, assess, spell
from kernelgate.numerics.accuracy_bounds import Bound
from kernelgate.numerics.formats import Mask
from kernelgate.numerics.functions import MathFunction
from kernelgate.numerics.sweep_models import (
    BLOCK,
    BLOCKS,
    Bits,
    ModelKind,
    inputs_of,
    model_blocks,
    periodicity_of,
    reference_of,
)

KERNELS = SUITES / "builtins" / "sweep.cl"

#: The kernel's `Summary`.
_SUMMARY = np.dtype(
    [("error", np.float32), *((name, np.uint32) for name in ("input", "result", "suspects", "sum"))]
)
#: Blocks that the host judges at once.
_HOST_BLOCKS = 32
#: Once so many values are confirmed wrong, only the worst suspect of each block is judged.
_FLOOD = 100_000
#: The largest errors of each binade go to the judge. Several, as the screen may overestimate.
_LEADERS = 4
_NO_LIMIT = np.finfo(np.float32).max


@dataclass(frozen=True)
class Tiling:
    """How the work is cut up. It changes the speed, and never the verdict."""

    #: In one launch.
    blocks: int
    #: Results that a work-item compares at once.
    lanes: int
    #: Work-items in a group. It is fixed, because PoCL compiles anew for each size.
    group: int


_GPU = Tiling(blocks=2**16, lanes=1, group=64)
_CPU = Tiling(blocks=2**13, lanes=16, group=1)


@dataclass(frozen=True)
class Swept:
    #: Its `count` is of the inputs at which the function was checked.
    finding: Finding
    #: Results that the host judged.
    on_host: int
    #: Suspects that were only counted. There are none unless other values are wrong.
    unjudged: int

    def check(self) -> None:
        __tracebackhide__ = True
        try:
            self.finding.check()
        except Mismatch as error:
            if not self.unjudged:
                raise
            more = f"{self.unjudged:,} more suspects were counted, but not judged"
            count = self.finding.wrong + self.unjudged
            raise Mismatch(f"{error}\n{more}", error.worst_error, count) from None


def sweep(
    device: Device,
    function: MathFunction,
    bound: Bound,
    *,
    blocks: npt.ArrayLike | None = None,
    flush: bool = False,
    width: int = 1,
) -> Swept:
    """Check each output of `function` on these numbered `blocks`; by default on all floats.

    `flush` says that the device may flush subnormal numbers.
    """
    numbers = np.arange(BLOCKS) if blocks is None else np.sort(blocks)
    if function.arguments != "f":
        raise ArgumentError(f"{function} cannot be swept: it does not take one float")
    if not numbers.size or numbers[0] < 0 or numbers[-1] >= BLOCKS:
        raise ArgumentError(f"a sweep needs blocks, numbered from 0 to {BLOCKS - 1}")
    first = numbers.astype(np.uint32) * np.uint32(BLOCK)
    if domain := function.domain:
        first = first[~_throughout(first, lambda x: ~domain(x))]
        if not first.size:
            raise ArgumentError(f"nothing is promised of {function} in these blocks")

    tiling = _CPU if device.facts["type"] == "cpu" else _GPU
    tiling = replace(tiling, lanes=max(tiling.lanes, width))
    flush = flush or function.flushes
    parts = [
        _OutputSweep(device, function, output, bound, flush, width, tiling)
        for output in range(len(function.outputs))
    ]
    for start in range(0, first.size, tiling.blocks):
        for part in parts:
            part.take(first[start : start + tiling.blocks])
        device.progress(min(start + tiling.blocks, first.size), first.size)
    findings = [part.finding() for part in parts]
    return Swept(
        replace(sum(findings[1:], findings[0]), count=min(part.checked for part in parts)),
        on_host=sum(part.on_host for part in parts),
        unjudged=sum(part.unjudged for part in parts),
    )


def _throughout(first: Bits, holds: Callable[[npt.NDArray[np.float32]], Mask]) -> Mask:
    """The blocks at both ends of which a condition holds."""
    return holds(first.view(np.float32)) & holds((first + (BLOCK - 1)).view(np.float32))


def _build(
    device: Device, function: MathFunction, output: int, width: int, lanes: int | None
) -> Program:
    types = ["int" if each.integer else "float" for each in function.outputs]
    defines: dict[str, object] = {"FUNCTION": function.name, "OUTPUT": output, "WIDTH": width}
    defines |= dict(zip(("RETURNS", "STORES"), types, strict=False))
    if function.name == "reciprocal":
        defines["RECIPROCAL"] = 1
    if lanes:
        defines["LANES"] = lanes
    return device.build(KERNELS, defines)


class _OutputSweep:
    """The tally for one output, over all chunks."""

    def __init__(
        self,
        device: Device,
        function: MathFunction,
        output: int,
        bound: Bound,
        flush: bool,
        width: int,
        tiling: Tiling,
    ) -> None:
        self._device, self._bound, self._flush, self._width = device, bound, flush, width
        self._function = replace(function, outputs=(function.outputs[output],))
        self._integer = function.outputs[output].integer
        self._reference, self._periodicity = (
            reference_of(function, output),
            periodicity_of(function, output),
        )
        self._group = tiling.group
        self._screens = device.is_open("fp64")
        lanes = tiling.lanes if self._screens else None
        self._program = _build(device, function, output, width, lanes)
        self._judged: Finding | None = None
        #: Pairs of inputs and results, which give the worst error and the plot.
        self._leaders: list[tuple[Bits, Bits]] = []
        self.checked = self.on_host = self.unjudged = 0

    def take(self, first: Bits) -> None:
        if self._screens:
            models = model_blocks(self._reference, self._periodicity, first)
            modelled = models.blocks["kind"] != ModelKind.HOST
            if modelled.any():
                self._screen(models.blocks[modelled], models.table)
            first = first[~modelled]
        for start in range(0, first.size, _HOST_BLOCKS):
            inputs = inputs_of(first[start : start + _HOST_BLOCKS]).ravel()
            self._judge(inputs, self._evaluate(inputs))
            self.checked += inputs.size

    def finding(self) -> Finding:
        inputs, results = map(np.concatenate, zip(*self._leaders, strict=True))
        order = np.argsort(inputs.view(np.float32))  # Of equal errors, the lowest input is named.
        leaders = self._assess(inputs[order], results[order])
        if self._judged is None or not self._judged.wrong:
            return leaders + self._judged if self._judged else leaders
        return replace(leaders, wrong=0, groups=()) + self._judged  # Counted there already.

    def _limits(self, first: Bits) -> npt.NDArray[np.float32]:
        if self._integer:
            return np.zeros(first.size, np.float32)
        # Just inside the bound, because the kernel rounds each error to a float.
        limit = _NO_LIMIT if self._bound.ulp is None else self._bound.ulp * (1 - 2.0**-22)
        limits = np.full(first.size, limit, np.float32)
        if self._bound.gap:
            low, high = self._bound.gap
            limits[_throughout(first, lambda x: (low <= x) & (x <= high))] = _NO_LIMIT
        return limits

    def _screen(self, models: npt.NDArray[np.void], table: npt.NDArray[np.float64]) -> None:
        device, first = self._device, models["first"].copy()
        models["limit"] = self._limits(first)
        if self._bound.from_rounded:
            models["per_ulp"] = 0  # Steps are shorter where a result strays into the binade below.
        with np.errstate(all="ignore"):
            at_zeros = self._reference(np.array([0.0, -0.0])).astype(np.float32)
        on_device = device.empty(first.size, _SUMMARY)
        self._program.screen(
            first.size,
            device.array(models),
            device.array(table),
            on_device,
            int(self._flush and not self._integer),
            *at_zeros,
            global_size=first.size + -first.size % self._group,
            local_size=self._group,
        )
        summaries = on_device.get()
        self._account_for(first, summaries)
        if self._bound.gap:
            summaries["error"][models["limit"] == _NO_LIMIT] = 0  # As the judge scores them.
        self._keep_leaders(summaries[summaries["suspects"] == 0])
        self._settle(summaries[summaries["suspects"] > 0])

    def _account_for(self, first: Bits, summaries: npt.NDArray[np.void]) -> None:
        sums = first * np.uint32(BLOCK) + np.uint32(BLOCK * (BLOCK - 1) // 2)
        missed = (summaries["sum"] != sums) | (summaries["input"] - first >= BLOCK)
        if missed.any():
            raise Mismatch(
                f"the device did not screen {missed.sum():,} of {first.size:,} blocks of "
                f"{self._function}; the first starts at {spell(first.view(np.float32)[missed][0])}"
            )
        self.checked += first.size * BLOCK

    def _keep_leaders(self, clean: npt.NDArray[np.void]) -> None:
        errors = clean["error"]
        starts = np.flatnonzero(np.diff((clean["input"] >> 23).astype(int), prepend=-1))
        for start, end in zip(starts, [*starts[1:], clean.size], strict=False):
            leaders = clean[start + np.argsort(errors[start:end])[-_LEADERS:]]
            self._leaders.append((leaders["input"], leaders["result"]))

    def _settle(self, suspect: npt.NDArray[np.void]) -> None:
        """A lone suspect is in its summary. A block with more is run again, for all its results."""
        crowded = suspect[suspect["suspects"] > 1]
        while crowded.size and not (self._judged and self._judged.wrong >= _FLOOD):
            batch, crowded = crowded[:_HOST_BLOCKS], crowded[_HOST_BLOCKS:]
            places = batch["input"] % BLOCK
            inputs = inputs_of(batch["input"] - places).ravel()
            results = self._evaluate(inputs)
            # The second run must not excuse what the first one gave.
            results[np.arange(batch.size) * BLOCK + places] = batch["result"]
            self._judge(inputs, results)
        worst = np.concatenate([suspect[suspect["suspects"] == 1], crowded])
        if worst.size:
            self._judge(worst["input"].copy(), worst["result"].copy())
        self.unjudged += int(crowded["suspects"].sum(dtype=np.int64)) - crowded.size

    def _evaluate(self, inputs: Bits) -> Bits:
        results = self._device.empty(inputs.size, np.uint32)
        on_device = self._device.array(inputs)
        items = inputs.size // self._width
        self._program.evaluate(on_device, results, global_size=items, local_size=self._group)
        return results.get()

    def _judge(self, inputs: Bits, results: Bits) -> None:
        finding = self._assess(inputs, results)
        self._judged = self._judged + finding if self._judged else finding
        self.on_host += inputs.size
        leader = [np.where(np.isfinite(finding.errors), finding.errors, 0).argmax()]
        self._leaders.append((inputs[leader], results[leader]))

    def _assess(self, inputs: Bits, results: Bits) -> Finding:
        typed = results.view(np.int32 if self._integer else np.float32)
        x = inputs.view(np.float32)
        return assess(self._function, [x], [typed], self._bound, flush=self._flush)
