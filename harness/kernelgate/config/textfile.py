"""Reading a user's file within a limit on its size."""

import errno
import os
from pathlib import Path

from kernelgate.config.limits import MEGABYTE


def read_bytes(path: Path, megabytes: int) -> bytes:
    """Raises OSError, with the cause in its `strerror`."""
    too_large = OSError(errno.EFBIG, f"the file is too large: the limit is {megabytes:,} MB")
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size > megabytes * MEGABYTE:
            raise too_large
        parts = []  # A pipe has no size.
        while part := file.read(MEGABYTE):
            parts.append(part)
            if len(parts) > megabytes:
                raise too_large
    return b"".join(parts)


def read_source(path: Path, megabytes: int) -> str:
    """Kernel source, which encodes back to the file's bytes, less a byte order mark."""
    text = read_bytes(path, megabytes).decode("utf-8-sig", "surrogateescape")
    # A driver takes a NUL for the end, and would build only what stands before it.
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise OSError(errno.EILSEQ, f"line {line} has the character U+0000; save it as UTF-8 text")
    return text
