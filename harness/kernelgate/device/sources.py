"""Turning the arguments of `device.build` into a `Source`."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from kernelgate.config.model import Prelude
from kernelgate.config.textfile import read_kernel
from kernelgate.device.messages import REQUESTS
from kernelgate.errors import ArgumentError
from kernelgate.toolchain.source import Language, Source

PathOrText = str | os.PathLike[str]

_FILE_NAME = re.compile(r"[^\n{};#]+\.\w+")
_SUFFIXES = {each.suffix: each for each in Language} | {".cuh": Language.CUDA}
#: How `_reference` starts each text that comes before the last source.
_EARLIER_TEXT = re.compile(r'^#line 1 "(source\d+)"\n', re.MULTILINE)
_MACRO_NAME = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?", re.ASCII)


def make_source(
    given: PathOrText | Sequence[PathOrText],
    language: str | None,
    defines: Mapping[str, object],
    options: Iterable[str],
    include_dirs: Iterable[str | os.PathLike[str]],
    prelude: Prelude | None = None,
) -> Source:
    parts = [_read(each) for each in (given if isinstance(given, list | tuple) else [given])]
    if not parts:
        raise ArgumentError("device.build needs at least one source")
    *earlier, (path, text) = parts
    paths = [each for each, _ in parts if each]
    folders = [*(each.parent for each in paths[-1:]), *(Path(f).absolute() for f in include_dirs)]
    if prelude and prelude.path and "include" in prelude.text:
        folders.append(prelude.path.parent)
    if earlier:
        lines = [_reference(number, *part, folders) for number, part in enumerate(earlier, 1)]
        own = prelude or Prelude("")
        prelude = replace(own, text="\n\n".join(filter(None, [own.text, *lines])))
    chosen = _language(language, paths)
    macros = tuple(_macro(name, value) for name, value in defines.items())
    return Source(text, chosen, path, macros, tuple(folders), tuple(options), prelude)


def parts_of(source: Source) -> dict[str, tuple[Path | None, str]]:
    """What the compiler was given in one piece, by the name that it knew each part under."""
    parts = {}
    if prelude := source.prelude:
        own, *earlier = _EARLIER_TEXT.split(prelude.text)
        parts[prelude.name] = prelude.path, own
        parts |= {n: (None, text) for n, text in zip(earlier[::2], earlier[1::2], strict=True)}
    parts[source.name] = source.path, source.text.partition(f'\n\n#line 1 "{REQUESTS}"')[0]
    return parts


def _read(part: object) -> tuple[Path | None, str]:
    if isinstance(part, str) and not _FILE_NAME.fullmatch(part):
        return None, part
    if not isinstance(part, str | os.PathLike):
        raise ArgumentError(f"a source is a path or text, not {part!r:.60}")
    path = Path(part).absolute()
    try:
        return path, read_kernel(path)
    except OSError as error:
        raise ArgumentError(f"cannot read the kernel file {path}: {error.strerror}") from None


def _reference(number: int, path: Path | None, text: str, folders: Sequence[Path]) -> str:
    """An included file keeps its name, its lines and its `#pragma once`."""
    if path is None:
        return f'#line 1 "source{number}"\n{text}'
    # Relative, so that it holds in a repro folder too.
    name = os.path.relpath(path.parent.resolve() / path.name, folders[0].resolve())
    if re.search(r'["\\\n]', name):
        raise ArgumentError(f"{name!r} cannot be included, so it can only be the last source")
    return f'#include "{name}"'


def split_options(options: str | Iterable[str]) -> list[str]:
    try:
        return shlex.split(options) if isinstance(options, str) else list(options)
    except ValueError as error:
        raise ArgumentError(f"cannot split the options {options!r}: {str(error).lower()}") from None


def _language(named: str | None, paths: Sequence[Path]) -> Language:
    choices = " or ".join(Language)
    if named:
        try:
            return Language(named.lower())
        except ValueError:
            raise ArgumentError(f"language must be {choices}, not {named!r}") from None
    if not paths:
        return Language.OPENCL
    told = {_SUFFIXES[end] for path in paths if (end := path.suffix.lower()) in _SUFFIXES}
    # In the wrong language a header may build, with all its kernels behind an #ifdef.
    if not told:
        raise ArgumentError(
            f"the language of {paths[-1].name} is unknown, as its suffix is none of "
            f"{', '.join(_SUFFIXES)}: pass language= with {choices}"
        )
    if Language.OPENCL in told and len(told) > 1:
        names = ", ".join(path.name for path in paths)
        raise ArgumentError(f"{names} are in different languages, and a build has only one")
    return Language.HIP if Language.HIP in told else told.pop()


def _macro(name: str, value: object) -> tuple[str, str]:
    import numpy as np  # A controller imports this module, and does without numpy.

    if isinstance(value, bool | np.bool_):
        value = int(value)
    text = "1" if value is None else str(value)
    if not _MACRO_NAME.fullmatch(name) or "\n" in text:
        raise ArgumentError(f"cannot define {name!r} as {text!r}: a macro is a name and one line")
    return name, text
