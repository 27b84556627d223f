"""Turns the NVVM IR of clang's device pass into IR for the host.

Both have 64-bit pointers and lay out structs alike. One block runs at a time, so a `__shared__`
variable becomes an ordinary one.
"""

import re

from kernelgate.backends.llvm.instrument import DYNAMIC_SHARED
from kernelgate.backends.llvm.ir import LOCAL_TAG, Function
from kernelgate.backends.llvm.references import FUNCTION, GLOBAL, STRING_OR_GLOBAL

#: What keywords.h gives each `__global__` function.
_KERNEL = ' section "kg_global"'
_SHARED_SPACE, _CONSTANT_SPACE = "3", "4"
_VARIABLE = re.compile(
    rf"^({GLOBAL}) = ([\w ]*?)addrspace\((\d+)\) (externally_initialized )?(global|constant) (.*)",
    re.MULTILINE,
)
_STRING_OR_NVPTX = re.compile(
    r'("[^"]*")| addrspace\(\d+\)| ptx_kernel\b|,? comdat\b(?:\([^()]*\))?|\baddrspacecast\b'
)
_OF_THE_TARGET = re.compile(r"^(?:target |\$).*", re.MULTILINE)
_ATTRIBUTES = re.compile(r"^(attributes #\d+ = {)(.* \"target-cpu\".*)}", re.MULTILINE)
_GPU_ATTRIBUTE = re.compile(r' "(?:target-|nvvm\.|denormal-)[^"]*"="[^"]*"')
_UNDEFINED = re.compile(r" undef(?=,)")
_DWARF_VERSION = re.compile(r'(!"Dwarf Version", i32 )\d')


def for_the_host(module: str) -> str:
    module = _with_plain_variables(_OF_THE_TARGET.sub("", module))
    module = _STRING_OR_NVPTX.sub(
        lambda it: it[1] or ("bitcast" if it[0] == "addrspacecast" else ""), module
    )
    module = _ATTRIBUTES.sub(
        lambda it: f'{it[1]}{_GPU_ATTRIBUTE.sub("", it[2])}"probe-stack"="inline-asm" }}', module
    )
    return _DWARF_VERSION.sub(r"\g<1>4", module)


def kernels_of(module: str) -> list[Function]:
    return [Function(header, []) for header, _ in FUNCTION.findall(module) if _KERNEL in header]


def _with_plain_variables(module: str) -> str:
    """Other threads and the host write them, so the optimiser must take none for its own."""
    names: dict[str, str] = {}

    def plain(found: re.Match[str]) -> str:
        name, linkage, space, set_by_host, kind, rest = found.groups()
        if space == _SHARED_SPACE and linkage.startswith("external "):
            names[name] = f"@{DYNAMIC_SHARED}"
            return ""
        if space == _SHARED_SPACE:
            names[name] = re.sub(r'"?$', rf"{LOCAL_TAG}\g<0>", name, count=1)
            return f"{name} = hidden global {_UNDEFINED.sub(' zeroinitializer', rest, count=1)}"
        if linkage.startswith("external ") or (kind == "constant" and not set_by_host):
            return found[0]
        section = ', section "kg_constant"' * (space == _CONSTANT_SPACE)  # For `__isConstant`.
        return f"{name} = hidden global {rest}{section}"

    module = _VARIABLE.sub(plain, module)
    module = STRING_OR_GLOBAL.sub(lambda it: names.get(it[0], it[0]), module)
    return f"{module}\n@{DYNAMIC_SHARED} = external hidden global [0 x i8], align 1024\n"
