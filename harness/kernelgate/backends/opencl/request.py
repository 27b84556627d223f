"""What a driver's compiler is given for a source, and the way back from its log to the user's.

A driver takes its options as one string, and no way of quoting in it works on every driver. So
macros travel in the text, and include folders under names that need no quotes.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from kernelgate.toolchain.build_options import split_preprocessor_options
from kernelgate.toolchain.includes import fingerprint
from kernelgate.toolchain.source import Source


@dataclass(frozen=True)
class Request:
    text: str
    #: How many lines of `text` come before the user's first.
    prelude_lines: int
    folders: tuple[Path, ...]
    #: All but -D, -U and -I.
    options: tuple[str, ...]


def prepare(source: Source) -> Request:
    preprocessor, options = split_preprocessor_options(source.options)
    folders = list(source.include_dirs)
    macros = [_define(name, replacement) for name, replacement in source.defines]
    for option in preprocessor:
        flag, value = option[:2], option[2:]
        if flag == "-I":
            folders.append(Path(value).absolute())
        elif flag == "-U":
            macros.append(f"#undef {value}")
        else:
            name, equals, replacement = value.partition("=")
            macros.append(_define(name, replacement if equals else "1"))
    prelude = ['#line 1 "<defines>"', *macros, *source.opening.split("\n")]
    # A NUL would end the text early.
    body = source.text.removeprefix("\ufeff").replace("\0", " ")
    # NVIDIA's cache keys on the text alone, and would hide a changed header.
    text = "\n".join([*prelude, body, "", f"// {fingerprint(source)}", ""])
    return Request(text, len(prelude), tuple(filter(os.path.isdir, folders)), tuple(options))


@contextmanager
def reachable(folders: Sequence[Path]) -> Iterator[dict[str, Path]]:
    """The folders, by names that no driver's option splitting can break."""
    with ExitStack() as stack:

        def hold(folder: Path) -> int:
            descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            return descriptor

        def plain_name(folder: Path) -> str:
            is_plain = re.fullmatch(r"[A-Za-z0-9_./+-]+", str(folder))
            return str(folder) if is_plain else f"/proc/self/fd/{hold(folder)}"

        names = {plain_name(folder): folder for folder in folders}
        if folders:
            # PoCL searches the working folder first, so a header there would replace the right one.
            stack.callback(os.fchdir, hold(Path()))
            os.chdir(folders[0])
        yield names


def clean_log(log: str, name: str, prelude_lines: int, folders: Mapping[str, Path]) -> str:
    """Puts the user's names and lines in place of those that the driver was given."""

    def relocate(match: re.Match[str]) -> str:
        line = int(match[1]) - prelude_lines
        return f"{name}:{line}:" if line > 0 else match[0]

    # A compiler that ignores #line counts from the prelude, in a file of its own naming.
    log = re.sub(r"(?:<kernel>|<source>|<stdin>|<program source>):(\d+):", relocate, log)
    if working_folder := next(iter(folders.values()), None):
        log = re.sub(r"(?<![^\s=])\./(?=[^:\n]+:\d)", lambda _: f"{working_folder}/", log)
    log = re.sub(r"/proc/self/fd/\d+", lambda match: str(folders.get(match[0], match[0])), log)
    return log.replace("\0", "").strip()


def _define(name: str, replacement: str) -> str:
    # The comment keeps a final backslash from joining the next line.
    return f"#define {name} {' '.join(replacement.splitlines())} /**/"
