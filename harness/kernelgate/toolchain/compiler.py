"""Finding and running the compilers that the translating backends need."""

import os
import re
import shutil
from importlib.util import find_spec
from pathlib import Path

from kernelgate.errors import ToolchainError
from kernelgate.toolchain.tools import ToolResult as ToolResult
from kernelgate.toolchain.tools import run_compiler as run_compiler

INSTALL_CLANG = "pip install ziglang (the `llvm` and `cpu` extras bring it)"


def find_zig() -> str | None:
    """The program in pip's `ziglang`, which holds clang and lld."""
    spec = find_spec("ziglang")
    if not (spec and spec.origin):
        return None
    return shutil.which(str(Path(spec.origin).with_name("zig")))


def find_clang() -> tuple[str, ...] | None:
    """The command of pip's clang, else of `clang` on PATH, else of the newest `clang-N`."""
    if zig := find_zig():
        return (zig, "clang")
    if plain := shutil.which("clang"):
        return (plain,)
    numbered = {
        int(match[1]): str(path)
        for folder in reversed(os.get_exec_path())
        for path in Path(folder).glob("clang-*")
        if (match := re.fullmatch(r"clang-(\d+)", path.name)) and shutil.which(path)
    }
    return (numbered[max(numbered)],) if numbered else None


def find_preprocessor() -> tuple[str, ...]:
    """The command of any GCC-compatible compiler."""
    if clang := find_clang():
        return clang
    if other := shutil.which("gcc") or shutil.which("cc"):
        return (other,)
    raise ToolchainError(
        f"portable kernels need a C preprocessor, and PATH has no clang, gcc or cc: {INSTALL_CLANG}"
    )


def file_identity(path: str | Path) -> str:
    """Text that changes when a file is replaced, without reading what may be 200 MB."""
    real = Path(path).resolve()
    status = real.stat()
    return f"{real} {status.st_size} {status.st_mtime_ns}"
