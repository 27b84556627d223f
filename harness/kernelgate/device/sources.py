"""Turning the arguments of `device.build` into a `Source`."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from kernelgate.config.model import Prelude
from kernelgate.config.textfile import read_kernel
from kernelgate.errors import ArgumentError
from kernelgate.toolchain.source import Language, Source

_FILE_NAME = re.compile(r"[^\n{};#]+\.\w+")
_SUFFIXES = {each.suffix: each for each in Language} | {".cuh": Language.CUDA}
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


def _macro(name: str, value: object) -> tuple[str, str]:
    if isinstance(value, bool | np.bool_):
        value = int(value)
    text = "1" if value is None else str(value)
    if not _MACRO_NAME.fullmatch(name) or "\n" in text:
        raise ArgumentError(f"cannot define {name!r} as {text!r}: a macro is a name and one line")
    return name, text
