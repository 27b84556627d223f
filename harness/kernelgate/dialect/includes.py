"""Which files a source includes, so that no cache hides a change in one of them."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from kernelgate.dialect.source import Source

# Also inside `#if 0` and comments: a file too many costs a rebuild, one too few a stale result.
_INCLUDE = re.compile(r'#\s*(?:/\*.*?\*/\s*)*include\b\s*(?:"([^"\n]+)"|<([^>\n]+)>)?')


def included_files(source: Source) -> dict[Path, bytes] | None:
    """Each file that the source may include, with its contents. None if a macro names one."""
    whole = f"{source.prelude.text}\n{source.text}" if source.prelude else source.text
    if "include" not in whole and not source.options:
        return {}
    folders = [*source.include_dirs, *map(Path, _option_values(source.options, "-I")), Path()]
    forced = "".join(f'#include "{name}"\n' for name in _option_values(source.options, "-include"))
    files: dict[Path, bytes] = {}
    pending = [(forced + whole, folders)]
    while pending:
        text, search = pending.pop()
        for quoted, bracketed in _INCLUDE.findall(text):
            if not (name := quoted or bracketed):
                return None
            for path in (Path(os.path.realpath(folder / name)) for folder in search):
                if path not in files and os.path.isfile(path) and os.access(path, os.R_OK):  # noqa: PTH113
                    files[path] = path.read_bytes()
                    pending.append((files[path].decode(errors="replace"), [path.parent, *folders]))
    return files


def fingerprint(source: Source) -> str:
    """A hash of all that a build reads from the test. It never repeats if that is unknown."""
    files = included_files(source)
    if files is None:
        return os.urandom(32).hex()
    parts = (source.opening, source.language.value, source.defines, source.options, source.text)
    return hashlib.sha256(ascii((parts, list(files.values()))).encode()).hexdigest()


def _option_values(options: tuple[str, ...], flag: str) -> Iterator[str]:
    for option, following in zip(options, (*options[1:], ""), strict=False):
        if option.startswith(flag):
            yield option.removeprefix(flag).strip() or following
