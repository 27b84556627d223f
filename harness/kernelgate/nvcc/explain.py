"""Words a finding of the runtime library, which sends it as JSON: see native/findings.cpp."""

import ctypes
import json
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from ctypes import Structure, c_ulong
from itertools import groupby
from pathlib import Path
from typing import Any

from kernelgate.backends.groups import Grid, as_triple
from kernelgate.backends.llvm.checks import Memory, Report, word_report
from kernelgate.backends.llvm.driver import TYPE_SIZES, Program
from kernelgate.backends.llvm.memory import Region
from kernelgate.backends.llvm.places import LaunchNames, Lines, Place
from kernelgate.backends.llvm.scheduler import Item, Request, word_fault
from kernelgate.errors import KernelgateError, SanitizerFinding
from kernelgate.nvcc.image import unpack
from kernelgate.toolchain.source import Language, ParameterKind, Source

_Json = Mapping[str, Any]
_MOST_CALLERS = 4
#: Parts of the paths of headers and libraries that are not the user's.
_NOT_THE_USERS = (
    *("/usr/include/", "/usr/lib/", "/include/c++/", "/site-packages/", "/dist-packages/"),
    *("/libc.so", "/libstdc++.so", "/libpthread.so", "/libgomp.so", "/libkernelgate-cudart-"),
    "/nvcc/toolkit-",
    f"{Path(__file__).parents[1]}/",
)
#: Functions that start a program, a launch, or a test of gtest, Catch2 or doctest.
_AROUND_THE_USERS = re.compile(
    r"(?:\?\?|_start)$|.*__device_stub__|(?:\w+ )?(?:testing|Catch|doctest)::"
)
_HOST = Lines(Source("", Language.CUDA))


def explain(finding: _Json) -> str:
    at = _host_place(finding["at"])
    if "kernel" in finding:
        error = _in_kernel(finding)
        lines, place = [str(error)], error.place if isinstance(error, SanitizerFinding) else None
        rows = [(at, "the host launches it")]
    else:
        place = at[0] if at and at[0][1] else None
        function = finding["at"]["function"]
        is_launch = finding["kind"].startswith("failed launch")
        where = f" in {function}" if function and not is_launch else ""
        lines = [finding["kind"] + where + (f" at {_HOST.line(at)}" if at else "")]
        rows = [(at, "the host launches it" if is_launch else function or "the host")]
    memory = finding.get("memory", {})
    for key, verb in (("made", "allocated"), ("freed", "freed")):
        if key in memory and memory[key]["frames"]:
            size = f" {memory['size']:,} bytes" if key == "made" else " it"
            rows.append((_host_place(memory[key]), f"{memory[key]['function']} {verb}{size}"))
    if rows := [row for row in rows if row[0]]:
        lines += _HOST.table(rows)
    lines.append(finding.get("why", ""))
    if "error" in finding:
        fate = ", and the program never checked it" if "unchecked" in finding else ""
        lines.append(f"CUDA's error is {finding['error']}{fate}")
    if place:  # A run takes this line out, and annotates the place.
        lines.append(f"place: {Path(place[0]).absolute()}:{place[1]}")
    return "\n".join(filter(None, lines))


def _in_kernel(finding: _Json) -> KernelgateError:
    compiled, source = unpack(bytes.fromhex(finding["blob"]))
    ctypes.CDLL("libm.so.6", ctypes.RTLD_GLOBAL)
    program = Program(source, compiled)
    request = Request.from_buffer_copy(_moved(finding, "request", program))
    request.fault = finding["fault"].encode(errors="surrogateescape") or None
    shape = request.range
    grid = Grid(local_size=as_triple(shape.local_size[:]), groups=as_triple(shape.num_groups[:]))
    names = LaunchNames(source, finding["kernel"], grid, shape.work_dim, compiled.sites)
    if "report" not in finding:
        items = _array(Item, _moved(finding, "items", program))
        return word_fault(request, items, names, program.locate)
    report = Report.from_buffer_copy(bytes.fromhex(finding["report"]))
    starts, order = (_array(c_ulong, bytes.fromhex(finding[key])) for key in ("starts", "order"))
    stray = None
    if "host_pointer" in finding:
        values = _pointer_arguments(finding, program)
        below = [
            (value, name) for name, value, _ in values if 0 <= report.address - value < 1 << 32
        ]
        owner = f", through '{max(below)[1]}'," if below else ""
        stray = "host pointer", f"the address {report.address:#x}{owner} is in host memory"
    elif "freed" in finding.get("memory", {}):
        stray = "use after free", "it was freed before the launch"
    memory = _memory(finding, program) if "memory" in finding else None
    return word_report(report, memory, names, starts, order or range(len(starts)), stray)


