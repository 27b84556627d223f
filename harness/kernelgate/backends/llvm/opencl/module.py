"""Makes the IR of clang's OpenCL mode fit to run with work-items that take turns on one thread."""

import itertools
import re

from kernelgate.backends.llvm.ir import LOCAL_TAG, unescaped
from kernelgate.backends.llvm.references import FUNCTION, GLOBAL, STRING_OR_GLOBAL

#: From clang 21 on, a kernel only calls a function of this name that has its body.
_BODY = "__clang_ocl_kern_imp_"
_USERS = "_ZN2kg4user"
_NOT_THE_USERS = ("llvm.", "__ubsan_", "__translate_sampler_", "__to_", "_Z")
_VARIABLE = re.compile(rf"^({GLOBAL}) = ([\w ]*?)(global|constant) (.*)", re.MULTILINE)
_HEADER = re.compile(rf"^(define|declare) ([^@\n]*)({GLOBAL})\(.*", re.MULTILINE)
_LINKAGE = re.compile(r"(?:(?:available_externally|internal|weak|dso_local|hidden|protected) )*")
# `restrict` would promise that no other work-item writes during a barrier.
_STRING_OR_PROMISE = re.compile(r'("[^"]*")| (?:noalias|norecurse|spir_kernel)(?= )')
_CALL_OF_A_BODY = re.compile(rf"@\S*{_BODY}.*, !dbg !(\d+)")


def is_kernel(header: str) -> bool:
    return " !kernel_arg_name " in header and _BODY not in header


def for_the_host(module: str) -> str:
    """Every name of the user's is mangled, so that none is taken for one of the C library's."""
    names: dict[str, str] = {}
    counter = itertools.count()

    def variable(found: re.Match[str]) -> str:
        name, linkage, kind, rest = found.groups()
        if linkage.startswith(("private ", "appending ")) or "unnamed_addr" in linkage:
            return found[0]
        # Only a `local` variable has no first value.
        rest, local = re.subn(r" (?:undef|poison)(?=, )", " zeroinitializer", rest, count=1)
        local = local and kind == "global"
        function, *inner = _plain(name).split(".")
        tag = LOCAL_TAG * local
        names[name] = global_name(
            f"_ZZN2kg4user{_counted(function)}E{_counted(inner[0])}{tag}__{next(counter)}_"
            if inner
            else f"{_USERS}{_counted(function)}{tag}E"
        )
        if kind == "constant" or linkage.startswith("external "):
            return found[0]
        # Other work-items write it, so the optimiser must not take it for this function's own.
        return f"{name} = hidden global {rest}"

    def function(found: re.Match[str]) -> str:
        word, before, name = found.groups()
        if word == "declare" and (name[1:].startswith(_NOT_THE_USERS) or name == "@printf"):
            return found[0]
        if not name.startswith("@_Z"):
            names[name] = global_name(f"{_USERS}{_counted(_plain(name))}E")
        if word == "declare" or (is_kernel(found[0]) and "available_externally" not in before):
            return found[0]
        linkage = "hidden" if is_kernel(found[0]) else "internal"
        return f"define {linkage} {_LINKAGE.sub('', found[0].removeprefix('define '), count=1)}"

    module = _HEADER.sub(function, _VARIABLE.sub(variable, module))
    module = STRING_OR_GLOBAL.sub(lambda it: names.get(it[0], it[0]), module)
    return _without_lines_of_stubs(_STRING_OR_PROMISE.sub(r"\1", module))


def _without_lines_of_stubs(module: str) -> str:
    """Or each finding would say that the kernel was called from its own first line."""
    numbers = set()
    for header, body in FUNCTION.findall(module):
        if is_kernel(header):
            numbers.update(_CALL_OF_A_BODY.findall(body))
    return re.sub(
        r"^(!(\d+) = !DILocation\(line: )\d+",
        lambda it: f"{it[1]}0" if it[2] in numbers else it[0],
        module,
        flags=re.MULTILINE,
    )


def global_name(symbol: str) -> str:
    """As IR spells it."""
    if symbol.isascii():
        return f"@{symbol}"
    return '@"' + "".join(chr(b) if b < 128 else f"\\{b:02X}" for b in symbol.encode()) + '"'


def users_name(name: str) -> str:
    """The source's name for a function in a module that is `for_the_host`."""
    found = re.match(rf"(?:{_USERS}|_ZL?)(\d+)(.*)", _plain(name))
    own = found[2].encode()[: int(found[1])].decode() if found else _plain(name)
    return own.removeprefix(_BODY)


def _plain(name: str) -> str:
    return unescaped(name[1:].strip('"'))


def _counted(name: str) -> str:
    return f"{len(name.encode())}{name}"
