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
from kernelgate.toolchain import toolkit as stand_ins
from kernelgate.toolchain.compiler import file_identity, run_compiler
from kernelgate.toolchain.source import Language

_CUDA_NAMES_FOR_HIP = NATIVE.parents[1] / "hip/native/cuda_names"
_SEARCH_LIST = re.compile(r"<\.\.\.> search starts here:\n(.*)End of search list", re.DOTALL)
_RUNTIME_NAME = re.compile(r"\bcuda([A-Z]\w*)")
#: Under ziglang's lib/, in the order of `zig c++`.
_ZIGS_FOLDERS = (
    *("libcxx/include", "libcxxabi/include", "include"),
    *("libc/include/x86-linux-gnu", "libc/include/generic-glibc"),
    *("libc/include/x86-linux-any", "libc/include/any-linux-any"),
)


@dataclass(frozen=True)
class Dialect:
    #: The headers that come before the source, under native/.
    preludes: tuple[str, ...]
    folders: tuple[Path, ...]
    #: Whether HIP's runtime is declared, as CUDA's under other names.
    has_hip_runtime: bool = False

    @property
    def opening(self) -> str:
        return "\n".join(f"#include <{each}>" for each in self.preludes)

    @property
    def identity(self) -> str:
        """Changes when a package of headers is replaced."""
        return "\n".join(map(file_identity, self.folders))

    def aliases(self, prelude: str) -> list[str]:
        """The macros for a source that follows `prelude`, which is preprocessed."""
        names = sorted(set(_RUNTIME_NAME.findall(prelude))) if self.has_hip_runtime else []
        return [f"#ifndef hip{each}\n#define hip{each} cuda{each}\n#endif" for each in names]


def dialects(toolchain: Toolchain, gpu: Gpu | None, language: Language) -> list[Dialect]:
    """In the order to try them. A source for NVRTC may declare names that the C library has."""
    toolkit, (settings, standard) = toolkit_folders(), _standard(toolchain)
    is_amd = bool(gpu and gpu.is_amd)
    if is_amd:
        names = [_CUDA_NAMES_FOR_HIP] if language is Language.CUDA else []
        own = [NATIVE / "hip_on_host/include", *names]
        bare = [*own, NATIVE / "hip_on_host/standard"]
    else:
        own = [NATIVE / "cuda_on_host/before_toolkit"]
        bare = [NATIVE / "cuda_on_host/include", *toolkit[:1]]
    found = [Dialect(("cuda_on_host/prelude_nvrtc.hpp",), tuple(bare))]
    if toolkit and standard:
        folders = (*own, *toolkit, *standard, stand_ins.INCLUDE)
        found.append(Dialect((*settings, "cuda_on_host/prelude_nvcc.hpp"), folders, is_amd))
    return found


def lacking_headers(toolchain: Toolchain) -> str:
    """A note for a failed build, if only NVRTC's way could be tried."""
    if not toolkit_folders():
        return "note: host code and most headers need NVIDIA's: pip install 'kernelgate[llvm]'"
    if not _standard(toolchain)[1]:
        return "note: host code and most headers need the C++ library's: install g++"
    return ""


@cache
def toolkit_folders() -> Sequence[Path]:
    return libnvrtc.include_folders([*libnvrtc.header_places(13)[:1], *libnvrtc.header_places(12)])


@cache
def _standard(toolchain: Toolchain) -> tuple[Sequence[str], Sequence[Path]]:
    """The headers that configure the standard library, and its folders: g++'s, else ziglang's."""
    zig = Path(toolchain.clang[0])
    shipped = zig.with_name("lib") if zig.name == "zig" else None
    if not (compiler := shutil.which("g++")):
        folders = [shipped / each for each in _ZIGS_FOLDERS] if shipped else []
        return ["cuda_on_host/standard_libcxx.h"], [each for each in folders if each.is_dir()]
    listed = run_compiler([compiler, "-E", "-v", "-x", "c++", "-"], env={"LC_ALL": "C"})
    search = _SEARCH_LIST.search(listed.log)
    folders = [Path(line.strip()).resolve() for line in search[1].splitlines()] if search else []
    # clang's own take the place of gcc's, which come last for what only they have, as omp.h.
    gccs = [each for each in folders if (each / "stddef.h").exists()]
    clangs = shipped / "include" if shipped else _resources(toolchain) / "include"
    return [], [*(clangs if each in gccs else each for each in folders), *gccs]


def _resources(toolchain: Toolchain) -> Path:
    return Path(run_compiler([*toolchain.clang, "-print-resource-dir"]).stdout.decode().strip())
