"""Where PoCL's files go, even for a user without a home folder, as in many containers."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from kernelgate.backends.opencl.workarounds import private_temporary_folder

#: With less room than this, PoCL may fail to store a program, and then gives no reason.
_LEAST_FREE_BYTES = 1 << 20
#: How PoCL dies of a file in its cache that was cut short: a library, or a program's bitcode.
_DAMAGE = r"SIGBUS|Assertion `program->data\[device_i\]' failed|dlopen\(.*(file too short|ELF)"


def pocl_cache() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or Path(os.environ.get("HOME", "/"), ".cache")
    return Path(os.environ.get("POCL_CACHE_DIR") or Path(caches, "pocl"))


def full_disk() -> str:
    """What to say if PoCL has no room for its cache. Empty if it has."""
    with suppress(OSError):
        if shutil.disk_usage(folder := pocl_cache()).free < _LEAST_FREE_BYTES:
            return f"the disk that holds PoCL's cache, {folder}, is full"
    return ""


def damage_hint() -> tuple[str, str]:
    hint = f"A damaged file in PoCL's cache does this too: remove {pocl_cache()} and run again."
    return _DAMAGE, hint


def provide_pocl_cache() -> None:
    """PoCL offers no device, and gives no reason, if it cannot make its cache folder."""
    if chosen := os.environ.get("POCL_CACHE_DIR"):
        # A build runs in the kernel's folder.
        os.environ["POCL_CACHE_DIR"] = str(Path(chosen).absolute())
        return
    usual = pocl_cache()
    with suppress(OSError):
        usual.mkdir(parents=True, exist_ok=True)
    if not os.access(usual, os.W_OK) and (folder := private_temporary_folder()):
        os.environ["POCL_CACHE_DIR"] = str(folder / "pocl")
