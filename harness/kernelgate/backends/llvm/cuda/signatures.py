"""The names and parameters of kernels, from the debug information in their LLVM IR."""

import re
from collections.abc import Mapping, Sequence

from kernelgate.backends.llvm.cuda.demands import symbol
from kernelgate.backends.llvm.ir import FIELD, Function
from kernelgate.toolchain.cuda_names import class_spelling, scalar_spelling, shortest_names
from kernelgate.toolchain.signatures import ALIAS_TAGS, POINTER_TAGS
from kernelgate.toolchain.source import Parameter, ParameterKind

_NODE = re.compile(r"^!(\d+) = (?:distinct )?!DI(?!Location|Lexical)\w+\((.*)\)$", re.MULTILINE)
_ARGUMENT = re.compile(r"= !DILocalVariable\((?:name: \S+ )?arg: (\d+), scope: !(\d+),.*")
_ESCAPES = re.compile(r"(?:\\[0-9A-F]{2})+")
_FAMILIES = {"DW_ATE_float": "f", "DW_ATE_signed": "i", "DW_ATE_signed_char": "i"}
_DESCRIPTION = re.compile(r"\n +(?:#dbg_|call void @llvm\.dbg\.).*")
_LISTS = re.compile(r", (?:enums|retainedTypes|imports|retainedNodes): !\d+")

#: A template's argument may be the address of a function that is dropped.
_ADDRESS = re.compile(r"(!DITemplateValueParameter\(.*value: ptr ).*@.*")

_Fields = Mapping[str, str]


def read_signatures(
    module: str, kernels: Sequence[Function]
) -> dict[str, tuple[str, tuple[Parameter, ...]]]:
    """Each kernel's shortest name and its parameters, by its symbol."""
    nodes = dict(_NODE.findall(module))
    scopes = {symbol(it.name): re.findall(r"!dbg !(\d+)", it.header)[0] for it in kernels}
    arguments: dict[str, dict[int, Parameter]] = {scope: {} for scope in scopes.values()}
    for found in _ARGUMENT.finditer(module):
        if found[2] in arguments:
            arguments[found[2]][int(found[1])] = _parameter(nodes, _fields(found[0]))
    names = shortest_names({own: _fields(nodes[scope])["name"] for own, scope in scopes.items()})
    return {
        own: (names[own], tuple(each for _, each in sorted(arguments[scope].items())))
        for own, scope in scopes.items()
    }


def with_only_lines(module: str) -> str:
    """Without the descriptions of variables, which would slow every later step."""
    module = _LISTS.sub("", _DESCRIPTION.sub("", module))
    module = _ADDRESS.sub(r"\1null)", module)
    return module.replace("emissionKind: FullDebug", "emissionKind: LineTablesOnly")


def _fields(node: str) -> _Fields:
    return {
        key: _ESCAPES.sub(
            lambda it: bytes.fromhex(it[0].replace("\\", "")).decode(errors="replace"), text
        )
        or word
        for key, text, word in FIELD.findall(node)
    }


def _parameter(nodes: Mapping[str, str], declared: _Fields) -> Parameter:
    name, kind = declared.get("name", ""), _resolved(nodes, declared["type"])
    if kind.get("tag") in POINTER_TAGS:
        element = _resolved(nodes, kind["baseType"])
        return Parameter(name, ParameterKind.BUFFER, _spelling(element, by_value=False))
    return Parameter(name, ParameterKind.VALUE, _spelling(kind, by_value=True))


def _resolved(nodes: Mapping[str, str], number: str) -> _Fields:
    """It is empty for `void`."""
    kind = _fields(nodes.get(number, ""))
    return _resolved(nodes, kind["baseType"]) if kind.get("tag") in ALIAS_TAGS else kind


def _spelling(kind: _Fields, by_value: bool) -> str:
    name, size = kind.get("name", ""), int(kind.get("size", 0)) // 8
    if kind.get("tag") == "DW_TAG_enumeration_type":
        return scalar_spelling(name, "i", size)
    if "encoding" in kind:
        return scalar_spelling(name, _FAMILIES.get(kind["encoding"], "u"), size)
    return class_spelling(name, kind.get("tag") == "DW_TAG_structure_type", by_value)
