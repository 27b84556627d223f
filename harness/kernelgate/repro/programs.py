"""Writing a program to a repro folder, with all that its build reads."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from kernelgate.toolchain.includes import included_files
from kernelgate.toolchain.source import Source

_HEADER_SUFFIXES = {".h", ".hpp", ".inc", ".cl", ".clh", ".cu", ".cuh"}


def write_program(source: Source, folder: Path) -> None:
    """Write the source, its prelude and includes, and `build.json`, which names them."""

    def write(name: str, text: str) -> str:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode(errors="surrogateescape"))
        return name

    searched, options = list(source.include_dirs), []
    words = iter(source.options)
    for word in words:
        if word.startswith("-I") and (named := word[2:] or next(words, "")):
            searched.append(Path(named))
        else:
            options.append(word)
    prelude = source.prelude
    recipe = {
        "source": write(source.name, source.text),
        "language": source.language,
        "prelude": prelude and write(f"prelude/{prelude.name}", prelude.text),
        "defines": dict(source.defines),
        "include": _copy_includes(source, searched, folder),
        "options": options,
    }
    write("build.json", json.dumps(recipe, indent=2, ensure_ascii=False) + "\n")


def _copy_includes(source: Source, searched: Sequence[Path], folder: Path) -> list[str]:
    """Copy what a source includes, in its layout. Return the folders to search."""
    places = [each.resolve() for each in searched]
    files = included_files(source)
    if files is None:  # A macro names one, so it may be any header there.
        found = (file for place in places for file in place.rglob("*"))
        files = {f: f.read_bytes() for f in found if f.suffix in _HEADER_SUFFIXES and f.is_file()}
    if not files:
        return []
    if any(not any(map(file.is_relative_to, places)) for file in files):
        places.append(Path.cwd())  # Compilers look here last.
    root = os.path.commonpath([*places, *(file.parent for file in files)])
    names = [Path("include", place.relative_to(root)) for place in places]
    for name in names:
        (folder / name).mkdir(parents=True, exist_ok=True)
    for file, data in files.items():
        copy = folder / "include" / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)
    return list(map(str, names))
