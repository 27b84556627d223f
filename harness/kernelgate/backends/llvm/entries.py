"""Gives a module the table `kg_kernels`, through which the scheduler calls each kernel.

It is for front ends that pass each parameter whole, as those of CUDA and OpenCL C do.
"""

import re
from collections.abc import Iterator, Sequence

from kernelgate.backends.llvm.ir import ENTRY, Function, leading_type, operands, size_of

_ROW = "{ptr, ptr, ptr}"  # `Kernel` in platform.hpp.
_COPY = "@llvm.memcpy.p0.p0.i64"
_BY_VALUE = re.compile(r"\bbyval\((.*)\) align (\d+)")
_EXTENSION = re.compile(r" (?:signext|zeroext)\b")


def with_entry_points(module: str, kernels: Sequence[Function]) -> str:
    """The table is in the order of `kernels`."""
    lines, rows = [module], []
    if f"declare void {_COPY}(" not in module:
        lines.append(f"declare void {_COPY}(ptr, ptr, i64, i1)")
    for number, kernel in enumerate(kernels):
        parameters = list(filter(None, kernel.parameters.values()))
        # OpenCL's vectors of three take the room of four.
        stored = (re.sub("^<3 x ", "<4 x ", _stored_type(each)) for each in parameters)
        sizes = [f"i64 {size_of(each)}" for each in stored]
        table = f"[{len(sizes) + 1} x i64] [{', '.join([*sizes, 'i64 0'])}]"
        lines += [f"{ENTRY}{number}.sizes = private constant {table}", *_call(number, parameters)]
        rows.append(f"{_ROW} {{ptr {kernel.name}, ptr {ENTRY}{number}, ptr {ENTRY}{number}.sizes}}")
    rows.append(f"{_ROW} zeroinitializer")
    return "\n".join(
        [*lines, f"@kg_kernels = constant [{len(rows)} x {_ROW}] [{', '.join(rows)}]\n"]
    )


def _stored_type(parameter: str) -> str:
    if whole := _BY_VALUE.search(parameter):
        return operands(whole[1])[0]
    return "i8" if (kind := leading_type(parameter)) == "i1" else kind


def _call(number: int, parameters: Sequence[str]) -> Iterator[str]:
    """Arguments arrive as bytes, at any alignment."""
    yield f'define internal void {ENTRY}{number}(ptr %kernel, ptr %all) "frame-pointer"="all" {{'
    passed = []
    for at, parameter in enumerate(parameters):
        kind = _stored_type(parameter)
        yield f"  %slot{at} = getelementptr ptr, ptr %all, i64 {at}"
        yield f"  %bytes{at} = load ptr, ptr %slot{at}, align 8"
        if whole := _BY_VALUE.search(parameter):
            yield f"  %value{at} = alloca {kind}, align {whole[2]}"
            yield (
                f"  call void {_COPY}(ptr %value{at}, ptr %bytes{at}, "
                f"i64 {size_of(kind)}, i1 false)"
            )
            passed.append(f"ptr byval({kind}) align {whole[2]} %value{at}")
        else:
            kind = leading_type(parameter)
            yield f"  %value{at} = load {kind}, ptr %bytes{at}, align 1"
            passed.append(f"{kind}{''.join(_EXTENSION.findall(parameter))} %value{at}")
    yield from (f"  notail call void %kernel({', '.join(passed)})", "  ret void", "}")
