"""Choosing clang and a linker, and checking that they can do the job."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from kernelgate.config.facts import Version
from kernelgate.errors import ToolchainError
from kernelgate.toolchain.compiler import file_identity, find_clang, find_zig, run_compiler

#: The first with `_Float16` on x86-64.
MINIMUM_CLANG = Version(15)
_VERSION = re.compile(r"\bclang version (\d+)\.(\d+)\.(\d+)")


@dataclass(frozen=True)
class Toolchain:
    clang: tuple[str, ...]
    linker: tuple[str, ...]
    version: Version
    #: Text that changes when either program does.
    identity: str


def find_toolchain(compiler: str | None) -> Toolchain:
    """`compiler` is the target's option. Raises `ToolchainError` or `DeviceCrash`."""
    clang = _named_clang(compiler) if compiler else find_clang()
    if clang is None:
        raise ToolchainError("no clang: ziglang is not installed, and PATH has none")
    # Asked at every start: a wrapper script stays the same when the compiler behind it changes.
    answer = run_compiler([*clang, "--version"])
    banner = f"{answer.stdout.decode(errors='replace')}\n{answer.log}".strip()
    found = _VERSION.search(banner)
    if not (answer.succeeded and found):
        said = repr(banner.splitlines()[0]) if banner else "nothing"
        raise ToolchainError(f"{shlex.join(clang)} is not a working clang: --version says {said}")
    version = Version(*map(int, found.groups()))
    if version < MINIMUM_CLANG:
        raise ToolchainError(
            f"{shlex.join(clang)} is clang {version}, and half needs {MINIMUM_CLANG.major} or later"
        )
    linker = _find_linker(clang[0])
    identity = "\n".join([banner, file_identity(clang[0]), file_identity(linker[0])])
    return Toolchain(clang, linker, version, identity)


def _named_clang(compiler: str) -> tuple[str, ...]:
    path = shutil.which(compiler)
    if path is None:
        if os.sep not in compiler:
            raise ToolchainError(f"the compiler {compiler} is not on PATH")
        fault = "is not a program" if Path(compiler).exists() else "does not exist"
        raise ToolchainError(f"the compiler {compiler} {fault}")
    return (path, "clang") if Path(path).name == "zig" else (path,)


def _find_linker(clang: str) -> tuple[str, ...]:
    if zig := clang if Path(clang).name == "zig" else find_zig():
        return (zig, "ld.lld")
    for name in (str(Path(clang).resolve().with_name("ld.lld")), "ld.lld", "ld"):
        if path := shutil.which(name):
            return (path,)
    raise ToolchainError(f"no linker: there is no ld.lld beside {clang}, and no ld on PATH")
