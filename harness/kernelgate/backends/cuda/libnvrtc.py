"""The NVRTC library, and the CUDA headers that it needs: C++ in, PTX and a cubin out."""

import ctypes
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kernelgate.backends.cuda.architecture import Architecture
from kernelgate.config.facts import Version
from kernelgate.errors import BuildError, DeviceCrash, KernelgateError, MissingTool, ToolchainError
from kernelgate.toolchain.compiler import (
    MemoryFile,
    file_identity,
    machine_fault,
    ran_out_of_memory,
)
from kernelgate.toolchain.keep import keep_input

INSTALL_NVRTC = "pip install 'kernelgate[nvrtc]'"
USE_NVRTC_12 = "pip install 'kernelgate[nvrtc12]'"

# How the log names the line that instantiated a template. It becomes FILE(LINE), as all others.
#: Each set of options has its own precompiled headers, which take over 20 MB of memory.
_MOST_PRECOMPILED = 16
_FORCED_INCLUDE = re.compile(r"\s*(-include|--pre-include)")
_PLACE_IN_WORDS = re.compile(r"(?<!declared )at line (\d+) of (.+)$", re.MULTILINE)
LANDMARK = "cuda_fp16.h"
# NVIDIA's installers, Arch Linux, Debian.
_DEFAULT_ROOTS = ("/usr/local/cuda", "/opt/cuda", "/usr")
#: What chose a place, and its folder. None where a wheel or a variable is absent.
Place = tuple[str, Path | None]


@dataclass(frozen=True)
class NvrtcResult:
    ptx: str
    #: Empty for a virtual architecture such as `compute_90`.
    cubin: bytes
    log: str


