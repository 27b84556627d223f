"""The kernels in a library that was built from CUDA source, named as the cuda backend does."""

import io
import re
from dataclasses import asdict
from typing import Any

from elftools.elf.elffile import ELFFile

from kernelgate.backends.llvm.elf import read_symbols
from kernelgate.errors import BuildError
from kernelgate.toolchain.signatures import read_signatures
from kernelgate.toolchain.source import ParameterKind

_SECTION = "kg_global"  # That of `__global__` in keywords.h.
_SLOT_SIZES = (1, 2, 4, 8)
_TYPEDEFS = {
    "half": "__half",
    "half2": "__half2",
    "size_t": "unsigned long",
    "int8_t": "signed char",
    "uint8_t": "unsigned char",
    "int16_t": "short",
    "uint16_t": "unsigned short",
    "int32_t": "int",
    "uint32_t": "unsigned int",
    "int64_t": "long",
    "uint64_t": "unsigned long",
}


def describe_kernels(file: str, text: str, image: bytes) -> dict[str, Any]:
    """What `CudaProgram` takes."""
    section = ELFFile(io.BytesIO(image)).get_section_by_name(_SECTION)
    if section is None:
        return {}
    inside = range(section["sh_addr"], section["sh_addr"] + section["sh_size"])
    symbols = [s.name.decode() for s in read_symbols(image) if s.size and s.offset in inside]
    kernels = {}
    for name, signature in read_signatures(symbols, image).items():
        if signature.parameters is None:
            raise BuildError(f"{file}: error: kernel '{name}' has no debug information")
        copies = []
        for index, each in enumerate(signature.parameters):
            size = each.size if each.kind is ParameterKind.VALUE else 8
            if size is None:
                raise BuildError(
                    f"{file}: error: the type of parameter '{each.name}' of kernel '{name}' "
                    "is not supported on llvm"
                )
            copies.append(0 if size in _SLOT_SIZES and index not in signature.indirect else size)
        spelt = _as_nvrtc_spells(name, text)
        kernels[signature.symbol if spelt in kernels else spelt] = {
            "symbol": signature.symbol,
            "parameters": [asdict(each) for each in signature.parameters],
            "copies": copies,
        }
    return kernels


def _as_nvrtc_spells(name: str, text: str) -> str:
    """NVRTC drops the namespaces of template arguments, and keeps the typedefs that name them."""
    function, bracket, arguments = name.partition("<")
    arguments = re.sub(r"(?:\w+|\(anonymous namespace\))::", "", arguments).replace(", ", ",")
    arguments = re.sub(r"> (?=> )", ">", arguments)
    arguments = re.sub(r"\bbool\b", "__nv_bool", arguments)
    written = " ".join(re.findall(rf"\b{re.escape(function.split('::')[-1])}\s*<([^;(]*)", text))
    for alias, meaning in _TYPEDEFS.items():
        if re.search(rf"\b{alias}\b", written):
            arguments = re.sub(rf"(?<![\w ]){meaning}(?=[,>])", alias, arguments)
    return function + bracket + arguments
