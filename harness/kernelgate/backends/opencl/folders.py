"""Where PoCL's files go, even for a user without a home folder, as in many containers."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


def provide_pocl_cache() -> None:
    """PoCL offers no device, and gives no reason, if it cannot make its cache folder."""
    if chosen := os.environ.get("POCL_CACHE_DIR"):
        # A build runs in the kernel's folder.
        os.environ["POCL_CACHE_DIR"] = str(Path(chosen).absolute())
        return
    caches = os.environ.get("XDG_CACHE_HOME") or Path(os.environ.get("HOME", "/"), ".cache")
    usual = Path(caches, "pocl")
    with suppress(OSError):
        usual.mkdir(parents=True, exist_ok=True)
    if not os.access(usual, os.W_OK) and (folder := private_temporary_folder()):
        os.environ["POCL_CACHE_DIR"] = str(folder / "pocl")


def private_temporary_folder() -> Path | None:
    try:
        folder = Path(tempfile.gettempdir(), f"kernelgate-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return None
    # The name can be guessed, and what is in the folder gets run.
    return folder if status.st_uid == os.getuid() and not status.st_mode & 0o022 else None
