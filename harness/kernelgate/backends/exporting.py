"""What `kernelgate repro` asks of a backend: two modules beside its driver.

- `export.py` meets `Exporter`. It writes a program as its compiler gets it, and loads no driver.
- `standalone.py` has a class `Runtime`, which meets `repro.replay.Runtime`. It is copied to the
  folder with the modules that it imports, so it must import few, and nothing of an `__init__.py`.

If `Runtime` cannot see a sanitizer's findings, `export.py` also has `how_to_see(target)`, in words.
"""

import os
import re
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, cast

from kernelgate.backends import descriptors
from kernelgate.backends.protocol import DeviceInfo
from kernelgate.config.model import Target
from kernelgate.errors import ConfigError
from kernelgate.toolchain.includes import included_files
from kernelgate.toolchain.source import Source

#: The variables that drivers, their compilers and their loaders read.
DRIVER_VARIABLES = re.compile(
    r"(OCL|OPENCL|CL_CONFIG|PYOPENCL|POCL|OCLGRIND|RUSTICL|MESA|GALLIUM|LP|CUDA|NVRTC"
    r"|HIP|HIPCC|HSA|ROCM|ROCR|AMD_OCL|SYCL|ONEAPI|UR|ZE|IGC)_\w+"
    r"|LD_LIBRARY_PATH|LD_PRELOAD|KERNELGATE_(SYCL|INTEL|POCL)"
)
_HEADER_SUFFIXES = {".h", ".hpp", ".inc", ".cl", ".clh", ".cu", ".cuh"}


class Exporter(Protocol):
    #: What the folder needs beside Python, in words.
    NEEDS: str

    def export(
        self, source: Source, target: Target, device: DeviceInfo, folder: Path, built: bool
    ) -> dict[str, Any]:
        """Fill `folder`, and give the JSON recipe that `Runtime.build` takes.

        Raises `BuildError` if the source is refused before it reaches the compiler.
        """


def package_of(backend: str) -> str:
    return descriptors()[backend].driver.rpartition(".")[0]


def exporter_of(backend: str) -> Exporter:
    package = package_of(backend)
    if not f"{package}.".startswith(f"{__package__}."):
        raise ConfigError(
            f"a repro folder holds only Kernelgate's own backends, and {backend} is from"
            f" {package or descriptors()[backend].driver}"
        )
    if not all(find_spec(f"{package}.{name}") for name in ("export", "standalone")):
        raise ConfigError(
            f"the backend {backend} cannot write a repro folder:"
            " it needs export.py and standalone.py, in a package of its own"
        )
    return cast(Exporter, import_module(f"{package}.export"))


def write_source(path: Path, text: str) -> str:
    path.write_text(text, encoding="utf-8", errors="surrogateescape")
    return path.name


def copy_includes(source: Source, searched: Sequence[Path], folder: Path) -> list[str]:
    """Copy what a source includes, in its layout. Gives the folders to search, from `folder`."""
    places = [each.resolve() for each in searched]
    files = included_files(source)
    if files is None:  # A macro names one, so it may be any header there.
        found = (file for place in places for file in place.rglob("*"))
        files = {f: f.read_bytes() for f in found if f.suffix in _HEADER_SUFFIXES and f.is_file()}
    if not files:
        return []
    if any(not any(map(file.is_relative_to, places)) for file in files):
        places.append(Path.cwd())  # Compilers look here last.
    root = os.path.commonpath([*places, *(file.parent for file in files)])
    names = [Path("include", place.relative_to(root)) for place in places]
    for name in names:
        (folder / name).mkdir(parents=True, exist_ok=True)
    for file, data in files.items():
        copy = folder / "include" / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)
    return list(map(str, names))
