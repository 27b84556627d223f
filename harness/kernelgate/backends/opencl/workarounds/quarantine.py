"""Hides drivers that crash when asked for their devices, so that other platforms stay usable."""

import os
import subprocess
import sys
import zlib
from pathlib import Path

from kernelgate.backends.opencl.options import VENDORS_FOLDER
from kernelgate.backends.opencl.workarounds import private_temporary_folder
from kernelgate.backends.protocol import RejectedDevice

_LIST = "from kernelgate.backends.opencl.discover import list_platforms; list_platforms()"
_LIST_SECONDS = 10


def hide_crashing_drivers() -> tuple[RejectedDevice, ...]:
    """Try each registered driver alone, and point this process's loader at those that answer."""
    registered = Path(os.environ.get("OCL_ICD_VENDORS") or VENDORS_FOLDER)
    files = sorted(registered.absolute().glob("*.icd"))
    failures = {file: failure for file in files if (failure := _failure(file))}
    if not failures or not (parent := private_temporary_folder()):
        return ()
    working = [file for file in files if file not in failures]
    folder = parent / f"vendors-{zlib.crc32(ascii(working).encode()):08x}"
    folder.mkdir(exist_ok=True)
    for file in working:
        draft = folder / f"{os.getpid()}.tmp"  # Other workers may be doing the same.
        draft.symlink_to(file)
        draft.replace(folder / file.name)
    os.environ["OCL_ICD_VENDORS"] = str(folder)
    return tuple(RejectedDevice(str(file), failure) for file, failure in failures.items())


def _failure(file: Path) -> str:
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", _LIST],
            env={**os.environ, "OCL_ICD_VENDORS": str(file)},
            capture_output=True,
            timeout=_LIST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"this driver did not list its devices in {_LIST_SECONDS} s"
    if child.returncode < 0:
        return f"this driver crashed with signal {-child.returncode} when asked for its devices"
    return ""
