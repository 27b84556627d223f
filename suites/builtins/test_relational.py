"""The relational built-ins, and those that pick bits or lanes: select, bitselect and shuffle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device
from kernelgate.testing import (
    FLOAT,
    HALF,
    INT,
    SHORT,
    UCHAR,
    ULONG,
    Expected,
    Scalar,
    Values,
    shrunk,
    thinned,
)

from .gentype import FLOATS, INTEGERS, SIGNED, WIDTHS, Batch, Family, Findings, Kernel
from .gentype_inputs import SAMPLE, bits_of, is_subnormal, operands, sample
from .gentype_lanes import Form, Lanewise, calls_of

SHUFFLE_WIDTHS = (2, 4, 8, 16)


@dataclass(frozen=True)
class Named:
    name: str
    types: Sequence[Scalar] = INTEGERS + FLOATS

    def __str__(self) -> str:
        return self.name


def predicate(name: str, overloads: str, holds: Callable[..., Values]) -> Lanewise:
    only_of_nonfinite = name in ("isordered", "isunordered", "isfinite", "isinf", "isnan")
    gates = ("nonfinite",) if only_of_nonfinite else ()
    return Lanewise(name, overloads, lambda t, *x: t.truth(holds(*x)), FLOATS, gates=gates)


PREDICATES = [
    predicate("isequal", "vv", np.equal),
    predicate("isnotequal", "vv", np.not_equal),
    predicate("isgreater", "vv", np.greater),
    predicate("isgreaterequal", "vv", np.greater_equal),
    predicate("isless", "vv", np.less),
    predicate("islessequal", "vv", np.less_equal),
    predicate("islessgreater", "vv", lambda x, y: (x < y) | (x > y)),
    predicate("isordered", "vv", lambda x, y: ~np.isnan(x) & ~np.isnan(y)),
    predicate("isunordered", "vv", lambda x, y: np.isnan(x) | np.isnan(y)),
    predicate("isfinite", "v", np.isfinite),
    predicate("isinf", "v", np.isinf),
    predicate("isnan", "v", np.isnan),
    predicate("isnormal", "v", lambda x: np.isfinite(x) & (x != 0) & ~is_subnormal(x)),
    predicate("signbit", "v", np.signbit),
]
RELATIONAL = Family(
    Path(__file__).with_name("relational.cl"),
    [*calls_of(PREDICATES), "any", "all", "bitselect", "select", "select_unsigned"],
    quick={**dict.fromkeys(INTEGERS + FLOATS, WIDTHS), HALF: (1, 2)},
)
SHUFFLES = Family(
    Path(__file__).with_name("shuffle.cl"),
    [f"{name}_{lanes}" for name in ("shuffle", "shuffle2") for lanes in SHUFFLE_WIDTHS],
    quick={UCHAR: (4, 16), SHORT: (2, 8), INT: (4, 8), ULONG: (2,), FLOAT: SHUFFLE_WIDTHS},
    widths=SHUFFLE_WIDTHS,
)


@pytest.mark.feature("float_builtins")
@RELATIONAL.cases(PREDICATES)
def test_predicate_is_exact(
    device: Device, rng: np.random.Generator, level: str, function: Lanewise, scalar: Scalar
) -> None:
    function.check(RELATIONAL, device, rng, scalar, level)


@pytest.mark.feature("float_builtins")
@RELATIONAL.cases([Named("any", SIGNED), Named("all", SIGNED)])
def test_reduction_reads_the_top_bit_of_each_lane(
    device: Device, rng: np.random.Generator, level: str, function: Named, scalar: Scalar
) -> None:
    kernel = RELATIONAL.build(device, scalar, level)
    batches = []
    for width in kernel.forms:
        (drawn,) = operands(rng, scalar.dtype, 1, width, level)
        # Random signs would hardly ever let one lane of 16 decide, so all or all but one agree.
        odd_one = np.arange(width) == rng.integers(0, 2 * width, (len(drawn), 1))
        negative = odd_one ^ (rng.random((len(drawn), 1)) < 0.5)
        x = np.concatenate([drawn, np.where((drawn < 0) == negative, drawn, ~drawn)])
        x = thinned(device, x)
        reduce = np.any if function.name == "any" else np.all
        wanted = np.asarray(reduce(x < 0, 1, keepdims=True), np.int32)
        batches.append(Batch(function.name, width, [x], wanted))
    assert_same_bits(kernel, function, scalar, batches)


@pytest.mark.feature("float_builtins")
@RELATIONAL.cases([Named("bitselect"), Named("select")])
def test_selection_keeps_each_bit(
    device: Device, rng: np.random.Generator, level: str, function: Named, scalar: Scalar
) -> None:
    kernel = RELATIONAL.build(device, scalar, level)
    batches = []
    unsigned, signed = (np.dtype(f"{kind}{scalar.dtype.itemsize}") for kind in "ui")
    for width in kernel.forms:
        no, yes, mask = (thinned(device, x) for x in operands(rng, scalar.dtype, 3, width, level))
        if function.name == "bitselect":
            conditions = {"bitselect": mask}
            from_yes = bits_of(mask)
        else:
            condition = rng.permutation(operands(rng, unsigned, 3, width, level)[0])
            condition = np.resize(condition, mask.shape)
            conditions = {"select": condition.view(signed), "select_unsigned": condition}
            from_yes = -Form(scalar, width).chosen(condition).astype(unsigned)
        wanted = (bits_of(no) & ~from_yes | bits_of(yes) & from_yes).view(scalar.dtype)
        for call, third in conditions.items():
            batches.append(Batch(call, width, [no, yes, third], bits_of(wanted)))
    assert_same_bits(kernel, function, scalar, batches)


@pytest.mark.feature("vectors")
@SHUFFLES.cases([Named("shuffle"), Named("shuffle2")])
def test_shuffle_reads_only_the_low_bits_of_its_mask(
    device: Device, rng: np.random.Generator, level: str, function: Named, scalar: Scalar
) -> None:
    kernel = SHUFFLES.build(device, scalar, level)
    batches = []
    count = shrunk(device, SAMPLE[level] // 8)
    for width in kernel.forms:
        for lanes in SHUFFLE_WIDTHS:
            sources = [sample(rng, scalar.dtype, (count, lanes))]
            if function.name == "shuffle2":
                sources.append(sample(rng, scalar.dtype, (count, lanes)))
            joined = np.concatenate(sources, 1)
            mask = sample(rng, bits_of(joined).dtype, (count, width))
            wanted = np.take_along_axis(joined, (mask % joined.shape[1]).astype(int), 1)
            batches.append(Batch(f"{function}_{lanes}", width, [*sources, mask], bits_of(wanted)))
    assert_same_bits(kernel, function, scalar, batches)


def assert_same_bits(
    kernel: Kernel, function: Named, scalar: Scalar, batches: Sequence[Batch]
) -> None:
    """Each batch's `like` is its right answer."""
    __tracebackhide__ = True
    findings = Findings(kernel.device, function.name, scalar)
    for batch, actual in zip(batches, kernel.run(batches), strict=True):
        findings.compare(batch.arguments, actual, Expected(batch.like))
    findings.conclude()
