"""An expression has one value, whether the compiler or the device works it out."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, Mismatch, assert_close
from kernelgate.testing import (
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    SHORT,
    UCHAR,
    UINT,
    ULONG,
    USHORT,
    Scalar,
    Values,
    build,
    cases,
    full,
    grid,
    random_values,
    wrong_elements_of,
)

from .integers import quotient, remainder, signed
from .literals import literal

pytestmark = pytest.mark.feature("expressions")

INTEGER_SOURCE = Path(__file__).with_name("folding.cl")
REAL_SOURCE = Path(__file__).with_name("folding_real.cl")
KERNELS = ("both_literal", "one_literal", "neither_literal")

Expressions = Mapping[str, Callable[[Any, Any], Any]]


def integer_expressions(bits: int, low: int, high: int) -> Expressions:
    """Exact results, which the caller cuts to the type's width."""
    top = (1 << bits) - 1
    shifts = max(bits, 32)  # A narrow operand is promoted, and the count is modulo its width (6.3).

    def divisor(a: int, b: int) -> int:
        return 1 if b == 0 or (a, b) == (low, -1) else b

    def rotated(a: int, b: int) -> int:
        return (a & top) << b % bits | (a & top) >> -b % bits

    def compared(a: int, b: int) -> int:
        truths = a < b, a <= b, a == b, a & top > b & top, not a or b != 0
        return sum(truth << i for i, truth in enumerate(truths))

    return {
        "sum": lambda a, b: a + b,
        "difference": lambda a, b: a - b,
        "product": lambda a, b: a * b,
        "quotient": lambda a, b: quotient(a, divisor(a, b)),
        "remainder": lambda a, b: remainder(a, divisor(a, b)),
        "left shift": lambda a, b: a << b % shifts,
        "right shift": lambda a, b: a >> b % shifts,
        "bitwise operators": lambda a, b: (a & ~b) ^ (a | 5),
        "comparisons": compared,
        "minimum": min,
        "distance": lambda a, b: abs(a - b),
        "unsigned saturating sum, tested after": lambda a, b: min((a & top) + (b & top), top),
        "unsigned saturating sum, tested before": lambda a, b: min((a & top) + (b & top), top),
        "unsigned saturating difference": lambda a, b: max((a & top) - (b & top), 0),
        "saturating sum": lambda a, b: min(max(a + b, low), high),
        "mean": lambda a, b: (a + b) >> 1,
        "rotation by shifts": rotated,
        "narrowing and widening": lambda a, b: signed(a, 8) + b % 2**16,
        "rotate": rotated,
        "mul_hi": lambda a, b: a * b >> bits,
        "clz and popcount": lambda a, b: bits - (a & top).bit_length() + (b & top).bit_count(),
    }


#: On numpy's scalars, which round each operation correctly, as OpenCL C must for these (7.4).
REAL_EXPRESSIONS: Expressions = {
    "a + b": lambda a, b: a + b,
    "a - b": lambda a, b: a - b,
    "a * b": lambda a, b: a * b,
    "b - a": lambda a, b: b - a,
    "-(a - b)": lambda a, b: -(a - b),
    "(a + b) - b": lambda a, b: (a + b) - b,
    "a * b + a": lambda a, b: a * b + a,
    "a - a": lambda a, b: a - a,
    "comparisons": lambda a, b: np.dot(
        [a < b, not a >= b, a == b, a != a, not a], [1, 2, 4, 8, 16]
    ),
    "a < b ? a : b": lambda a, b: a if a < b else b,
    "a < 0 ? -a : a": lambda a, b: -a if a < 0 else a,
    "truncation": lambda a, b: int(a) if -1e9 < a < 1e9 else 0,
}


