"""Turning the arguments of `device.build` into a `Source`."""

import codecs
import errno
import io
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from kernelgate.config import limits
from kernelgate.config.prelude import Prelude
from kernelgate.errors import ArgumentError
from kernelgate.toolchain.source import Language, Source

_FILE_NAME = re.compile(r"[^\n{};#]+\.\w+")
_SUFFIXES = {each.suffix: each for each in Language} | {".cuh": Language.CUDA}
#: No compiler reads these encodings, so a file that declares one by its mark becomes UTF-8.
_WIDE = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_MACRO_NAME = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?", re.ASCII)


def make_source(
    path_or_text: str | os.PathLike[str],
    language: str | None,
    defines: Mapping[str, object],
    options: Iterable[str],
    include_dirs: Iterable[str | os.PathLike[str]],
    prelude: Prelude | None = None,
) -> Source:
    folders = [Path(folder).absolute() for folder in include_dirs]
    if isinstance(path_or_text, str) and not _FILE_NAME.fullmatch(path_or_text):
        path, text = None, path_or_text
    else:
        path = Path(path_or_text).absolute()
        try:
            text = read_kernel(path)
        except OSError as error:
            raise ArgumentError(f"cannot read the kernel file {path}: {error.strerror}") from None
        folders.insert(0, path.parent)
    if prelude and prelude.path and "include" in prelude.text:
        folders.append(prelude.path.parent)
    chosen = _language(language, path)
    macros = tuple(_macro(name, value) for name, value in defines.items())
    return Source(text, chosen, path, macros, tuple(folders), tuple(options), prelude)


def split_options(options: str | Iterable[str]) -> list[str]:
    try:
        return shlex.split(options) if isinstance(options, str) else list(options)
    except ValueError as error:
        raise ArgumentError(f"cannot split the options {options!r}: {str(error).lower()}") from None


def _language(named: str | None, path: Path | None) -> Language:
    choices = " or ".join(Language)
    if named:
        try:
            return Language(named.lower())
        except ValueError:
            raise ArgumentError(f"language must be {choices}, not {named!r}") from None
    if path is None:
        return Language.OPENCL
    # In the wrong language a header may build, with all its kernels behind an #ifdef.
    if path.suffix.lower() not in _SUFFIXES:
        raise ArgumentError(
            f"the language of {path.name} is unknown, as its suffix is none of "
            f"{', '.join(_SUFFIXES)}: pass language= with {choices}"
        )
    return _SUFFIXES[path.suffix.lower()]


def read_kernel(path: Path) -> str:
    """The file's text, from which "surrogateescape" gives back its bytes. Raises OSError."""
    limit = limits.SOURCE_MEGABYTES * limits.MEGABYTE
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise OSError(
            errno.EFBIG, f"the file is too large: the limit is {limits.SOURCE_MEGABYTES:,} MB"
        )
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


def _macro(name: str, value: object) -> tuple[str, str]:
    if isinstance(value, bool | np.bool_):
        value = int(value)
    text = "1" if value is None else str(value)
    if not _MACRO_NAME.fullmatch(name) or "\n" in text:
        raise ArgumentError(f"cannot define {name!r} as {text!r}: a macro is a name and one line")
    return name, text
