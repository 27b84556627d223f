"""CUDA's integer intrinsics, against their definitions in the CUDA Math API."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device
from kernelgate.testing import Choice, cases

from .cuda_calls import any_integers, assert_exact, call, with_edges

pytestmark = [
    pytest.mark.feature("integer_builtins"),
    pytest.mark.only_on("cuda", reason="it is CUDA source"),
]

SOURCE = Path(__file__).with_name("cuda_integer.cu")


@dataclass(frozen=True)
class Family(Choice):
    name: str
    #: Takes the first argument's width in bits, then the arguments. The result wraps to its type.
    reference: Callable[..., int]
    #: Each intrinsic's numpy types: the result's, then the arguments'.
    forms: Mapping[str, str]

    def __str__(self) -> str:
        return self.name


def reverse_bits(bits: int, x: int) -> int:
    return int(f"{x:0{bits}b}"[::-1], 2)


def signed_24(x: int) -> int:
    return (x + 2**23) % 2**24 - 2**23


def permute_bytes(_: int, low: int, high: int, selector: int) -> int:
    source = (high << 32 | low).to_bytes(8, "little")
    return int.from_bytes([source[selector >> 4 * place & 7] for place in range(4)], "little")


def of_three_words(name: str, reference: Callable[..., int]) -> Family:
    return Family(name, reference, {f"__{name}": "u4 u4 u4 u4"})


FAMILIES = (
    Family(
        "clz",
        lambda bits, x: bits - (x % 2**bits).bit_length(),
        {"__clz": "i4 i4", "__clzll": "i4 i8"},
    ),
    Family("ffs", lambda _, x: (x & -x).bit_length(), {"__ffs": "i4 i4", "__ffsll": "i4 i8"}),
    Family("popc", lambda _, x: x.bit_count(), {"__popc": "i4 u4", "__popcll": "i4 u8"}),
    Family("brev", reverse_bits, {"__brev": "u4 u4", "__brevll": "u8 u8"}),
    Family(
        "mulhi",
        lambda bits, x, y: x * y >> bits,
        {
            "__mulhi": "i4 i4 i4",
            "__umulhi": "u4 u4 u4",
            "__mul64hi": "i8 i8 i8",
            "__umul64hi": "u8 u8 u8",
        },
    ),
    # Unlike OpenCL's mul24, these are defined for any operands: the top 8 bits are ignored.
    Family("mul24", lambda _, x, y: signed_24(x) * signed_24(y), {"__mul24": "i4 i4 i4"}),
    Family("umul24", lambda _, x, y: (x % 2**24) * (y % 2**24), {"__umul24": "u4 u4 u4"}),
    Family("hadd", lambda _, x, y: x + y >> 1, {"__hadd": "i4 i4 i4", "__uhadd": "u4 u4 u4"}),
    Family(
        "rhadd", lambda _, x, y: x + y + 1 >> 1, {"__rhadd": "i4 i4 i4", "__urhadd": "u4 u4 u4"}
    ),
    Family(
        "sad", lambda _, x, y, z: abs(x - y) + z, {"__sad": "u4 i4 i4 u4", "__usad": "u4 u4 u4 u4"}
    ),
    of_three_words("byte_perm", permute_bytes),
    of_three_words("funnelshift_l", lambda _, lo, hi, n: (hi << 32 | lo) << n % 32 >> 32),
    of_three_words("funnelshift_lc", lambda _, lo, hi, n: (hi << 32 | lo) << min(n, 32) >> 32),
    of_three_words("funnelshift_r", lambda _, lo, hi, n: (hi << 32 | lo) >> n % 32),
    of_three_words("funnelshift_rc", lambda _, lo, hi, n: (hi << 32 | lo) >> min(n, 32)),
)


@cases(function=FAMILIES)
def test_an_integer_intrinsic_is_exact(
    device: Device, rng: np.random.Generator, level: str, function: Family
) -> None:
    program = device.build(SOURCE)
    count = 2**13 if level == "quick" else 2**17
    for name, types in function.forms.items():
        result, *parameters = map(np.dtype, types.split())
        arguments = with_edges([any_integers(rng, each, count) for each in parameters])
        actual = call(device, program, name, result, arguments)
        bits = 8 * parameters[0].itemsize
        rows = zip(*(each.tolist() for each in arguments), strict=True)
        words = np.array([function.reference(bits, *row) % 2**64 for row in rows], np.uint64)
        assert_exact(name, arguments, actual, words.astype(result))
