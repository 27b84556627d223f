"""Files that live in memory: they need no writable folder, and a killed process leaves none."""

import os
import weakref
from pathlib import Path


class MemoryFile:
    """It lasts as long as this object does. Other processes of this user can open `path`."""

    def __init__(self, content: bytes = b"") -> None:
        descriptor = os.memfd_create("kernelgate")
        weakref.finalize(self, os.close, descriptor)
        self.path = Path("/proc/self/fd").resolve() / str(descriptor)
        self.path.write_bytes(content)
