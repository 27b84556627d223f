"""A program as a test hands it over, and the kernels that it declares."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from kernelgate.config.model import Prelude

_LINE_DIRECTIVE = re.compile(r'[ \t]*#[ \t]*(?:line[ \t]+)?(\d+)(?:[ \t]+"((?:[^"\\]|\\.)*)")?')


class Language(StrEnum):
    OPENCL = "opencl"
    CUDA = "cuda"
    HIP = "hip"

    @property
    def suffix(self) -> str:
        return {"opencl": ".cl", "cuda": ".cu", "hip": ".hip"}[self]


@dataclass(frozen=True)
class Overlay:
    """A file that the compiler reads whenever a source includes `header`."""

    #: None if the change is in the source's own text.
    header: Path | None
    stand_in: Path


@dataclass(frozen=True)
class Source:
    #: Bytes that are not UTF-8 are lone surrogates, so encode it with "surrogateescape".
    text: str
    language: Language = Language.OPENCL
    #: The file that the text was read from. Its folder is searched for includes.
    path: Path | None = None
    #: Macros as (name, replacement). A replacement may hold spaces and quotes.
    defines: tuple[tuple[str, str], ...] = ()
    #: Absolute folders searched for includes, in order; the folder of `path` is among them.
    include_dirs: tuple[Path, ...] = ()
    #: The target's `build_options`, then the build's own.
    options: tuple[str, ...] = ()
    #: The target's. It follows the macros, as a header given by `-include` would.
    prelude: Prelude | None = None
    #: Set for a mutant, which is never cached. Only llvm reads it.
    overlay: Overlay | None = None

    @property
    def name(self) -> str:
        """What a compiler's log calls the file."""
        return self.path.name if self.path else f"source{self.language.suffix}"

    @property
    def readable_text(self) -> str:
        """The text for a report, with U+FFFD for each byte that is not UTF-8."""
        return re.sub(r"[\ud800-\udfff]", "\ufffd", self.text)

    @property
    def opening(self) -> str:
        """The lines before `text`: any prelude, then the directive that gives `text` its name."""
        own = _line_one_of(self.name)
        if not self.prelude:
            return own
        # The empty line keeps a final backslash from joining the next.
        return f"{_line_one_of(self.prelude.name)}\n{self.prelude.text}\n\n{own}"


def _line_one_of(name: str) -> str:
    quoted = name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'#line 1 "{quoted}"'


def numbered_lines(text: str, file: str = "") -> Iterator[tuple[str, int]]:
    """The file and the number that a compiler gives to each line. A directive's own is 0."""
    number = 1
    for line in text.split("\n"):
        if found := _LINE_DIRECTIVE.match(line):
            yield file, 0
            number = int(found[1])
            if found[2]:
                escaped = found[2].encode(errors="surrogateescape").decode("unicode_escape")
                file = escaped.encode("latin-1", "replace").decode(errors="surrogateescape")
        else:
            yield file, number
            number += 1


class ParameterKind(StrEnum):
    BUFFER = "buffer"  # a pointer to global or constant memory
    LOCAL = "local"  # a pointer to local memory
    VALUE = "value"
    OPAQUE = "opaque"  # an image, a sampler, a pipe or a queue
    UNKNOWN = "unknown"  # the driver does not say; anything is passed on


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: ParameterKind
    #: The value's type, or the type pointed to, with typedefs resolved and no qualifiers, as
    #: OpenCL C spells it: "uint", "float4", "half". Any other text (a struct) is not checked.
    type_name: str = ""
    #: The bytes in a value, where known.
    size: int | None = None
    #: An image's: "read_only", "write_only" or "read_write". Its `type_name` is as "image2d_t".
    access: str = ""


def with_sizes(
    parameters: Sequence[Parameter], sizes: Iterable[int | None]
) -> tuple[Parameter, ...]:
    """The parameters, with the size that the compiler gave to each one that is passed by value."""
    return tuple(
        replace(each, size=size) if each.kind is ParameterKind.VALUE else each
        for each, size in zip(parameters, sizes, strict=True)
    )
