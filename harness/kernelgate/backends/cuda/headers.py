"""Finding CUDA's headers. NVRTC does not know where they are."""

import os
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from kernelgate.errors import ToolchainError

LANDMARK = "cuda_fp16.h"
# NVIDIA's installers, Arch Linux, Debian.
_DEFAULT_ROOTS = ("/usr/local/cuda", "/opt/cuda", "/usr")

#: What chose a place, and its folder. None where a wheel or a variable is absent.
Place = tuple[str, Path | None]


def places(nvrtc_major: int, environ: Mapping[str, str] = os.environ) -> list[Place]:
    """Where to look, in order."""
    spec = find_spec("nvidia")
    wheel_roots = list(spec.submodule_search_locations or ()) if spec else []
    package = f"cu{nvrtc_major}" if nvrtc_major >= 13 else "cuda_runtime"
    found: list[Place] = [("NVIDIA's wheels", Path(r, package, "include")) for r in wheel_roots]
    found = found or [("NVIDIA's wheels", None)]
    for variable in ("CUDA_PATH", "CUDA_HOME"):
        root = environ.get(variable)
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


def not_found(candidates: Sequence[Place]) -> ToolchainError:
    looked = "".join(f"  {origin}: {folder or 'none'}\n" for origin, folder in candidates)
    return ToolchainError(
        f"{LANDMARK} is in none of these places:\n{looked}"
        "pip install 'kernelgate[nvrtc]', or set CUDA_PATH to a CUDA toolkit"
    )
