"""Reading a user's file within a limit, however an editor saved it."""

import codecs
import errno
import os
import re
from pathlib import Path

from kernelgate.config.limits import MEGABYTE
from kernelgate.errors import ConfigError

UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_SPACES = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})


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


def decode(content: bytes) -> str:
    """With `\\n` for every kind of line end."""
    try:
        text = content.decode(_encoding(content))
    except UnicodeDecodeError:  # Western Windows editors' "ANSI".
        text = content.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def read_source(path: Path, megabytes: int) -> str:
    """A program, with its characters as they are. Raises OSError, as `read_bytes` does."""
    text = decode(read_bytes(path, megabytes))
    # A driver takes a NUL for the end, and would build only what stands before it.
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise OSError(errno.EILSEQ, f"line {line} has the character U+0000; save it as UTF-8 text")
    return text


def read_text(path: Path, megabytes: int, language: str = "YAML") -> str:
    """A config's file, less the odd spaces that pasting leaves. Raises ConfigError."""
    try:
        text = decode(read_bytes(path, megabytes)).translate(_SPACES)
    except FileNotFoundError:
        raise ConfigError(f"{path}: no such file") from None
    except IsADirectoryError:
        raise ConfigError(f"{path}: this is a folder; name a {language} file") from None
    except OSError as error:
        lead = "" if error.errno == errno.EFBIG else "cannot be read: "
        raise ConfigError(f"{path}: {lead}{error.strerror}") from None
    if language == "C":  # It has two more kinds of white space.
        text = re.sub(r"[\f\v]", " ", text)
    if bad := UNPRINTABLE.search(text):
        line = text.count("\n", 0, bad.start()) + 1
        raise ConfigError(
            f"{path}:{line}: this is not a text file: it has the character"
            f" U+{ord(bad[0]):04X}; save it as UTF-8 {language}"
        )
    # YAML allows a tab on an otherwise blank line, where nobody sees it; libyaml does not.
    return re.sub(r"(?m)^ *\t[ \t]*$", "", text)


def _encoding(content: bytes) -> str:
    """By byte order mark, or by the zero bytes around an ASCII first character, as YAML has it."""
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if re.match(rb"(?:[\t-~]\0){2}", content):
        return "utf-16-le"
    if re.match(rb"(?:\0[\t-~]){2}", content):
        return "utf-16-be"
    return "utf-8-sig"