class Nvrtc:
    def __init__(self) -> None:
        try:
            from cuda.bindings import __version__, nvrtc
            from cuda.pathfinder import load_nvidia_dynamic_lib

            if __version__.startswith("12."):
                _load_from_cuda_12_wheel()
            path = load_nvidia_dynamic_lib("nvrtc").abs_path
            self._api: Any = nvrtc
            self.version = Version(*self._call("nvrtcVersion"))
        except (ImportError, RuntimeError, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise MissingTool(f"NVRTC does not load ({cause})", INSTALL_NVRTC) from None
        self.identity = f"{self.version} {file_identity(path) if path else ''}"
        #: The compute capabilities that it compiles for, in rising order.
        self.computes = sorted(
            Version(*divmod(number, 10)) for number in self._call("nvrtcGetSupportedArchs")[0]
        )
        #: By their text and options. NVRTC's precompiled headers work only in their own process.
        self._precompiled: dict[tuple[str, ...], MemoryFile | None] = {}

    def refusal(self, arch: str) -> str:
        """What to say of an architecture that it does not know."""
        known = ", ".join(str(Architecture(each)) for each in self.computes)
        return f"NVRTC {self.version} compiles for {known}, not {arch}"

    def compile(
        self, text: str, name: str, options: Sequence[str], headers: str = ""
    ) -> NvrtcResult:
        """Raises `BuildError` with the log.

        `headers` are `#include` lines that come before `text`. They are parsed once in a process,
        since that is most of a small build.
        """
        if self.version >= Version(12, 9):
            # Its own cache is the driver's, which it would load and start in order to reach it.
            options = [*options, "--no-cache"]
        source = (headers + text).encode(errors="surrogateescape")
        keep_input(["nvrtc", *options, name], source)
        if headers and self.version >= Version(12, 8):
            options = [*options, *self._precompile(headers, name, options)]
        return self._run(source, name, options)

    def _precompile(self, headers: str, name: str, options: Sequence[str]) -> list[str]:
        """The options that load `headers`. They are compiled alone: a `#line` would prevent it."""
        key, quiet = (headers, *options), "--pch-messages=false"
        if any(_FORCED_INCLUDE.match(option) for option in options):
            return []  # The user's file would be compiled in, and NVRTC would miss an edit.
        if key not in self._precompiled and len(self._precompiled) < _MOST_PRECOMPILED:
            self._precompiled[key] = None
            # There is none if the disk, or NVRTC's heap for them, is full.
            with suppress(OSError, BuildError), TemporaryDirectory(prefix="kernelgate-") as folder:
                made = Path(folder, "headers.pch")
                self._run(headers.encode(), name, [*options, f"--create-pch={made}", quiet])
                self._precompiled[key] = MemoryFile(made.read_bytes())
        file = self._precompiled.get(key)
        return [f"--use-pch={file.path}", quiet] if file else []

    def _run(self, source: bytes, name: str, options: Sequence[str]) -> NvrtcResult:
        (program,) = self._call("nvrtcCreateProgram", source, os.fsencode(name), 0, [], [])
        try:
            encoded = [os.fsencode(option) for option in options]
            (status,) = self._api.nvrtcCompileProgram(program, len(encoded), encoded)
            log = with_plain_places(_text(self._fetch("ProgramLog", program)))
            if status:
                raise _failure(status.name, shlex.join(["nvrtc", *options, name]), log)
            return NvrtcResult(
                _text(self._fetch("PTX", program)), self._fetch("CUBIN", program), log
            )
        finally:
            self._api.nvrtcDestroyProgram(program)

    def _fetch(self, what: str, program: object) -> bytes:
        (size,) = self._call(f"nvrtcGet{what}Size", program)
        if not size:
            return b""
        # The bindings of CUDA 12 and 13 both write into a `bytes`, so it must be a new one.
        data = bytes(size + 1)
        self._call(f"nvrtcGet{what}", program, data)
        return data[:size]

    def _call(self, function: str, *args: object) -> list[Any]:
        status, *results = getattr(self._api, function)(*args)
        if status:
            raise machine_fault(f"{function} failed: {status.name}")
        return list(results)


@cache
def load() -> Nvrtc:
    """Raises `MissingTool` if NVRTC is not installed."""
    return Nvrtc()


def wheel_roots() -> list[Path]:
    spec = find_spec("nvidia")
    return [Path(root) for root in (spec and spec.submodule_search_locations) or ()]


def _load_from_cuda_12_wheel() -> None:
    """NVIDIA's loader ignores PYTHONPATH and prefers NVRTC 13, but keeps one that is loaded."""
    for root in wheel_roots():
        if (library := root / "cuda_nvrtc" / "lib" / "libnvrtc.so.12").exists():
            ctypes.CDLL(str(library))
            return


def _failure(status: str, command: str, log: str) -> KernelgateError:
    if status == "NVRTC_ERROR_OUT_OF_MEMORY" or ran_out_of_memory(log):
        return machine_fault(f"the compiler ran out of memory ({status})", command, log)
    if status == "NVRTC_ERROR_BUILTIN_OPERATION_FAILURE":  # It cannot open libnvrtc-builtins.
        return machine_fault(f"a part of NVRTC is missing ({status})", command, log, INSTALL_NVRTC)
    if not log or status == "NVRTC_ERROR_INTERNAL_ERROR":
        silent = "" if log else " and printed nothing"
        return DeviceCrash(f"the compiler failed with {status}{silent}: {command}\n{log}".rstrip())
    return BuildError(log)


def with_plain_places(log: str) -> str:
    return _PLACE_IN_WORDS.sub(r"at \2(\1)", log)


def _text(data: bytes) -> str:
    return data.rstrip(b"\0").decode(errors="replace").strip()


def header_places(nvrtc_major: int) -> list[Place]:
    """Where to look for CUDA's headers, in order. NVRTC does not know where they are."""
    package = f"cu{nvrtc_major}" if nvrtc_major >= 13 else "cuda_runtime"
    found: list[Place] = [("NVIDIA's wheels", r / package / "include") for r in wheel_roots()]
    found = found or [("NVIDIA's wheels", None)]
    for variable in ("CUDA_PATH", "CUDA_HOME"):
        root = os.environ.get(variable)
        found.append((variable, Path(root, "include").absolute() if root else None))
    return found + [("a default folder", Path(root, "include")) for root in _DEFAULT_ROOTS]


def include_folders(candidates: Sequence[Place]) -> list[Path]:
    """The folders of the first place that has the headers; none if no place has."""
    for _, folder in candidates:
        if folder and os.access(folder / LANDMARK, os.R_OK):
            # libcu++ and CUB have their own folder from CUDA 13 on. CUDA 12 has a wheel for
            # them, and another for the crt/ headers that mma.h includes.
            wheels = (folder.parent.parent / it / "include" for it in ("cuda_cccl", "cuda_nvcc"))
            folders = (folder, folder / "cccl", *wheels)
            return [each for each in folders if each.is_dir()]
    return []


def headers_not_found(candidates: Sequence[Place]) -> ToolchainError:
    looked = "".join(f"  {origin}: {folder or 'none'}\n" for origin, folder in candidates)
    return ToolchainError(
        f"{LANDMARK} is in none of these places:\n{looked}"
        "pip install 'kernelgate[nvrtc]', or set CUDA_PATH to a CUDA toolkit"
    )
