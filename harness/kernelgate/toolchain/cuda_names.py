"""What tests call a CUDA or HIP source's kernels, and the types of their parameters."""

import re
from collections import Counter
from collections.abc import Mapping

from kernelgate.toolchain.scalars import SCALARS

_NAMES = {code: name for name, code in SCALARS.items()}
_VECTOR = re.compile(r"(u?(?:char|short|int|long)|float|double)(?:long)?([1-4])(?:_\d+a)?")
_HIP_VECTOR = re.compile(r"HIP_vector_type<(unsigned )?(?:long )?(\w+), ([1-4])U?>")


def name_parts(symbol: str) -> list[str]:
    """A mangled name starts with its parts, each after its length: _ZN4fast3addE..."""
    parts = []
    rest = re.sub(r"^_ZN?K?", "", symbol) if symbol.startswith("_Z") else ""
    while length := re.match(r"L?(\d+)", rest):
        end = length.end() + int(length[1])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
        if not symbol.startswith("_ZN"):  # Its parameters follow.
            break
    return parts


def shortest_names(declared: Mapping[str, str]) -> dict[str, str]:
    """For each symbol, the first that no other shares of `add`, `fast::add` and the symbol.

    `declared` has each one's name in the debug information, with a template's arguments, or "".
    """
    choices = {}
    for symbol, given in declared.items():
        *spaces, name = name_parts(symbol) or [symbol]
        choices[symbol] = (given or name, "::".join([*spaces, given or name]))
    uses = Counter(name for names in choices.values() for name in set(names))
    # As in C++, `add` is the one outside any namespace, if there is such a one.
    overloads = Counter(full for _, full in choices.values())
    return {
        symbol: short if uses[short] == 1 else full if overloads[full] == 1 else symbol
        for symbol, (short, full) in choices.items()
    }


def scalar_spelling(name: str, family: str, size: int) -> str:
    """As OpenCL C spells the type, if it has one like it. `family` is "f", "i" or "u"."""
    return _NAMES.get(f"{family}{size}", name)


def class_spelling(name: str, is_struct: bool, by_value: bool) -> str:
    if name in ("__half", "__half2"):
        return name.removeprefix("__")
    if vector := _HIP_VECTOR.fullmatch(name):
        name = ("u" if vector[1] else "") + vector[2] + vector[3]
    if vector := _VECTOR.fullmatch(name):
        component, width = vector.groups()
        if width == "3":  # OpenCL's have a fourth, unused component, and CUDA's do not.
            return f"CUDA's {name}" if by_value else component
        return component + width.replace("1", "")
    return f"struct {name}" if is_struct else name
