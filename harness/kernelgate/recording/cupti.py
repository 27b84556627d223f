"""Counting CUDA launches: what makes a process load `native/cupti/`, and where CUPTI is."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from kernelgate.errors import ToolchainError
from kernelgate.recording.library import NATIVE, build_library
from kernelgate.recording.watch import FOLDER_VARIABLE

API = "cuda"
LIBRARY_VARIABLE = "KERNELGATE_CUPTI"
_INJECTION = "CUDA_INJECTION64_PATH"
_LIBRARY = "kernelgate-cupti.so"
#: Each takes CUPTI, or the injection itself, so that the library could not even say so.
_OTHER_TOOLS = ("compute-sanitizer", "cuda-gdb", "ncu", "nsys", "nvprof")
_WHEEL_FOLDERS = ("nvidia/cu13/lib", "nvidia/cuda_cupti/lib")
_TOOLKIT_FOLDERS = ("lib64", "lib", "extras/CUPTI/lib64")


def environment(base: Mapping[str, str], command: Sequence[str]) -> dict[str, str]:
    """`base` is from `Watch.environment`. Raises `ToolchainError` with why there can be no count.

    Whether CUPTI loads is for each process to find out, since a program may bring its own.
    """
    theirs = base.get(_INJECTION, "")
    if theirs and PurePath(theirs).name != _LIBRARY:  # That is from a Kernelgate around this one.
        raise ToolchainError(f"{_INJECTION} already names {theirs}, and CUDA loads only one")
    if tools := [name for word in command if (name := PurePath(word).name) in _OTHER_TOOLS]:
        raise ToolchainError(f"it runs under {tools[0]}, and CUPTI serves one tool at a time")
    library = Path(base[FOLDER_VARIABLE], _LIBRARY)
    library.write_bytes(build_library([NATIVE / "cupti" / "launches.c"], ["-ldl"]))
    found = {LIBRARY_VARIABLE: str(cupti)} if (cupti := find_cupti(base)) else {}
    return {**found, **base, _INJECTION: str(library)}


def find_cupti(environ: Mapping[str, str]) -> Path | None:
    """pip's, else the toolkit's."""
    roots = (environ.get("CUDA_HOME"), environ.get("CUDA_PATH"), "/usr/local/cuda", "/opt/cuda")
    folders = [Path(root, each) for root in sys.path for each in _WHEEL_FOLDERS]
    folders += [Path(root, each) for root in roots if root for each in _TOOLKIT_FOLDERS]
    libraries = (each for folder in folders for each in sorted(folder.glob("libcupti.so.*")))
    return next(map(Path.absolute, libraries), None)
