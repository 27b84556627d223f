"""The names and parameters of a CUDA or HIP source's kernels, from its debug information.

Macros, typedefs, templates and namespaces are all resolved there, as no scan of the text could.
"""

import io
from collections.abc import Collection
from dataclasses import dataclass

from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile

from kernelgate.toolchain.cuda_names import class_spelling, scalar_spelling, shortest_names
from kernelgate.toolchain.source import Parameter, ParameterKind

ALIAS_TAGS = {"DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type"}
POINTER_TAGS = {"DW_TAG_pointer_type", "DW_TAG_reference_type"}
_DW_CC_PASS_BY_REFERENCE = 4
_DW_ATE_FLOAT = 4
_DW_ATE_SIGNED = (5, 6)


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
    found = {symbol: functions.get(symbol) for symbol in symbols}
    names = shortest_names({s: _text(it, "DW_AT_name") if it else "" for s, it in found.items()})
    return {names[symbol]: _signature(symbol, function) for symbol, function in found.items()}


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
    if kind and kind.tag in POINTER_TAGS:
        return Parameter(name, ParameterKind.BUFFER, _spelling(_type_of(kind), by_value=False))
    size = _number(kind, "DW_AT_byte_size") if kind else 0
    return Parameter(name, ParameterKind.VALUE, _spelling(kind, by_value=True), size or None)


def _type_of(entry: DIE) -> DIE | None:
    while "DW_AT_type" in entry.attributes:
        entry = entry.get_DIE_from_attribute("DW_AT_type")
        if entry.tag not in ALIAS_TAGS:
            return entry
    return None


def _spelling(kind: DIE | None, by_value: bool) -> str:
    """As OpenCL C spells the type, if it has one like it."""
    if kind is None:
        return ""
    name, size = _text(kind, "DW_AT_name"), _number(kind, "DW_AT_byte_size")
    if kind.tag == "DW_TAG_enumeration_type":
        return scalar_spelling(name, "i", size)
    if kind.tag == "DW_TAG_base_type":
        encoding = _number(kind, "DW_AT_encoding")
        family = "f" if encoding == _DW_ATE_FLOAT else "i" if encoding in _DW_ATE_SIGNED else "u"
        return scalar_spelling(name, family, size)
    return class_spelling(name, kind.tag == "DW_TAG_structure_type", by_value)


def _text(entry: DIE, attribute: str) -> str:
    found = entry.attributes.get(attribute)
    return found.value.decode(errors="replace") if found else ""


def _number(entry: DIE, attribute: str) -> int:
    found = entry.attributes.get(attribute)
    return int(found.value) if found else 0
