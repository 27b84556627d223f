"""Makes code that llvm cannot run end the launch that reaches it, so that other kernels build."""

import ctypes
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import PurePath

from kernelgate.backends.llvm.cuda.demands import symbol
from kernelgate.backends.llvm.ir import DebugInfo, Function, leading_type
from kernelgate.backends.llvm.references import FUNCTION, GLOBAL
from kernelgate.toolchain.cuda_names import name_parts

_FAIL = "@_ZN2kg4cuda4failEPKcRKNS0_5PlaceE"
_DECLARED = re.compile(rf"^declare [^@]*({GLOBAL})\(.*|^({GLOBAL}) = external .*", re.MULTILINE)
_RUNTIMES = re.compile(r"llvm\.|kg_|__ubsan_|_ZNK?2kg|(?:threadIdx|blockIdx|blockDim|gridDim)$")
_LINKAGE = re.compile(r"^declare(?: !dbg !\d+| dso_local| hidden)*")
_VARIABLE_TYPE = re.compile(r" (?:global|constant) (.*)")
_NAMES = re.compile(GLOBAL)


def with_refusals(module: str, kernels: Mapping[str, str]) -> tuple[str, list[str]]:
    """Also gives a warning for each. `kernels` has the reasons not to start some at all."""
    undefined = {
        name
        for name in (it[1] or it[2] for it in _DECLARED.finditer(module))
        if not (_RUNTIMES.match(symbol(name)) or hasattr(_c_library(), symbol(name)))
    }
    if not (undefined or kernels):
        return module, []
    debug, places = DebugInfo(module), dict[tuple[str, str, int], int]()

    def refusal(reason: str, instruction: str) -> str:
        frame = next(iter(debug.frames(instruction)), None)
        place = (reason, PurePath(frame.file).name, frame.line) if frame else (reason, "", 0)
        number = places.setdefault(place, len(places))
        return f"  call void {_FAIL}(ptr @.kg.reason{number}, ptr @.kg.place{number})"

    def lines(function: Function) -> Iterator[str]:
        reason = kernels.get(function.name)
        for line in function.body:
            if reason and ", !dbg !" in line:
                yield refusal(reason, line)
                reason = None
            if "@" in line and " = phi " not in line:
                used = sorted(undefined.intersection(_NAMES.findall(line)))
                yield from (refusal(_why(each), line) for each in used[:1])
            yield line

    module = FUNCTION.sub(
        lambda it: "\n".join([it[1], *lines(Function(it[1], it[2].split("\n")))]) + "}", module
    )
    module = _DECLARED.sub(
        lambda it: _harmless(it) if (it[1] or it[2]) in undefined else it[0], module
    )
    added = [] if f" void {_FAIL}(ptr noundef, " in module else [f"declare void {_FAIL}(ptr, ptr)"]
    for number, (reason, file, line) in enumerate(places):
        added += [_string(f"@.kg.reason{number}", reason), _string(f"@.kg.file{number}", file)]
        place = f"{{ptr, i32}} {{ptr @.kg.file{number}, i32 {line}}}"
        added.append(f"@.kg.place{number} = private constant {place}")
    first = {reason: f"{file}:{line}" for reason, file, line in reversed(places)}
    warnings = [f"{place}: warning: {reason}" for reason, place in reversed(first.items())]
    return "\n".join([module, *added, ""]), warnings


def _harmless(declaration: re.Match[str]) -> str:
    """So that the library loads without it."""
    if variable := declaration[2]:
        kind = leading_type(_VARIABLE_TYPE.findall(declaration[0])[0] + " ").removesuffix(",")
        return f"{variable} = private global {kind} zeroinitializer"
    return _LINKAGE.sub("declare extern_weak", declaration[0])


def _why(name: str) -> str:
    spelt = "::".join(name_parts(symbol(name))) or symbol(name)
    return f"'{spelt}' is used but never defined"


def _string(name: str, text: str) -> str:
    data = text.encode(errors="surrogateescape") + b"\0"
    escaped = "".join(f"\\{byte:02X}" for byte in data)
    return f'{name} = private constant [{len(data)} x i8] c"{escaped}"'


@cache
def _c_library() -> ctypes.CDLL:
    """Its look-up goes on to libc."""
    return ctypes.CDLL("libm.so.6")
