"""A folder in the cache that build systems take for a CUDA toolkit."""

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kernelgate.backends.llvm.cuda.headers import toolkit_folders
from kernelgate.backends.llvm.pipeline import NATIVE
from kernelgate.errors import ToolchainError
from kernelgate.nvcc.flags import Flags
from kernelgate.nvcc.library import cache_name, runtime_library
from kernelgate.nvcc.notices import notify
from kernelgate.nvcc.objects import CudaFile
from kernelgate.nvcc.passes import Passes
from kernelgate.nvcc.settings import VARIABLE, Settings
from kernelgate.toolchain import toolkit as stand_ins
from kernelgate.toolchain.cache import cache_folder
from kernelgate.toolchain.compiler import find_compiler, run_compiler

#: NVIDIA's libraries. Each stands for our runtime, so a link names any function that it lacks.
LIBRARIES = (
    *("cudart", "cudadevrt", "cuda", "culibos", "cublas", "cublasLt", "nvToolsExt"),
    *("cufft", "curand", "cusolver", "cusparse", "cudnn", "nccl", "nvrtc", "nvJitLink"),
)
#: The others are absent from the folder, so that a build which can do without them does.
_PRESENT = LIBRARIES[:7]
#: It leads to the libraries themselves. A link that comes too early fails by this name.
_SCRIPT = "lib64/made-by-the-first-call-of-nvcc"
_PYTHON = os.path.normpath(sys.executable)
_SUPPORT = Path(__file__).with_name("host_support")


def prepare(settings: Settings) -> Path:
    """The folder, with bin/nvcc. Nothing is compiled until that is called."""
    find_compiler("g++", "install g++")
    version()
    headers = [*toolkit_folders(), stand_ins.INCLUDE]
    listed = sorted({each.resolve() for source in headers for each in source.iterdir()})
    name = cache_name(settings.to_json(), _PYTHON, listed, Path(__file__).read_bytes())
    if (folder := cache_folder().absolute() / "nvcc" / f"toolkit-{name}").exists():
        return folder
    with _scratch_beside(folder) as scratch:
        if not folder.exists():
            draft = scratch / "toolkit"
            for each in ("bin", "include", "lib64/stubs", "nvvm/libdevice"):
                (draft / each).mkdir(parents=True)
            _write_command(draft / "bin/nvcc", settings)
            for source in headers:
                _link_headers(draft / "include", source)
            _write_libraries(draft, folder)
            draft.rename(folder)
    return folder


def complete(settings: Settings) -> Path:
    """`prepare`, and the one-time work if it is still to be done."""
    folder, library = prepare(settings), runtime_library(settings, notify)
    sources = sorted(_SUPPORT.glob("*.cpp"))
    texts = [each.read_bytes() for each in (*sources, NATIVE / "cuda_on_host/numerics.cpp")]
    support = folder.with_name(f"libkernelgate-support-{cache_name(texts)}.a")
    script, path = f'GROUP("{support}" AS_NEEDED("{library}"))\n', folder / _SCRIPT

    def is_done() -> bool:
        return support.exists() and path.exists() and path.read_text() == script

    if is_done():
        return folder
    with _scratch_beside(folder) as scratch:
        if not is_done():
            notify("compiling CUDA's headers and the kernels' scheduler, once")
            CudaFile.at(Passes(settings, Flags()), os.devnull).compile(scratch)
            if not support.exists():
                notify("building the functions that host code may call, once")
                _archive(sources, folder / "include", scratch).replace(support)
            (scratch / "script").write_text(script)
            (scratch / "script").replace(path)
    return folder


def version() -> tuple[int, int]:
    """That of the headers."""
    texts = (each.read_text() for it in toolkit_folders() for each in it.glob("cuda_runtime_api.h"))
    if not (found := re.search(r"#define CUDART_VERSION +(\d+)", "".join(texts))):
        raise ToolchainError("NVIDIA's headers are missing: pip install 'kernelgate[llvm]'")
    return int(found[1]) // 1000, int(found[1]) % 1000 // 10


def _write_command(path: Path, settings: Settings) -> None:
    """It also works outside a run, as when `make` is typed in the same build folder."""
    defaults = {
        VARIABLE: settings.to_json(),
        "KERNELGATE_CACHE_DIR": str(cache_folder().absolute()),
    }
    lines = [f'[ -n "${n}" ] || export {n}={shlex.quote(value)}' for n, value in defaults.items()]
    lines.append(f'exec {shlex.quote(_PYTHON)} -P -m kernelgate.nvcc "$@"')
    path.write_text("\n".join(["#!/bin/sh", *lines, ""]))
    path.chmod(0o755)


def _link_headers(include: Path, folder: Path) -> None:
    for each in folder.iterdir():
        if not (include / each.name).exists():
            (include / each.name).symlink_to(each.resolve())


def _write_libraries(draft: Path, folder: Path) -> None:
    """Each is a linker script, which may have the name of either kind of library."""
    kinds = ("lib{}.so", "lib{}.a", "lib{}_static.a")
    for file in ("stubs/libcuda.so", *(kind.format(name) for name in _PRESENT for kind in kinds)):
        (draft / "lib64" / file).write_text(f'INPUT("{folder / _SCRIPT}")\n')
    (draft / "lib").symlink_to("lib64")


def _archive(sources: Sequence[Path], include: Path, scratch: Path) -> Path:
    objects, made = [str(scratch / f"{each.stem}.o") for each in sources], scratch / "support.a"
    flags = ["-std=c++17", "-O2", "-fPIC", "-w", f"-I{NATIVE}", f"-I{include}", "-c"]
    commands = [["g++", *flags, str(a), "-o", b] for a, b in zip(sources, objects, strict=True)]
    for command in (*commands, ["ar", "rcs", str(made), *objects]):
        if not (result := run_compiler(command)).succeeded:
            raise ToolchainError(f"cannot build the CUDA toolkit:\n{result.log}")
    return made


@contextmanager
def _scratch_beside(folder: Path) -> Iterator[Path]:
    """Only one process has it at a time, so under `make -j` the others wait."""
    from filelock import FileLock  # It is slow to import.

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        yield Path(scratch)
