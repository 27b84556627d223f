"""What is wrong with OCL_ICD_VENDORS. The loader passes over a bad value in silence."""

import ctypes
import os
from dataclasses import replace
from pathlib import Path

from kernelgate.backends.opencl.options import Options
from kernelgate.backends.protocol import Discovery
from kernelgate.config.model import Target

_VARIABLE = "OCL_ICD_VENDORS"
_DEFAULT = Path("/etc/OpenCL/vendors")
# As the process was started: Oclgrind's targets and the quarantine change the variable.
_VALUE = os.environ.get(_VARIABLE, "")


def blame_vendors(unavailable: Discovery, target: Target, any_platform: bool) -> Discovery:
    """The variable may hide a driver that is installed, so advice to install one would mislead."""
    changed = os.environ.get(_VARIABLE) != _VALUE
    if not _VALUE or changed or target.sanitize or (target.options or Options()).library:
        return unavailable
    faults = _faults(_VALUE)
    if not (faults or any_platform):
        faults = ["it offers no platform"]
    effect = "; ".join(faults) or f"it replaces the drivers of {_DEFAULT}"
    remedy = f"correct or unset {_VARIABLE}"
    return replace(
        unavailable,
        reason=f"{unavailable.reason}; {_VARIABLE} is {_VALUE}, and {effect}",
        remedy=remedy if faults else f"{remedy}, or {unavailable.remedy}",
    )


def _faults(value: str) -> list[str]:
    """ocl-icd takes the value for a folder, else for an .icd file, else for a library."""
    if os.path.isdir(value):  # noqa: PTH112 - Path's raises for a folder that is not ours.
        files = sorted(Path(value).glob("*.icd"))
        if not files:
            return ["that folder has no .icd file"]
        return [fault for file in files for fault in _icd_faults(file)]
    if value.endswith(".icd"):
        registered = "/" not in value and (_DEFAULT / value).exists()
        return _icd_faults(_DEFAULT / value if registered else Path(value))
    return [f"it is no folder, nor a driver that loads ({why})" for why in _load_errors(value)]


def _icd_faults(file: Path) -> list[str]:
    try:
        library = os.fsdecode(file.read_bytes()).removesuffix("\n")
    except OSError as error:
        return [f"{file} cannot be read: {error.strerror}"]
    if not library.strip() or "\0" in library:
        return [f"{file} names no driver"]
    return [f"{file} names {library!r}, which does not load ({e})" for e in _load_errors(library)]


def _load_errors(library: str) -> list[str]:
    # The loader has tried this library already, so it does not crash the process.
    try:
        ctypes.CDLL(library)
    except OSError as error:
        return [str(error)]
    return []
