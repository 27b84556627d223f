"""Finding and running DPC++, and finding the runtime that came with it."""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kernelgate.config.facts import Version
from kernelgate.errors import DeviceCrash, MissingTool, ToolchainError
from kernelgate.toolchain.compiler import file_identity, run_compiler

INSTALL_DPCPP = (
    "micromamba create -p PREFIX -c conda-forge dpcpp_linux-64 intel-opencl-rt ocl-icd, "
    "and set `compiler:` or KERNELGATE_SYCL to PREFIX/bin/icpx"
)
_FLAGS = ("-fsycl", "-std=c++17", "-fno-color-diagnostics", "-fno-crash-diagnostics")
_NAMES = ("icpx", "dpcpp")
_VERSION = re.compile(r"(?:DPC\+\+/C\+\+ Compiler|clang version) (\d+)\.(\d+)\.(\d+)")


@dataclass(frozen=True)
class Toolchain:
    compiler: str
    version: Version
    #: Text that changes when the compiler does.
    identity: str


def find_compiler(named: str | None, env: Mapping[str, str] | None = None) -> str:
    """`named` and `env` are the target's. Runs nothing."""
    environ = {**os.environ, **(env or {})}
    named = named or environ.get("KERNELGATE_SYCL")
    for name in [named] if named else _NAMES:
        if path := shutil.which(name, path=environ.get("PATH")):
            return path
    if not named:
        reason = f"no SYCL compiler: PATH has no {' or '.join(_NAMES)}"
    elif os.sep not in named:
        reason = f"the SYCL compiler {named} is not on PATH"
    else:
        fault = "is not a program" if Path(named).exists() else "does not exist"
        reason = f"the SYCL compiler {named} {fault}"
    raise MissingTool(reason, INSTALL_DPCPP)


def runtime_folder(compiler: str) -> Path | None:
    folders = (each / "lib" for each in Path(compiler).resolve().parents[1:3])
    return next((each for each in folders if (each / "libsycl.so").exists()), None)


def find_toolchain(named: str | None) -> Toolchain:
    """Raises `ToolchainError` or `DeviceCrash`."""
    compiler = find_compiler(named)
    answer = run_compiler([compiler, "--version"])
    banner = f"{answer.stdout.decode(errors='replace')}\n{answer.log}".strip()
    found = _VERSION.search(banner)
    if not (answer.succeeded and found):
        said = repr(banner.splitlines()[0]) if banner else "nothing"
        raise ToolchainError(f"{compiler} is not a working DPC++: --version says {said}")
    version = Version(*map(int, found.groups()))
    return Toolchain(compiler, version, f"{banner}\n{file_identity(compiler)}")


def compile_text(compiler: str, flags: Sequence[str], text: str) -> tuple[bytes | None, str]:
    """What the compiler made, or None if it refused, and its log."""
    with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
        given, made = Path(folder, "program.cpp"), Path(folder, "program.out")
        given.write_bytes(text.encode(errors="surrogateescape"))
        command = [compiler, *_FLAGS, *flags, str(given), "-o", str(made)]
        output = run_compiler(command)
        if not output.succeeded:
            return None, output.log
        if not (made.exists() and (binary := made.read_bytes())):
            raise DeviceCrash(
                f"the compiler exited with status 0 and made nothing: {shlex.join(command)}\n"
                f"{output.log}".rstrip()
            )
        return binary, output.log


def build_runtime(compiler: str, source: Path) -> bytes:
    """native/runtime.cpp as a shared library. Only this pays for parsing sycl.hpp."""
    flags = ["-O0", "-shared", "-fPIC"]
    if folder := runtime_folder(compiler):
        flags += ["-Xlinker", f"-rpath={folder}"]
    library, log = compile_text(compiler, flags, source.read_text("utf-8"))
    if library is None:
        first = next((line for line in log.splitlines() if "error" in line), log)
        raise ToolchainError(f"{compiler} cannot build a SYCL program: {first}")
    return library