def _array(kind: type[Structure] | type[c_ulong], data: bytes) -> Sequence[Any]:
    return list((kind * (len(data) // ctypes.sizeof(kind))).from_buffer_copy(data))


def _moved(finding: _Json, key: str, program: Program) -> bytes:
    """A structure whose pointers into the program's copy of the library point into ours."""
    words = memoryview(bytearray.fromhex(finding[key])).cast("Q")
    end = program.compiled.offsets["kg_dynamic_shared"]  # It follows all code and constants.
    for index, word in enumerate(words):
        if 0 <= word - finding["base"] < end:
            words[index] = word - finding["base"] + program.base
    return words.tobytes()


def _pointer_arguments(finding: _Json, program: Program) -> Iterator[tuple[str, int, int | None]]:
    """Each one's name, value and size of an element."""
    parameters = program.kernels[finding["kernel"]]
    for each, data in zip(parameters, finding["arguments"].values(), strict=True):
        if each.kind is ParameterKind.BUFFER:
            value = int.from_bytes(bytes.fromhex(data), "little")
            yield each.name, value, TYPE_SIZES.get(each.type_name)


def _memory(finding: _Json, program: Program) -> Memory:
    given = finding["memory"]
    start, size = given["start"], given["size"]
    space = Region.LOCAL if given["kind"] == "shared" else Region.GLOBAL
    region, maker = Region(start, size, space=space), given["made"]["function"]
    for each in program.variables:
        if each.region.start - program.base == start - finding["base"]:
            return Memory(region, each.name, each.element_size)
    if space == Region.LOCAL:
        return Memory(region, "dynamic shared memory", None)
    for name, value, element_size in _pointer_arguments(finding, program):
        if start <= value < start + size:
            return Memory(region, f"buffer '{name}'", element_size, maker=maker)
    return Memory(region, "a buffer that is no argument", None, maker=maker)


def _host_place(trace: _Json) -> Place:
    """The user's lines. Code with no line table is named by its function, with the line 0."""
    place: list[tuple[str, int]] = []
    for file, frames in groupby(trace["frames"], key=lambda frame: frame[0]):
        if _is_users(file):
            place += _lines_of(file, [offset - 1 for _, offset in frames])
    place[1:] = [each for each in place[1:] if each != ("main()", 0)]  # A test framework's.
    return [each for each, _ in groupby(place)][:_MOST_CALLERS]


def _lines_of(file: str, offsets: Sequence[int]) -> Iterator[tuple[str, int]]:
    # pyelftools would read all of a large program's tables. This comes with g++.
    command = ["addr2line", "--functions", "--inlines", "--demangle", "-e", file]
    done = subprocess.run([*command, *map(hex, offsets)], capture_output=True, check=False)
    lines = done.stdout.decode(errors="surrogateescape").splitlines()
    for function, where in zip(lines[::2], lines[1::2], strict=False):
        path, _, number = where.partition(" (discriminator")[0].rpartition(":")
        if _AROUND_THE_USERS.match(function) or not _is_users(path):
            continue
        if number.isdigit() and int(number):
            yield path, int(number)
        else:
            yield f"{function.partition('(')[0]}()", 0


def _is_users(path: str) -> bool:
    return not any(each in path for each in _NOT_THE_USERS)


if __name__ == "__main__":
    text = explain(json.loads(sys.stdin.buffer.read().decode(errors="surrogateescape")))
    sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
