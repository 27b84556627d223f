"""Building the native libraries that watch a program. It happens on first use, and is cached."""

import hashlib
import os
import platform
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from kernelgate.errors import MissingTool, ToolchainError
from kernelgate.toolchain.cache import cached
from kernelgate.toolchain.compiler import INSTALL_CLANG, find_clang, find_zig, run_compiler

NATIVE = Path(__file__).with_name("native")
#: Where an image with no compiler keeps the layer: see `install_layer`.
_INSTALLED = NATIVE / "built"
_OPTIONS = (
    *("-std=gnu11", "-O2", "-s", "-shared", "-fPIC", "-fvisibility=hidden", "-pthread"),
    # A driver's thread may call back after the loader has closed the library.
    "-Wl,-z,nodelete",
)


def opencl_layer() -> bytes:
    return build_library(_layer_sources())


def install_layer() -> None:
    """Keep the layer in the package, for users who have no compiler or no lasting cache."""
    _INSTALLED.mkdir(exist_ok=True)
    (_INSTALLED / _identity(_layer_sources(), ())).write_bytes(opencl_layer())


def build_library(sources: Sequence[Path], options: Sequence[str] = ()) -> bytes:
    """A shared library of these C files and the count log's. Raises `ToolchainError`."""
    identity = _identity(sources, options)
    if (_INSTALLED / identity).is_file():
        return (_INSTALLED / identity).read_bytes()
    key = [identity, *platform.libc_ver()]
    return cached("recording", key, lambda: (_compile(sources, options), {}))[0]


def _layer_sources() -> list[Path]:
    return sorted((NATIVE / "opencl").glob("*.c"))


def _identity(sources: Sequence[Path], options: Sequence[str]) -> str:
    digest = hashlib.sha256(ascii([platform.machine(), _OPTIONS, tuple(options)]).encode())
    for file in [*sources, *sorted(NATIVE.glob("*.c")), *sorted(NATIVE.rglob("*.h"))]:
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _compile(sources: Sequence[Path], options: Sequence[str]) -> bytes:
    logs = []
    with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
        made = Path(folder, "library.so")
        files = [*sources, NATIVE / "counts.c", NATIVE / "support.c"]
        # pip's clang would otherwise need a home folder that it can write to.
        caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), folder)
        # A system's compiler may lack the C library's headers, so each gets its turn.
        for compiler in _compilers():
            command = [*compiler, *_OPTIONS, *map(os.fspath, files), *options, "-o", str(made)]
            result = run_compiler(command, env=caches)
            if result.succeeded:
                return made.read_bytes()
            logs.append(f"{compiler[0]}: {result.log}")
    if not logs:
        raise MissingTool(f"there is no C compiler: {INSTALL_CLANG}")
    raise ToolchainError("\n".join(logs))


def _compilers() -> list[tuple[str, ...]]:
    """The system's first: pip's takes some seconds to make its stubs of the C library."""
    system = shutil.which("cc") or shutil.which("gcc")
    zig = find_zig()
    # With a target, it does not tune for this CPU: a cache may be shared between machines.
    clang = (zig, "cc", "-target", f"{platform.machine()}-linux-gnu.2.17") if zig else find_clang()
    return [each for each in ((system,) if system else None, clang) if each]
