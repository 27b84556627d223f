"""CUDA source as preprocessed text: what clang must read otherwise, and its kernels' names."""

import re

from kernelgate.backends.llvm.cuda.ptx.syntax import with_registers_escaped

# Its count may be a macro, which is gone by now.
_UNROLL = re.compile(r"\n[ \t]*#pragma (?:unroll|nounroll|nv_).*")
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


def for_clang(preprocessed: str) -> str:
    """Rewrites what nvcc takes and clang does not."""
    return with_registers_escaped(_UNROLL.sub("\n", preprocessed))


def as_nvrtc_spells(name: str, text: str) -> str:
    """NVRTC drops the namespaces of template arguments, and keeps the typedefs that name them."""
    function, bracket, arguments = name.partition("<")
    if not bracket:
        return name
    arguments = re.sub(r"(?:\w+|\(anonymous namespace\))::", "", arguments).replace(", ", ",")
    arguments = re.sub(r"> (?=> )", ">", arguments)
    arguments = re.sub(r"\bbool\b", "__nv_bool", arguments)
    written = " ".join(re.findall(rf"\b{re.escape(function.split('::')[-1])}\s*<([^;(]*)", text))
    for alias, meaning in _TYPEDEFS.items():
        if re.search(rf"\b{alias}\b", written):
            arguments = re.sub(rf"(?<![\w ]){meaning}(?=[,>])", alias, arguments)
    return function + bracket + arguments
