"""Keeping the loader from drivers that crash on sight, so that they hide no other platform."""

import os
import subprocess
import sys
import zlib
from pathlib import Path

from kernelgate.backends.opencl.folders import private_temporary_folder
from kernelgate.backends.protocol import RejectedDevice

_SURVEY = f"from {__package__}.survey import survey; survey()"
_SURVEY_SECONDS = 10


def hide_crashing_drivers() -> tuple[RejectedDevice, ...]:
    """Try each registered driver alone, and point this process's loader at those that live."""
    registered = Path(os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors")
    files = sorted(registered.absolute().glob("*.icd"))
    deaths = {file: death for file in files if (death := _death(file))}
    if not deaths or not (parent := private_temporary_folder()):
        return ()
    sound = [file for file in files if file not in deaths]
    folder = parent / f"vendors-{zlib.crc32(ascii(sound).encode()):08x}"
    folder.mkdir(exist_ok=True)
    for file in sound:
        draft = folder / f"{os.getpid()}.tmp"  # Other workers may be doing the same.
        draft.symlink_to(file)
        draft.replace(folder / file.name)
    os.environ["OCL_ICD_VENDORS"] = str(folder)
    return tuple(RejectedDevice(str(file), death) for file, death in deaths.items())


def _death(file: Path) -> str:
    try:
        trial = subprocess.run(
            [sys.executable, "-P", "-c", _SURVEY],
            env={**os.environ, "OCL_ICD_VENDORS": str(file)},
            capture_output=True,
            timeout=_SURVEY_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"this driver did not list its devices in {_SURVEY_SECONDS} s"
    if trial.returncode < 0:
        return f"this driver crashed with signal {-trial.returncode} when asked for its devices"
    return ""