def evaluate(
    device: Device,
    source: Path,
    scalar: Scalar,
    kernel: str,
    edges: Values,
    others: Values,
    columns: int,
    **defines: object,
) -> tuple[list[tuple[Any, Any]], Values]:
    """The pairs of operands that a kernel works on, and a row of results for each."""
    texts = [literal(scalar, value) for value in edges.tolist()]
    count = len(edges)
    # Each edge meets itself and two others. All pairs would make the build slow.
    indices = [(i, (i + step) % count) for i in range(count) for step in (0, 1, 5)]
    program = build(
        device,
        source,
        scalar,
        EXPRESSIONS=columns,
        PAIRS=" ".join(f"EVALUATE({texts[i]}, {texts[j]})" for i, j in indices),
        SECONDS=" ".join(f"EVALUATE(a, {text})" for text in texts),
        SECOND_COUNT=count,
        **defines,
    )
    firsts = np.concatenate([edges, others])[:64]
    if kernel == "both_literal":
        pairs, inputs = [(edges[i], edges[j]) for i, j in indices], []
    elif kernel == "one_literal":
        pairs, inputs = list(itertools.product(firsts, edges)), [firsts]
    else:
        pairs = [*itertools.product(edges, edges), *zip(others, others[::-1], strict=True)][:256]
        inputs = list(np.array(pairs).T)
    out = device.empty((len(pairs), columns), scalar.dtype)
    sizes = grid(device, len(inputs[0])) if inputs else {"global_size": 1, "local_size": 1}
    program[kernel](*map(device.array, inputs), out, **sizes)
    return pairs, out.get()


def assert_columns(names: Sequence[str], actual: Values, expected: Values) -> None:
    """The message starts with every expression that is wrong, so that none hides another."""
    faults = {}
    for column, name in enumerate(names):
        try:
            assert_close(actual[:, column], expected[:, column], what=name)
        except Mismatch as fault:
            faults[name] = fault
    if faults:
        text = "\n".join([f"wrong: {'; '.join(faults)}", *map(str, faults.values())])
        raise Mismatch(text, wrong_elements=wrong_elements_of(faults.values()))


@cases(kernel=KERNELS, scalar=[UINT, LONG, *full(CHAR, UCHAR, SHORT, USHORT, INT, ULONG)])
def test_integer_expressions(
    device: Device, rng: np.random.Generator, kernel: str, scalar: Scalar
) -> None:
    limits = np.iinfo(scalar.dtype)
    bits, low, high = limits.bits, int(limits.min), int(limits.max)
    expressions = integer_expressions(bits, low, high)

    def typed(values: Sequence[int]) -> Values:
        return np.array([value % 2**bits for value in values], np.uint64).astype(scalar.dtype)

    half = 2 ** (bits - 1)
    edges = typed([0, 1, -1, 7, half, half - 1, -8, bits + 1, 2 ** (bits // 2), 2**bits // 3])
    others = random_values(rng, scalar.dtype, 256)
    macros = {"LOW": literal(scalar, low), "HIGH": literal(scalar, high)}
    macros["U"] = "u" + scalar.name.removeprefix("u")
    pairs, actual = evaluate(
        device, INTEGER_SOURCE, scalar, kernel, edges, others, len(expressions), **macros
    )
    exact = [each(int(a), int(b)) for a, b in pairs for each in expressions.values()]
    assert_columns(list(expressions), actual, typed(exact).reshape(actual.shape))


@pytest.mark.gate("strict_math")
@pytest.mark.gate("nonfinite")
@pytest.mark.gate("signed_zeros")
@cases(kernel=KERNELS, scalar=[FLOAT, *full(DOUBLE)])
def test_floating_expressions(
    device: Device, rng: np.random.Generator, kernel: str, scalar: Scalar
) -> None:
    limits = np.finfo(scalar.dtype)
    # No result is subnormal, so none may be flushed.
    special = [
        0.0,
        -0.0,
        1,
        -1,
        math.inf,
        math.nan,
        0.1,
        1 + limits.eps,
        2 / limits.eps,
        limits.max,
    ]
    edges, others = np.array(special, scalar.dtype), random_values(rng, scalar.dtype, 256)
    pairs, actual = evaluate(
        device, REAL_SOURCE, scalar, kernel, edges, others, len(REAL_EXPRESSIONS)
    )
    with np.errstate(all="ignore"):
        rows = [[each(a, b) for each in REAL_EXPRESSIONS.values()] for a, b in pairs]
    assert_columns(list(REAL_EXPRESSIONS), actual, np.array(rows, scalar.dtype))
