"""What particular drivers, or releases of them, need in order to work."""

import os
import tempfile
from pathlib import Path


def private_temporary_folder() -> Path | None:
    try:
        folder = Path(tempfile.gettempdir(), f"kernelgate-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return None
    # The name can be guessed, and what is in the folder gets run.
    return folder if status.st_uid == os.getuid() and not status.st_mode & 0o022 else None
