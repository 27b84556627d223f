"""The files of a failed case's programs, as the results keep them."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from kernelgate.device.sources import parts_of
from kernelgate.toolchain.includes import search_folders, system_folders
from kernelgate.toolchain.source import Source

#: Of one build's headers. Those that the failure names are kept whatever their size.
_MOST_HEADER_BYTES = 1 << 20
#: Not anchored, since a replay's copy of a header has its old path below a scratch folder.
_SYSTEM = re.compile(
    r"/usr/(?:local/)?(?:include|lib(?:32|64)?)/(?!python)|/(?:usr/local|opt)/(?:cuda|rocm)[-.\d]*/"
    r"|/(?:site|dist)-packages/nvidia/"
)


class Role(StrEnum):
    PROGRAM = "program"
    PRELUDE = "prelude"
    HEADER = "header"


@dataclass(frozen=True)
class KernelSource:
    name: str
    text: str
    role: Role = Role.PROGRAM
    #: A program's macros, as `-DN=64`, and then its options and its target's.
    options: tuple[str, ...] = ()


def kernel_sources(
    built: Source, headers: Mapping[Path, bytes], message: str, mask: Callable[[str], str]
) -> dict[str, KernelSource]:
    """A program, then what it read, by hash. `mask` takes the secrets out of a text."""
    sources = {}
    for each in (*_given(built), *_headers(built, headers, message)):
        text, *options = (Source(mask(text)).readable_text for text in (each.text, *each.options))
        source = replace(each, text=text, options=tuple(options))
        sources[hashlib.sha256(ascii(source).encode()).hexdigest()] = source
    return sources


def _given(built: Source) -> Iterator[KernelSource]:
    parts = {name: text for name, (_, text) in parts_of(built).items()}
    options = (*(f"-D{name}={value}" for name, value in built.defines), *built.options)
    yield KernelSource(built.name, parts.pop(built.name), options=options)
    for name, text in parts.items():
        if text.strip():
            is_prelude = built.prelude and name == built.prelude.name
            yield KernelSource(name, text, Role.PRELUDE if is_prelude else Role.HEADER)


def _headers(built: Source, headers: Mapping[Path, bytes], message: str) -> Iterator[KernelSource]:
    folders, system, room = search_folders(built), system_folders(built), _MOST_HEADER_BYTES
    for path, content in headers.items():
        plain = Path(os.path.normpath(path))
        is_system = _SYSTEM.search(str(plain)) or any(map(plain.is_relative_to, system))
        if is_system or b"\0" in content:
            continue
        if len(content) <= room or path.name in message:
            room -= len(content)
            # By the name that includes it, which is the same in every checkout.
            folder = next(filter(path.is_relative_to, folders), path.parent)
            text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig", "surrogateescape"))
            yield KernelSource(os.path.normpath(path.relative_to(folder)), text, Role.HEADER)
