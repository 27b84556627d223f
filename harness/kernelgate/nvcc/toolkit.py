"""A folder in the cache that build systems take for a CUDA toolkit."""

import hashlib
import re
import shlex
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from kernelgate.backends.llvm.cuda.headers import toolkit_folders
from kernelgate.backends.llvm.pipeline import NATIVE
from kernelgate.errors import ToolchainError
from kernelgate.nvcc.flags import Flags
from kernelgate.nvcc.library import runtime_library
from kernelgate.nvcc.objects import CudaFile
from kernelgate.nvcc.passes import Passes
from kernelgate.nvcc.settings import VARIABLE, Settings
from kernelgate.toolchain import toolkit as stand_ins
from kernelgate.toolchain.cache import cache_folder
from kernelgate.toolchain.compiler import file_identity, run_compiler

#: NVIDIA's libraries. Each stands for our runtime, so a link names any function that it lacks.
LIBRARIES = (
    *("cudart", "cudadevrt", "cuda", "culibos", "cublas", "cublasLt", "nvToolsExt"),
    *("cufft", "curand", "cusolver", "cusparse", "cudnn", "nccl", "nvrtc", "nvJitLink"),
)
#: The others are absent from the folder, so that a build which can do without them does.
_PRESENT = LIBRARIES[:7]
_SUPPORT = Path(__file__).with_name("host_support")


def tell(line: str) -> None:
    print(f"kernelgate: {line}", file=sys.stderr, flush=True)


def prepare(settings: Settings, progress: Callable[[str], None] = tell) -> Path:
    """The folder, with bin/nvcc. `progress` gets a line for each step of the one-time work."""
    library = runtime_library(settings, progress)
    headers = [*toolkit_folders(), stand_ins.INCLUDE]
    sources = sorted(_SUPPORT.glob("*.cpp"))
    read = (Path(__file__), *sources, NATIVE / "cuda_on_host/numerics.cpp")
    parts = [library, *map(file_identity, headers), *(each.read_bytes() for each in read)]
    folder = library.with_name(f"toolkit-{hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]}")
    if folder.exists():
        return folder
    from filelock import FileLock  # It is slow to import.

    with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        if not folder.exists():
            draft = Path(scratch, "toolkit")
            for each in ("bin", "include", "lib64/stubs", "nvvm/libdevice"):
                (draft / each).mkdir(parents=True)
            progress("laying out the CUDA toolkit, once")
            _write_command(draft / "bin/nvcc", settings)
            for each in headers:
                _link_headers(draft / "include", each)
            _write_libraries(draft, folder, library, sources)
            progress("compiling CUDA's headers and the kernels' scheduler, once")
            CudaFile.at(Passes(settings, Flags()), "/dev/null").compile(draft)
            draft.rename(folder)
    return folder


def version() -> tuple[int, int]:
    """That of the headers."""
    texts = (each.read_text() for it in toolkit_folders() for each in it.glob("cuda_runtime_api.h"))
    if not (found := re.search(r"#define CUDART_VERSION +(\d+)", "".join(texts))):
        raise ToolchainError("NVIDIA's headers are missing: pip install 'kernelgate[llvm]'")
    return int(found[1]) // 1000, int(found[1]) % 1000 // 10


def _write_command(path: Path, settings: Settings) -> None:
    """It also works outside a run, as when `make` is typed in the same build folder."""
    defaults = {VARIABLE: settings.to_json(), "KERNELGATE_CACHE_DIR": str(cache_folder().absolute())}
    lines = [f'[ -n "${n}" ] || export {n}={shlex.quote(value)}' for n, value in defaults.items()]
    lines.append(f'exec {shlex.quote(sys.executable)} -P -m kernelgate.nvcc "$@"')
    path.write_text("\n".join(["#!/bin/sh", *lines, ""]))
    path.chmod(0o755)


def _link_headers(include: Path, folder: Path) -> None:
    for each in folder.iterdir():
        if not (include / each.name).exists():
            (include / each.name).symlink_to(each)


def _write_libraries(draft: Path, folder: Path, library: Path, sources: Sequence[Path]) -> None:
    """Each is a linker script, which may have the name of either kind of library."""
    objects = [str(draft.with_name(f"{each.stem}.o")) for each in sources]
    flags = ["-std=c++17", "-O2", "-fPIC", "-w", f"-I{NATIVE}", f"-I{draft / 'include'}", "-c"]
    commands = [["g++", *flags, str(a), "-o", b] for a, b in zip(sources, objects, strict=True)]
    support = "lib64/libkernelgate_support.a"
    for command in (*commands, ["ar", "rcs", str(draft / support), *objects]):
        if not (result := run_compiler(command)).succeeded:
            raise ToolchainError(f"cannot build the CUDA toolkit:\n{result.log}")
    script = f'GROUP("{folder / support}" AS_NEEDED("{library}"))\n'
    for name in _PRESENT:
        for file in (f"lib{name}.so", f"lib{name}.a", f"lib{name}_static.a"):
            (draft / "lib64" / file).write_text(script)
    (draft / "lib64/stubs/libcuda.so").write_text(script)
    (draft / "lib").symlink_to("lib64")
