"""The two ways to read a source, and the headers of each: as NVRTC does, and as nvcc does."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kernelgate.backends.cuda import libnvrtc
from kernelgate.backends.llvm.discover import Toolchain
from kernelgate.backends.llvm.gpu import Gpu
from kernelgate.backends.llvm.pipeline import NATIVE
from kernelgate.toolchain.compiler import file_identity, run_compiler
from kernelgate.toolchain.source import Language

_CUDA_NAMES_FOR_HIP = NATIVE.parents[1] / "hip/native/cuda_names"
_SEARCH_LIST = re.compile(r"<\.\.\.> search starts here:\n(.*)End of search list", re.DOTALL)


@dataclass(frozen=True)
class Dialect:
    #: The header that comes before the source, in native/cuda_on_host/.
    prelude: str
    folders: tuple[Path, ...]

    @property
    def identity(self) -> str:
        """Changes when a package of headers is replaced."""
        return "\n".join(map(file_identity, self.folders))


def dialects(toolchain: Toolchain, gpu: Gpu | None, language: Language) -> list[Dialect]:
    """In the order to try them. A source for NVRTC may declare names that the C library has."""
    if gpu and gpu.is_amd:
        names = [_CUDA_NAMES_FOR_HIP] if language is Language.CUDA else []
        return [Dialect("prelude_nvrtc.hpp", (NATIVE / "hip_on_host/include", *names))]
    toolkit = _toolkit()
    found = [Dialect("prelude_nvrtc.hpp", (NATIVE / "cuda_on_host/include", *toolkit[:1]))]
    if toolkit and (standard := _standard(toolchain)):
        found.append(Dialect("prelude_nvcc.hpp", (*toolkit, *standard)))
    return found


@cache
def _toolkit() -> Sequence[Path]:
    return libnvrtc.include_folders([*libnvrtc.header_places(13)[:1], *libnvrtc.header_places(12)])


@cache
def _standard(toolchain: Toolchain) -> Sequence[Path]:
    """The system's, as for nvcc, with clang's own in the place of gcc's."""
    if not (compiler := shutil.which("g++")):
        return []
    listed = run_compiler([compiler, "-E", "-v", "-x", "c++", "-"], env={"LC_ALL": "C"})
    search = _SEARCH_LIST.search(listed.log)
    folders = [Path(line.strip()).resolve() for line in search[1].splitlines()] if search else []
    return [_clangs_own(toolchain) if (each / "stddef.h").exists() else each for each in folders]


def _clangs_own(toolchain: Toolchain) -> Path:
    if (zig := Path(toolchain.clang[0])).name == "zig":
        return zig.with_name("lib") / "include"
    answer = run_compiler([*toolchain.clang, "-print-resource-dir"])
    return Path(answer.stdout.decode().strip(), "include")
