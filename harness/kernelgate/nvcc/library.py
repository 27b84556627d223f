"""Builds the runtime library of native/, which takes the place of libcudart and libcublas."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kernelgate.backends.cuda import libnvrtc
from kernelgate.backends.llvm.checks import check_bits
from kernelgate.backends.llvm.gpu import Gpu
from kernelgate.backends.llvm.pipeline import NATIVE as SCHEDULER
from kernelgate.errors import ToolchainError
from kernelgate.nvcc.settings import Settings
from kernelgate.recording.library import NATIVE as COUNTS
from kernelgate.toolchain import toolkit
from kernelgate.toolchain.cache import cache_folder
from kernelgate.toolchain.compiler import file_identity, find_compiler, run_compiler

NATIVE = Path(__file__).with_name("native")
#: What a target with no `arch` says that it is.
DEFAULT_ARCH = "sm_80"
_FLAGS = (
    *("-O1", "-fPIC", "-fvisibility=hidden", "-pthread", "-Wno-deprecated-declarations"),
    # A finding names the function of the API that is on the stack.
    "-fno-optimize-sibling-calls",
)
_ERROR = re.compile(r"^\s*(cudaSuccess|cudaError\w+)\s*=\s*\d", re.MULTILINE)


def runtime_library(settings: Settings, progress: Callable[[str], None] = lambda _: None) -> Path:
    """The shared library for these settings. `progress` gets a line for each step of a build.

    Its soname is its path, so a program finds it with no rpath, also if linked through a symlink.
    """
    compiler = find_compiler("g++", "install g++")
    places = [*libnvrtc.header_places(13)[:1], *libnvrtc.header_places(12)]
    if not (headers := libnvrtc.include_folders(places)):
        raise libnvrtc.headers_not_found(places)
    sources = [*sorted(NATIVE.glob("*.cpp")), COUNTS / "counts.c", COUNTS / "support.c"]
    included = [*NATIVE.glob("*.h*"), *COUNTS.glob("*.h"), *toolkit.INCLUDE.glob("*.h")]
    included += [*SCHEDULER.glob("*.hpp"), SCHEDULER / "cuda_on_host" / "texture_object.h"]
    shared = cache_name(
        file_identity(compiler),
        file_identity(headers[0] / "driver_types.h"),
        *_FLAGS,
        *(each.read_text() for each in sorted(included)),
    )
    folder = cache_folder().absolute() / "nvcc"
    objects = {each: folder / f"{cache_name(shared, each.read_text())}.o" for each in sources}
    definitions = _definitions(settings, headers[0])
    name = cache_name(definitions, *(each.name for each in objects.values()))
    library = folder / f"libkernelgate-cudart-{name}.so"
    if library.exists():
        return library
    from filelock import FileLock  # It is slow to import.

    command = [compiler, *_FLAGS, f"-I{NATIVE}", f"-I{COUNTS}", f"-isystem{SCHEDULER}"]
    command += [f"-isystem{each}" for each in (*headers, toolkit.INCLUDE)]

    def compile_one(source: Path) -> None:
        language = ["-x", "c"] if source.suffix == ".c" else ["-std=c++17"]
        _make(objects[source], [*command, *language, "-c", str(source)])

    folder.mkdir(parents=True, exist_ok=True)
    # Another process may have the lock, and its progress shows only where it was started.
    progress("preparing the CUDA runtime library, once")
    with FileLock(folder / "lock"), ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        missing = [source for source, made in objects.items() if not made.exists()]
        for done, _ in enumerate(pool.map(compile_one, missing), 1):
            progress(f"building the CUDA runtime library, once: {done} of {len(missing)} files")
        if not library.exists():
            link = [
                "-shared",
                "-Wl,-z,defs,-z,nodelete,-Bsymbolic",
                "-Xlinker",
                f"-soname={library}",
            ]
            inputs = [*map(str, objects.values()), "-std=c++17", "-x", "c++", "-", "-ldl"]
            _make(library, [*command, *link, *inputs], definitions)
    return library


def _definitions(settings: Settings, headers: Path) -> str:
    """The C++ that defines the target, and the names of the toolkit's error codes."""
    gpu = Gpu.named(settings.arch or DEFAULT_ARCH)
    most = {
        "max_group_size": gpu.architecture.limits.items,
        "local_memory": gpu.architecture.limits.local_memory or 0,
        "max_allocation": sys.maxsize,
    }
    fields = (
        *map(_literal, (settings.to_json(), sys.executable)),
        *(gpu.version.major, gpu.version.minor),
        *(min(value, settings.limits.get(name, value)) for name, value in most.items()),
        *(check_bits(settings.checks), int(settings.sanitize)),
    )
    errors = _ERROR.findall((headers / "driver_types.h").read_text(errors="replace"))
    names = "".join(f'if (error == {each}) return "{each}";\n' for each in errors)
    return (
        '#include "runtime.hpp"\n'
        f"const kg::Target kg::target = {{{', '.join(map(str, fields))}}};\n"
        "namespace kg { const char *error_name(cudaError_t error) {\n"
        f"{names}return nullptr; }} }}\n"
    )


def _literal(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(text)) + '"'


def cache_name(*parts: object) -> str:
    """For a file that depends on these values."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def _make(path: Path, command: Sequence[str], text: str = "") -> None:
    """The file appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        result = run_compiler([*command, "-o", str(draft)], text.encode())
        if not result.succeeded:
            raise ToolchainError(f"cannot build the CUDA runtime library:\n{result.log}")
        draft.replace(path)
