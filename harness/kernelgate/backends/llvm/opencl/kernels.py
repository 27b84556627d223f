"""Reads each kernel's parameters and required group size from the metadata of clang's IR."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from kernelgate.backends.groups import Triple, as_triple
from kernelgate.backends.llvm.ir import Function, operands, unescaped
from kernelgate.backends.llvm.opencl.module import is_kernel, users_name
from kernelgate.backends.llvm.references import FUNCTION
from kernelgate.toolchain.source import Parameter, ParameterKind

_LIST = re.compile(r"^!(\d+) = !{(.*)}$", re.MULTILINE)
_ATTACHED = re.compile(r" !(\w+) !(\d+)")
_VECTOR = re.compile(r" __attribute__\(\(ext_vector_type\((\d+)\)\)\)")
_ATOMIC = re.compile(r"_Atomic\((.*)\)")
_LOCAL_SPACE = "3"


@dataclass(frozen=True)
class Declared:
    name: str
    #: As its entry point calls it.
    function: Function
    parameters: tuple[Parameter, ...]
    required_group_size: Triple | None
    sub_group_size: int | None


def read_kernels(module: str) -> list[Declared]:
    lists = dict(_LIST.findall(module))
    return [_declared(header, lists) for header, _ in FUNCTION.findall(module) if is_kernel(header)]


def _declared(header: str, lists: Mapping[str, str]) -> Declared:
    attached = {
        key: [*_items(lists[number])]
        for key, number in _ATTACHED.findall(header)
        if number in lists
    }
    keys = ("name", "addr_space", "base_type", "access_qual")
    columns = (attached[f"kernel_arg_{key}"] for key in keys)
    parameters = tuple(_parameter(*row) for row in zip(*columns, strict=True))
    function = Function(header, [])
    for parameter, passed in zip(parameters, function.parameters.values(), strict=False):
        if parameter.type_name == "sampler_t":  # clang's is a pointer, and ours has the bits.
            header = re.sub(rf"{re.escape(passed)}(?=[,)])", f"i32{passed[3:]}", header)
    size = attached.get("reqd_work_group_size")
    required = as_triple([int(each) for each in size]) if size else None
    lanes = next(map(int, attached.get("intel_reqd_sub_group_size", ())), None)
    return Declared(users_name(function.name), Function(header, []), parameters, required, lanes)


def _items(text: str) -> Iterator[str]:
    for each in filter(None, operands(text)):
        yield unescaped(each[2:-1]) if each.startswith('!"') else each.split()[-1]


def _parameter(name: str, space: str, type_text: str, access: str) -> Parameter:
    type_name = _ATOMIC.sub(r"\1", _VECTOR.sub(r"\1", type_text))
    type_name = type_name.replace("unsigned ", "u").replace("signed ", "")
    if type_name.endswith("*"):
        kind = ParameterKind.LOCAL if space == _LOCAL_SPACE else ParameterKind.BUFFER
        return Parameter(name, kind, type_name.removesuffix("*"))
    if access != "none":
        return Parameter(name, ParameterKind.OPAQUE, type_name, access=access)
    if type_name in ("sampler_t", "queue_t"):
        return Parameter(name, ParameterKind.OPAQUE, type_name)
    return Parameter(name, ParameterKind.VALUE, type_name)
