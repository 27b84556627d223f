"""Philox on the host, and its authors' known answers."""

from dataclasses import dataclass

import numpy as np

from kernelgate.testing import Values

ROUNDS = 10


@dataclass(frozen=True)
class KnownInput:
    name: str
    #: Hexadecimal digits, which fill the counter's four words and then the key's two.
    digits: str

    def __str__(self) -> str:
        return self.name


# From the file tests/kat_vectors of Random123, D. E. Shaw Research's reference implementation:
# https://github.com/DEShawResearch/random123
KNOWN_INPUTS = (
    KnownInput("zeros", "0" * 96),
    KnownInput("ones", "f" * 96),
    KnownInput(
        "pi",
        "243f6a8885a308d313198a2e03707344a4093822299f31d0"
        "082efa98ec4e6c89452821e638d01377be5466cf34e90c6c",
    ),
)
#: By the width of a word, the number of rounds and the input.
KNOWN_ANSWERS = {
    (32, 7, "zeros"): "5f6fb709 0d893f64 4f121f81 4f730a48",
    (32, 7, "ones"): "5207ddc2 45165e59 4d8ee751 8c52f662",
    (32, 7, "pi"): "4dfccaba 190a87f0 c47362ba b6b5242a",
    (32, 10, "zeros"): "6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    (32, 10, "ones"): "408f276d 41c83b0e a20bc7c6 6d5451fd",
    (32, 10, "pi"): "d16cfe09 94fdcceb 5001e420 24126ea1",
    (64, 7, "zeros"): "5dc8ee6268ec62cd 139bc570b6c125a0 84d6deb4fb65f49e aff7583376d378c2",
    (64, 7, "ones"): "071dd84367903154 48e2bbdc722b37d1 6afa9890bb89f76c 9194c8d8ada56ac7",
    (64, 7, "pi"): "513a366704edf755 f05d9924c07044d3 bef2cb9cbea74c6c 8db948de4caa1f8a",
    (64, 10, "zeros"): "16554d9eca36314c db20fe9d672d0fdc d7e772cee186176b 7e68b68aec7ba23b",
    (64, 10, "ones"): "87b092c3013fe90b 438c3c67be8d0224 9cc7d7c69cd777b6 a09caebf594f0ba0",
    (64, 10, "pi"): "a528f45403e61d95 38c72dbd566e9788 a5a1610e72fd18b5 57bd43b5e52b7fe6",
}

MULTIPLIERS = {32: (0xD2511F53, 0xCD9E8D57), 64: (0xD2E7470EE14C6C93, 0xCA5A826395121157)}
KEY_STEPS = {32: (0x9E3779B9, 0xBB67AE85), 64: (0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B)}


def known_answer(bits: int, rounds: int, given: KnownInput) -> tuple[Values, Values, Values]:
    """A counter, a key and the block that they give."""
    inputs, answer = (
        np.frombuffer(bytes.fromhex(digits), f">u{bits // 8}").astype(f"uint{bits}")
        for digits in (given.digits, KNOWN_ANSWERS[bits, rounds, given.name])
    )
    return inputs[:4], inputs[4:6], answer


def blocks(counters: Values, key: Values, rounds: int = ROUNDS) -> Values:
    """A row of four words for each row of `counters`. The key's type gives their width."""
    bits = 8 * key.itemsize
    mask = 2**bits - 1
    # Python's integers hold the products that numpy's cannot.
    a, b, c, d = counters.astype(np.uint64 if bits == 32 else object).T
    for i in range(rounds):
        k0, k1 = ((int(k) + i * step) & mask for k, step in zip(key, KEY_STEPS[bits], strict=True))
        p, q = a * MULTIPLIERS[bits][0], c * MULTIPLIERS[bits][1]
        a, b, c, d = (q >> bits) ^ b ^ k0, q & mask, (p >> bits) ^ d ^ k1, p & mask
    return np.stack([a, b, c, d], axis=1).astype(key.dtype)


def stream(counter: Values, key: Values, n: int) -> Values:
    """The first `n` words from `counter` on. It is one number, with its lowest word first."""
    bits = 8 * key.itemsize
    start = sum(int(word) << bits * i for i, word in enumerate(counter))
    numbers = start + np.arange(-(-n // 4), dtype=object)
    counters = np.stack([(numbers >> bits * i) % 2**bits for i in range(4)], axis=1)
    return blocks(counters, key).ravel()[:n]
