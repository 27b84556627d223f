"""The names and parameters of a CUDA or HIP source's kernels, from its debug information.

Macros, typedefs, templates and namespaces are all resolved there, as no scan of the text could.
"""

import io
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile

from kernelgate.toolchain.scalars import SCALARS
from kernelgate.toolchain.source import Parameter, ParameterKind

_ALIASES = {"DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type"}
_POINTERS = {"DW_TAG_pointer_type", "DW_TAG_reference_type"}
_DW_CC_PASS_BY_REFERENCE = 4
_DW_ATE_FLOAT = 4
_DW_ATE_SIGNED = (5, 6)
_NAMES = {code: name for name, code in SCALARS.items()}
_VECTOR = re.compile(r"(u?(?:char|short|int|long)|float|double)(?:long)?([1-4])(?:_\d+a)?")
_HIP_VECTOR = re.compile(r"HIP_vector_type<(unsigned )?(?:long )?(\w+), ([1-4])U?>")


@dataclass(frozen=True)
class Signature:
    symbol: str
    #: None if the debug information lacks the kernel.
    parameters: tuple[Parameter, ...] | None
    #: The places of parameters that C++ passes by address, as their class has its own way to copy.
    indirect: frozenset[int] = frozenset()


def read_signatures(symbols: Collection[str], debug_elf: bytes | None) -> dict[str, Signature]:
    """Each kernel by its shortest name that no other shares: `add`, `fast::add`, or its symbol."""
    functions = _functions(debug_elf) if debug_elf else {}
    choices = {symbol: _names(symbol, functions.get(symbol)) for symbol in symbols}
    uses = Counter(name for names in choices.values() for name in set(names))
    return {
        next((name for name in choices[symbol] if uses[name] == 1), symbol): _signature(
            symbol, functions.get(symbol)
        )
        for symbol in symbols
    }


def _functions(image: bytes) -> dict[str, DIE]:
    elf = ELFFile(io.BytesIO(image))
    if not elf.get_section_by_name(".debug_info"):
        return {}
    # Only addresses are relocated, and pyelftools does not know CUDA's relocations.
    units = elf.get_dwarf_info(relocate_dwarf_sections=False).iter_CUs()
    return {
        _symbol(entry): entry
        for unit in units
        for entry in unit.iter_DIEs()
        if entry.tag == "DW_TAG_subprogram" and "DW_AT_declaration" not in entry.attributes
    }


def _symbol(function: DIE) -> str:
    mangled = _text(function, "DW_AT_MIPS_linkage_name") or _text(function, "DW_AT_linkage_name")
    return mangled or _text(function, "DW_AT_name")


def _names(symbol: str, function: DIE | None) -> tuple[str, str]:
    """The function's name without its namespaces, and with them."""
    # A mangled name starts with its parts, each after its length: _ZN4fast3addE...
    parts = []
    rest = re.sub(r"^_ZN?", "", symbol) if symbol.startswith("_Z") else ""
    while length := re.match(r"L?(\d+)", rest):
        end = length.end() + int(length[1])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    *spaces, name = parts or [symbol]
    if function:  # This has a template's arguments too.
        name = _text(function, "DW_AT_name") or name
    return name, "::".join([*spaces, name])


def _signature(symbol: str, function: DIE | None) -> Signature:
    if function is None:
        return Signature(symbol, None)
    declared = [each for each in function.iter_children() if each.tag == "DW_TAG_formal_parameter"]
    indirect = frozenset(
        index
        for index, kind in enumerate(map(_type_of, declared))
        if kind and _number(kind, "DW_AT_calling_convention") == _DW_CC_PASS_BY_REFERENCE
    )
    return Signature(symbol, tuple(map(_parameter, declared)), indirect)


def _parameter(declared: DIE) -> Parameter:
    name, kind = _text(declared, "DW_AT_name"), _type_of(declared)
    if kind and kind.tag in _POINTERS:
        return Parameter(name, ParameterKind.BUFFER, _spelling(_type_of(kind), by_value=False))
    size = _number(kind, "DW_AT_byte_size") if kind else 0
    return Parameter(name, ParameterKind.VALUE, _spelling(kind, by_value=True), size or None)


def _type_of(entry: DIE) -> DIE | None:
    while "DW_AT_type" in entry.attributes:
        entry = entry.get_DIE_from_attribute("DW_AT_type")
        if entry.tag not in _ALIASES:
            return entry
    return None


def _spelling(kind: DIE | None, by_value: bool) -> str:
    """As OpenCL C spells the type, if it has one like it."""
    if kind is None:
        return ""
    name, size = _text(kind, "DW_AT_name"), _number(kind, "DW_AT_byte_size")
    if kind.tag == "DW_TAG_enumeration_type":
        return _NAMES.get(f"i{size}", name)
    if kind.tag == "DW_TAG_base_type":
        encoding = _number(kind, "DW_AT_encoding")
        family = "f" if encoding == _DW_ATE_FLOAT else "i" if encoding in _DW_ATE_SIGNED else "u"
        return _NAMES.get(f"{family}{size}", name)
    if name in ("__half", "__half2"):
        return name.removeprefix("__")
    if vector := _HIP_VECTOR.fullmatch(name):
        name = ("u" if vector[1] else "") + vector[2] + vector[3]
    if vector := _VECTOR.fullmatch(name):
        component, width = vector.groups()
        if width == "3":  # OpenCL's have a fourth, unused component, and CUDA's do not.
            return f"CUDA's {name}" if by_value else component
        return component + width.replace("1", "")
    return f"struct {name}" if kind.tag == "DW_TAG_structure_type" else name


def _text(entry: DIE, attribute: str) -> str:
    found = entry.attributes.get(attribute)
    return found.value.decode(errors="replace") if found else ""


def _number(entry: DIE, attribute: str) -> int:
    found = entry.attributes.get(attribute)
    return int(found.value) if found else 0
