"""Khronos's extensions to sub-groups: shuffles, votes, ballots and non-uniform arithmetic."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, Mismatch, assert_close
from kernelgate.testing import (
    CHAR,
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    LONG,
    SHORT,
    UCHAR,
    UINT,
    ULONG,
    USHORT,
    Scalar,
    full,
    group_size,
    parametrize,
    random_values,
)

from .faults import Faults
from .language import build_newest
from .test_groups import exact_terms, teams

pytestmark = pytest.mark.gate("subgroups")

SOURCE = Path(__file__).with_name("sub_groups.cl")
GROUPS = 6
TYPES = [UINT, *full(CHAR, UCHAR, SHORT, USHORT, INT, LONG, ULONG, HALF, FLOAT, DOUBLE)]


@dataclass(frozen=True)
class Item:
    """What a work-item knows. Each input has the values of the active ones, by their local ids."""

    id: int
    size: int
    most: int
    pick: int
    dtype: np.dtype[Any]
    inputs: dict[str, dict[int, Any]]

    def x(self, lane: int) -> Any:
        return self.inputs["x"].get(lane)

    @property
    def voters(self) -> list[int]:
        return [lane for lane, vote in self.inputs["vote"].items() if vote]

    @property
    def bits(self) -> list[int]:
        """Those that are set in the kernel's `bits`, of a sub-group's size."""
        return [n for n in range(min(self.size, 64)) if (self.pick >> n % 32 & 1) != n // 32]


@dataclass(frozen=True)
class Call:
    extension: str
    text: str
    #: None where the result is undefined.
    reference: Callable[[Item], Any]
    #: The kinds of NumPy type that it is run with. With none, it is run with uint alone.
    kinds: str = "iuf"
    #: Whether all work-items must call it.
    uniform: bool = False

    def takes(self, scalar: Scalar) -> bool:
        return scalar.dtype.kind in self.kinds or scalar.name == "uint"


def word(lanes: Any, index: int) -> int:
    return sum(1 << lane % 32 for lane in lanes if lane // 32 == index)


def rotated(it: Item, by: int, size: int) -> Any:
    return it.x(it.id - it.id % size + (it.id + by) % size) if size <= it.most else None


def moves() -> Iterator[Call]:
    yield Call("shuffle", "sub_group_shuffle(x, choice)", lambda w: w.x(w.inputs["choice"][w.id]))
    yield Call("shuffle", "sub_group_shuffle_xor(x, 5)", lambda w: w.x(w.id ^ 5))
    yield Call("shuffle_relative", "sub_group_shuffle_up(x, 3)", lambda w: w.x(w.id - 3))
    yield Call("shuffle_relative", "sub_group_shuffle_down(x, 2)", lambda w: w.x(w.id + 2))
    yield Call("rotate", "sub_group_rotate(x, 3)", lambda w: rotated(w, 3, w.most))
    yield Call("rotate", "sub_group_clustered_rotate(x, 1, 4)", lambda w: rotated(w, 1, 4))
    yield Call("ballot", "sub_group_broadcast_first(x)", lambda w: w.x(min(w.inputs["x"])))
    for value, lane in (("x", ""), ("SPREAD(3)", ".s2"), ("SPREAD(16)", ".sf")):
        text = f"broadcast({value}, chosen){lane}"
        yield Call("ballot", f"sub_group_non_uniform_{text}", lambda w: w.x(w.pick % w.size))
        yield Call(
            "extended_types", f"sub_group_{text}", lambda w: w.x(w.pick % w.size), uniform=True
        )


def votes() -> Iterator[Call]:
    references: dict[str, Callable[[Item], Any]] = {
        "elect()": lambda w: w.id == min(w.inputs["x"]),
        "non_uniform_all(vote)": lambda w: all(w.inputs["vote"].values()),
        "non_uniform_any(vote)": lambda w: bool(w.voters),
        "non_uniform_all_equal(vote)": lambda w: len(set(w.inputs["vote"].values())) == 1,
    }
    for text, reference in references.items():
        yield Call("non_uniform_vote", f"sub_group_{text} != 0", reference, "")


def ballots() -> Iterator[Call]:
    references: dict[str, Callable[[Item], Any]] = {
        "inverse_ballot(bits) != 0": lambda w: w.id in w.bits,
        "ballot_bit_extract(bits, choice) != 0": lambda w: w.inputs["choice"][w.id] in w.bits,
        "ballot_bit_count(sub_group_ballot(vote))": lambda w: len(w.voters),
        "ballot_inclusive_scan(bits)": lambda w: sum(lane <= w.id for lane in w.bits),
        "ballot_exclusive_scan(bits)": lambda w: sum(lane < w.id for lane in w.bits),
        "ballot_find_lsb(sub_group_ballot(vote))": lambda w: min(w.voters, default=None),
        "ballot_find_msb(sub_group_ballot(vote))": lambda w: max(w.voters, default=None),
    }
    for text, reference in references.items():
        yield Call("ballot", f"sub_group_{text}", reference, "")
    for index in range(2):
        yield from ballot_words(index)


def ballot_words(index: int) -> Iterator[Call]:
    def mask(name: str) -> Call:
        def reference(w: Item) -> int | None:
            lanes = (lane for lane in range(w.size) if getattr(operator, name)(lane, w.id))
            # Implementations differ on the bits that a short sub-group has no work-item for.
            return word(lanes, index) if w.size == w.most else None

        return Call("ballot", f"get_sub_group_{name}_mask().s{index}", reference, "")

    yield Call("ballot", f"sub_group_ballot(vote).s{index}", lambda w: word(w.voters, index), "")
    yield from map(mask, ("eq", "lt", "le", "gt", "ge"))


def limit(dtype: np.dtype[Any], sign: int) -> Any:
    if dtype.kind == "f":
        return sign * np.inf
    return np.iinfo(dtype).max if sign > 0 else np.iinfo(dtype).min


def arithmetic(
    name: str, argument: str, kinds: str, join: Any, identity: Callable[[np.dtype[Any]], Any]
) -> Iterator[Call]:
    def call(extension: str, text: str, takes: Callable[[int, int], bool]) -> Call:
        def reference(w: Item) -> Any:
            terms = (x for lane, x in w.inputs[argument].items() if takes(lane, w.id))
            return reduce(join, terms, identity(w.dtype))

        return Call(extension, f"sub_group_{text}{'' if kinds else ' != 0'}", reference, kinds)

    spans = {
        "reduce": lambda *_: True,
        "scan_inclusive": operator.le,
        "scan_exclusive": operator.lt,
    }
    for kind, takes in spans.items():
        yield call("non_uniform_arithmetic", f"non_uniform_{kind}_{name}({argument})", takes)
    clustered = f"clustered_reduce_{name}({argument}, 4)"
    yield call("clustered_reduce", clustered, lambda lane, own: lane // 4 == own // 4)


CALLS = [
    *moves(),
    *votes(),
    *ballots(),
    *arithmetic("add", "term", "iuf", operator.add, lambda _: 0),
    *arithmetic("mul", "factor", "iuf", operator.mul, lambda _: 1),
    *arithmetic("min", "x", "iuf", min, lambda dtype: limit(dtype, 1)),
    *arithmetic("max", "x", "iuf", max, lambda dtype: limit(dtype, -1)),
    *arithmetic("and", "x", "iu", operator.and_, lambda _: -1),
    *arithmetic("or", "x", "iu", operator.or_, lambda _: 0),
    *arithmetic("xor", "x", "iu", operator.xor, lambda _: 0),
    *arithmetic("logical_and", "vote", "", lambda a, b: bool(a and b), lambda _: True),
    *arithmetic("logical_or", "vote", "", lambda a, b: bool(a or b), lambda _: False),
    *arithmetic("logical_xor", "vote", "", lambda a, b: a != bool(b), lambda _: False),
]


def rows(calls: list[Call], uniform: bool) -> str:
    return " ".join(f"ROW({n}, {it.text})" for n, it in enumerate(calls) if it.uniform == uniform)


@parametrize(
    ["extension", "scalar"],
    [
        (extension, scalar)
        for scalar in TYPES
        for extension in dict.fromkeys(each.extension for each in CALLS if each.takes(scalar))
    ],
)
def test_active_work_items_compute_together(
    device: Device, rng: np.random.Generator, extension: str, scalar: Scalar
) -> None:
    calls = [each for each in CALLS if each.extension == extension and each.takes(scalar)]
    dtype = scalar.dtype
    if f"cl_khr_subgroup_{extension}" not in device.features:
        pytest.skip(f"the device lacks cl_khr_subgroup_{extension}")
    program = build_newest(
        device, SOURCE, scalar, CALLS=rows(calls, False), UNIFORM_CALLS=rows(calls, True)
    )
    size = min(group_size(device), 64) * 3 // 4 | 1
    n, pick = GROUPS * size, int(rng.integers(2**32))
    factors = np.where(np.arange(n) % 16, rng.choice([-1, 1], n), 3).astype(dtype)
    given = {"x": random_values(rng, dtype, n), "term": exact_terms(rng, dtype, n, size)}
    # Whole groups are active, then most of a group, then few. Votes are unanimous or split.
    active = rng.random(n) < np.repeat([1, 1, 0.8, 0.8, 0.5, 0.1], size)
    agreed = rng.random(n) < np.repeat([1, 0.5, 0, 0.9, 0.5, 0.5], size)
    choices = (rng.integers(0, 256, n) | agreed << 9).astype(np.uint32)

    out = device.zeros((len(calls), n), dtype)
    places, most = device.empty((n, 2), np.int32), device.empty(n, np.int32)
    arrays = map(device.array, (*given.values(), factors, choices, active.astype(np.int32)))
    program.call(*arrays, pick, out, places, most, global_size=n, local_size=size)

    got, widest = out.get(), int(most.get()[0])
    given |= {"factor": factors, "vote": choices & 0x300}
    members_of, faults = list(teams(places.get(), size)), Faults()
    for row, call in enumerate(calls):
        expected = got[row].copy()
        for members in members_of:
            lanes = [lane for lane, i in enumerate(members) if active[i] or call.uniform]
            inputs = {
                name: {lane: values[members[lane]].item() for lane in lanes}
                for name, values in (given | {"choice": choices % members.size}).items()
            }
            for lane in lanes:
                value = call.reference(Item(lane, members.size, widest, pick, dtype, inputs))
                if value is not None:
                    wrapped = value if dtype.kind == "f" else np.uint64(value % 2**64)
                    expected[members[lane]] = np.asarray(wrapped).astype(dtype)
        try:
            assert_close(got[row], expected, signed_zero=False, what=call.text)
        except Mismatch as failure:
            # The first two groups are wholly active.
            whole = np.array_equal(got[row, : 2 * size], expected[: 2 * size])
            kind = "partly active sub-groups" if whole else "whole sub-groups"
            faults.add(call.text.partition("(")[0].removeprefix("sub_group_"), [kind], failure)
    faults.conclude()
