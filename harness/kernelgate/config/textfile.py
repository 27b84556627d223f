"""Reading a user's file within a limit on its size."""

import codecs
import errno
import io
import os
from pathlib import Path

from kernelgate.config.limits import MEGABYTE, SOURCE_MEGABYTES

#: No compiler reads these encodings, so a file that declares one by its mark becomes UTF-8.
_WIDE = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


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


def read_kernel(path: Path, megabytes: int = SOURCE_MEGABYTES) -> str:
    """The file's text, from which "surrogateescape" gives back its bytes. Raises OSError."""
    content = read_bytes(path, megabytes)
    encoding = next((name for mark, name in _WIDE.items() if content.startswith(mark)), "utf-8-sig")
    try:
        # This makes every line end a newline, as a compiler's first step does.
        text = io.TextIOWrapper(io.BytesIO(content), encoding, "surrogateescape").read()
    except UnicodeError:
        raise OSError(
            errno.EILSEQ, f"it is damaged {encoding.upper()}; save it as UTF-8 text"
        ) from None
    # A driver takes a NUL for the end, and would build only what stands before it.
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise OSError(
            errno.EILSEQ,
            f"line {line} has the character U+0000, as UTF-16 does; save it as UTF-8 text",
        )
    return text.removesuffix("\x1a")  # DOS editors end a file with it.
