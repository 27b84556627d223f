"""Ranges of driver versions."""

import re
from dataclasses import dataclass

from kernelgate.config.conditions import OPERATORS

_BOUND = re.compile(r"(>=|<=|==|!=|>|<|) *v?([0-9]{1,9}(?:\.[0-9]{1,9})*)")
_SIGNS = str.maketrans({"\u2265": ">=", "\u2264": "<=", "\u2260": "!="})


def driver_release(text: str) -> tuple[int, ...]:
    """The numbers by which a driver's free-form version sorts: (3, 1) for "3.1+debian"."""
    match = re.search(r"[0-9]+(?:\.[0-9]+)+", text) or re.search(r"[0-9]+", text)
    return tuple(map(int, match[0].split("."))) if match else ()


@dataclass(frozen=True)
class VersionRange:
    """A bound compares as many numbers as it has, so `<= 3.1` holds for 3.1.4."""

    bounds: tuple[tuple[str, tuple[int, ...]], ...]

    @classmethod
    def parse(cls, text: str) -> "VersionRange":
        plain = re.sub(r"^(\S+) +to +(\S+)$", r">= \1, <= \2", text.translate(_SIGNS).strip())
        bounds = []
        for part in re.split(r",| and ", plain):
            if not (match := _BOUND.fullmatch(part.strip())):
                raise ValueError(
                    f"{text!r} is not a range of versions; write '3.1', '3.0 to 3.1'"
                    " or '>= 3.0, < 4'"
                )
            bounds.append((match[1] or "==", tuple(map(int, match[2].split(".")))))
        if len(bounds) > 1 and any(op == "==" for op, _ in bounds):
            raise ValueError(f"every part of {text!r} must hold; for either, write a list: [A, B]")
        return cls(tuple(bounds))

    def holds(self, version: str) -> bool:
        release = driver_release(version)
        return bool(release) and all(
            OPERATORS[op]((release + (0,) * len(bound))[: len(bound)], bound)
            for op, bound in self.bounds
        )
