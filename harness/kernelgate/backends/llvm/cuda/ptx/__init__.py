"""Inline PTX in a module's reached code."""

import re

from kernelgate.backends.llvm.ir import DebugInfo
from kernelgate.backends.llvm.pipeline import Cpp
from kernelgate.errors import BuildError

_ASM = re.compile(r'^  .*\bcall .* asm (?:\w+ )*"[^"].*', re.MULTILINE)


def lower_ptx(module: str) -> tuple[str, Cpp | None]:
    """The module without PTX, and the C++ that it calls instead."""
    if found := _ASM.search(module):
        frame = DebugInfo(module).frames(found[0])[0]
        raise BuildError(f"{frame.file}:{frame.line}: error: inline PTX is not supported on llvm")
    return module, None
