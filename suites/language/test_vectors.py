"""Vector literals (OpenCL C 1.2, 6.1.6) and swizzles (6.1.7), for each width."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import FLOAT, LONG, SHORT, UCHAR, Values, build, cases, random_values

from .vector_types import WIDTHS, Vector

pytestmark = pytest.mark.feature("vectors")

T = TypeVar("T")

SOURCE = Path(__file__).with_name("vectors.cl")
QUICK = {(UCHAR, 3), (FLOAT, 16)}
VECTORS = [
    Vector.of(scalar, width, "quick" if (scalar, width) in QUICK else "full")
    for width in WIDTHS
    for scalar in ((UCHAR, LONG) if width in (3, 8) else (SHORT, FLOAT))
]
KERNELS = ("read_swizzles", "write_private", "write_global", "move_lanes", "literals")

Swizzles = dict[str, list[int]]


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count` of them, evenly spaced."""
    return list(items[:: -(-len(items) // count)])


def halves(lanes: list[int]) -> Iterator[tuple[str, list[int]]]:
    """`.lo`, `.hi`, `.even`, `.odd` and their chains, but none with the undefined fourth lane."""
    middle = (len(lanes) + 1) // 2
    parts = {"lo": lanes[:middle], "hi": lanes[middle:], "even": lanes[::2], "odd": lanes[1::2]}
    for name, part in parts.items():
        if len(part) == middle:
            yield name, part
            if middle > 1:
                yield from ((f"{name}.{rest}", picked) for rest, picked in halves(part))


def swizzles(width: int) -> Swizzles:
    """Swizzles of each kind and length, with the lanes that they name."""
    lanes = list(range(width))
    chains = list(halves(lanes))
    found = dict([each for each in chains if "." not in each[0]] + spread(chains, 12))
    picks = [[lane] for lane in lanes]
    for length in WIDTHS:
        for start, step in ((width - 1, -1), (1, 1), (0, 3), (width // 2, 0)):
            picks.append([(start + step * i) % width for i in range(length)])
    for index, picked in enumerate(picks):
        digits = "".join(f"{lane:x}" for lane in picked)
        found["S" + digits.upper() if index % 2 else "s" + digits] = picked
        if width <= 4 and len(picked) <= 4:
            found["".join("xyzw"[lane] for lane in picked)] = picked
    return found


def partitions(width: int) -> Iterator[tuple[int, ...]]:
    """Each way to make up `width` lanes of scalars and vectors."""
    if width == 0:
        yield ()
    for first in (1, *WIDTHS):
        if first <= width:
            yield from ((first, *rest) for rest in partitions(width - first))


def literals(width: int) -> Swizzles:
    """The parentheses of literals, with the input that each lane gets."""
    found = {"(y[5])": [5] * width}
    every = list(partitions(width))
    for parts in [*spread(every, 96 // width), *(each for each in every if len(each) <= 2)]:
        starts = itertools.accumulate(parts, initial=0)
        taken = ", ".join(f"TAKE{n}({start})" for n, start in zip(parts, starts, strict=False))
        found[f"({taken})"] = list(range(width))
    return found


def assigned(vector: Values, lanes: list[int], values: Values) -> Values:
    result = vector.copy()
    result[lanes] = values[: len(lanes)]
    return result


@cases(kernel=KERNELS, vector=VECTORS)
def test_lanes_go_where_they_are_named(
    device: Device, rng: np.random.Generator, kernel: str, vector: Vector
) -> None:
    width = vector.width
    reads, made = swizzles(width), literals(width)
    # A whole vector is stored for each write, and some compilers slow down steeply with stores.
    assignable = [(name, lanes) for name, lanes in reads.items() if len(set(lanes)) == len(lanes)]
    writes = dict(spread(assignable, 144 // width))
    alike = [(a, b) for a in writes for b in reads if len(writes[a]) == len(reads[b]) > 1]
    moves = spread(alike, min(12, 96 // width))
    program = build(
        device,
        SOURCE,
        vector.scalar,
        V=vector,
        WIDTH=width,
        READS=" ".join(f"READ({len(lanes)}, {name})" for name, lanes in reads.items()),
        WRITES=" ".join(
            f"WRITE({i}, {len(writes[name])}, {name})" for i, name in enumerate(writes)
        ),
        MOVES=" ".join(f"MOVE({to}, {source})" for to, source in moves),
        LITERALS=" ".join(f"LITERAL({parts})" for parts in made),
    )
    stored = random_values(rng, vector.scalar.dtype, len(writes), vector.slots)
    x, y = stored[:, :width], random_values(rng, vector.scalar.dtype, 16)
    if kernel == "read_swizzles":
        expected = {f"v.{name}": x[0, lanes] for name, lanes in reads.items()}
    elif kernel == "move_lanes":
        expected = {f"v.{a} = v.{b}": assigned(x[0], writes[a], x[0, reads[b]]) for a, b in moves}
    elif kernel == "literals":
        expected = {f"({vector}){parts}": y[lanes] for parts, lanes in made.items()}
    else:
        expected = {
            f"v.{name} = y": assigned(x[i], writes[name], y) for i, name in enumerate(writes)
        }

    lengths = [lanes.size for lanes in expected.values()]
    vectors, out = device.array(stored), device.empty(sum(lengths), y.dtype)
    program[kernel](vectors, device.array(y), out, global_size=1, local_size=1)
    results = vectors.get()[:, :width].ravel() if kernel == "write_global" else out.get()
    pieces = np.split(results, np.cumsum(lengths)[:-1])
    for (what, lanes), piece in zip(expected.items(), pieces, strict=True):
        assert_close(piece, lanes, what=what)
