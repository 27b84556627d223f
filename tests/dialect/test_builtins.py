"""Integer built-ins and conversions, against Python's exact numbers."""

import itertools
import math
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

KERNELS = Path(__file__).with_name("kernels")
INTEGERS = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2",
    "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8",
}  # fmt: skip
MODES = ["", "rte", "rtz", "rtp", "rtn"]


def as_long(value):
    return (value + 2**63) % 2**64 - 2**63


def saturated(value, info):
    return max(info.min, min(value, info.max))


def integer_results(x, y, z, info):
    def wrapped(value):
        return (value - info.min) % 2**info.bits + info.min

    bits, turn = x % 2**info.bits, y % info.bits
    return {
        "abs": abs(x),
        "abs_diff": abs(x - y),
        "add_sat": saturated(x + y, info),
        "sub_sat": saturated(x - y, info),
        "hadd": (x + y) >> 1,
        "rhadd": (x + y + 1) >> 1,
        "clz": info.bits - bits.bit_length(),
        "popcount": bits.bit_count(),
        "rotate": wrapped(bits << turn | bits >> (info.bits - turn)),
        "mul_hi": x * y >> info.bits,
        "mad_hi": wrapped((x * y >> info.bits) + z),
        "mad_sat": saturated(x * y + z, info),
        "min": min(x, y),
        "max": max(x, y),
        "clamp": sorted([x, y, z])[1],
        "upsample": x << info.bits | y % 2**info.bits if info.bits < 64 else 0,
    }


def integer_triples(dtype):
    info, rng = np.iinfo(dtype), np.random.default_rng(0)
    edges = [info.min, info.min + 1, 0, 1, 2, info.max // 2 + 1, info.max, -1 if info.min else 3]
    random = rng.integers(info.min, info.max, (128, 3), dtype, endpoint=True)
    return [*itertools.product(edges, repeat=3), *random.tolist()]


def test_integer_functions_are_exact(translating_device):
    device, path = translating_device, KERNELS / "integers.cl"
    rows = [*re.findall(r"^ +ROW\((\w+),", path.read_text(), re.MULTILINE), "upsample"]
    triples = [integer_triples(dtype) for dtype in INTEGERS.values()]
    columns = np.array([[list(map(as_long, t)) for t in block] for block in triples], np.int64)
    out = device.empty((len(INTEGERS), len(rows), len(triples[0])), np.int64)
    arrays = [device.array(columns[..., column]) for column in range(3)]
    device.build(path).evaluate(*arrays, out, global_size=len(triples[0]))
    wrong = []
    for (name, dtype), block, results in zip(INTEGERS.items(), triples, out.get(), strict=True):
        for triple, got in zip(block, results.T.tolist(), strict=True):
            exact = integer_results(*triple, np.iinfo(dtype))
            wrong += [
                f"{row} of {name} {triple} is {value}, not {exact[row]}"
                for row, value in zip(rows, got, strict=True)
                if value != as_long(exact[row])
            ]
    assert wrong[:10] == []


def whole(x, mode):
    return {"rte": round, "rtz": math.trunc, "rtp": math.ceil, "rtn": math.floor}[mode](x)


def to_integer(x, info, mode):
    if math.isnan(x):
        return 0
    return saturated(x if math.isinf(x) else whole(x, mode or "rtz"), info)


def to_floating(x, info, mode):
    if x == 0 or not math.isfinite(x):
        return float(x)
    exponent = abs(x).bit_length() if isinstance(x, int) else math.frexp(x)[1]
    gap = Fraction(2) ** (max(exponent - 1, info.minexp) - info.nmant)
    magnitude = abs(whole(Fraction(x) / gap, mode or "rte") * gap)
    if magnitude > float(info.max):
        inward = mode in ("rtz", "rtn" if x > 0 else "rtp")
        magnitude = float(info.max) if inward else math.inf
    return math.copysign(magnitude, x)


def conversion_inputs(dtype):
    """Values around each type's limits, and ties in each precision."""
    powers = [0, 7, 8, 11, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64]
    wholes = [2**power + step for power in powers for step in (-2, -1, 0, 1, 2, 3)]
    wholes += [65504, 65519, 65520, 2**60 + 2**36 + 1]
    wholes += [-value for value in wholes]
    if np.dtype(dtype).kind != "f":
        return np.array([saturated(value, np.iinfo(dtype)) for value in wholes], dtype)
    others = [0.0, 0.5, 1.5, 2.5, 127.5, 255.5, 2**-25, 2**-24, 2**-150, 1 + 2**-11, 1 + 2**-24]
    others += [2.0**128, 1e300, math.inf, math.nan]
    with np.errstate(over="ignore"):
        values = np.array([*map(float, wholes), *others, *(-x for x in others)]).astype(dtype)
        return np.concatenate([values, np.nextafter(values, 0), np.nextafter(values, np.inf)])


@pytest.mark.parametrize(
    ("name", "dtype"),
    {"float": "f4", "double": "f8", "int": "i4", "long": "i8", "ulong": "u8"}.items(),
)
def test_conversions_saturate_and_round_in_every_mode(translating_device, name, dtype):
    device, xs = translating_device, conversion_inputs(dtype)
    integers = device.empty((len(INTEGERS), len(MODES), xs.size), np.int64)
    floats = device.empty((2, len(MODES), xs.size), np.float64)
    halves = device.empty((1, len(MODES), xs.size), np.float16)
    defines = {"T": name, "FLOATING": int(xs.dtype.kind == "f")}
    program = device.build(KERNELS / "conversions.cl", defines=defines)
    program.convert(device.array(xs), integers, floats, halves, global_size=xs.size)
    wrong = []
    tables = [*integers.get(), *floats.get(), *halves.get()]
    for result, table in zip([*INTEGERS.values(), "f4", "f8", "f2"], tables, strict=True):
        for mode, row in zip(MODES, table.tolist(), strict=True):
            for x, got in zip(xs.tolist(), row, strict=True):
                if result.startswith("f"):
                    exact = to_floating(x, np.finfo(result), mode)
                else:
                    exact = as_long(to_integer(x, np.iinfo(result), mode))
                if repr(got) != repr(exact):
                    wrong.append(f"{x!r} to {result} {mode} is {got!r}, not {exact!r}")
    assert wrong[:10] == []
