"""Finding DPC++, and the runtime that came with it."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from kernelgate.backends.compiler import file_identity, run_compiler
from kernelgate.config.facts import Version
from kernelgate.errors import MissingTool, ToolchainError

INSTALL_DPCPP = (
    "micromamba create -p PREFIX -c conda-forge dpcpp_linux-64 intel-opencl-rt ocl-icd, "
    "and set `compiler: PREFIX/bin/icpx`"
)
_NAMES = ("icpx", "dpcpp")
_VERSION = re.compile(r"(?:DPC\+\+/C\+\+ Compiler|clang version) (\d+)\.(\d+)\.(\d+)")


@dataclass(frozen=True)
class Toolchain:
    compiler: str
    version: Version
    #: Text that changes when the compiler does.
    identity: str


def find_compiler(named: str | None, search_path: str | None = None) -> str:
    """`named` is the target's option. Runs nothing."""
    for name in [named] if named else _NAMES:
        if path := shutil.which(name, path=search_path):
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
