"""A recording: a folder of OpenCL launches that can be moved.

`recording.json` is an `Index`, with the field names of the classes below: the `format`, the `caps`,
the `launches`, and the `omissions`, which count the launches that were left out. Every source,
header, buffer and image is a zlib-compressed file in `contents/`, named by the SHA-256 of what it
holds, and so is stored once. A folder that is damaged, has a newer format, or has a link that leads
out of it is refused.
"""

import hashlib
import json
import math
import os
import posixpath
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from kernelgate.backends.images import ChannelOrder, ChannelType, ImageLayout
from kernelgate.errors import ConfigError
from kernelgate.recording.folder import CONTENTS, INDEX

#: Format 1 is the same without images and samplers.
FORMAT = 2

Size = Annotated[int, Field(ge=0, lt=2**63 - 1)]
#: Absolute, on the machine that recorded. It is only ever opened below a folder of our own.
RecordedPath = Annotated[str, Field(pattern=r"^/[^\x00]*$")]


@dataclass(frozen=True)
class Caps:
    #: For each kernel in each test. Half go to the first distinct launches, and the rest are kept
    #: for launches with a new geometry, new buffer sizes or new values.
    launches_per_kernel: int = 32
    #: The bytes in one launch's buffers.
    launch_size: int = 256 * 2**20
    #: The bytes of all contents, before compression.
    total_size: int = 2 * 2**30


@dataclass(frozen=True)
class Content:
    """Stored bytes, which `Recording.read` gives."""

    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    size: Size


@dataclass(frozen=True)
class Include:
    path: RecordedPath
    content: Content


@dataclass(frozen=True)
class Unit:
    """One source, as it was built or compiled. `Recording.restore` makes it buildable again."""

    source: Content
    #: Split into words, and without `-I`.
    options: tuple[str, ...] = ()
    #: In the order of the search: clCompileProgram's headers, each `-I`, the working folder.
    include_dirs: tuple[RecordedPath, ...] = ()
    #: Every file that it may include, as it was at the build.
    includes: tuple[Include, ...] = ()


@dataclass(frozen=True)
class Program:
    """Equal programs compare and hash equal. One from a binary is given by the binary's source."""

    #: One, unless it was linked from parts.
    units: Annotated[tuple[Unit, ...], Field(min_length=1)]
    link_options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Value:
    """An argument by value. Eight zero bytes for a pointer parameter are a null pointer."""

    hex: Annotated[str, Field(pattern=r"^([0-9a-f]{2})*$")]
    kind: Literal["value"] = "value"

    @property
    def data(self) -> bytes:
        return bytes.fromhex(self.hex)


@dataclass(frozen=True)
class Local:
    """A size with no value: local memory, or for a global or constant pointer, a null pointer."""

    size: Size
    kind: Literal["local"] = "local"


@dataclass(frozen=True)
class Range:
    """The `size` bytes from `offset` in `Launch.memory[memory]`.

    Arguments share a memory only if they overlap: one buffer given twice, or its sub-buffers.
    """

    memory: Size
    offset: Size
    size: Size


@dataclass(frozen=True)
class Buffer(Range):
    kind: Literal["buffer"] = "buffer"


@dataclass(frozen=True)
class Image(Range):
    """Its pixels are tightly packed. One that was made over a buffer shares that one's memory."""

    #: The width, then any height, then any depth.
    extents: Annotated[tuple[Size, ...], Field(min_length=1, max_length=3)]
    #: Zero unless it is an array of images.
    layers: Size
    #: OpenCL's numbers.
    channel_order: int
    channel_type: int
    kind: Literal["image"] = "image"

    def __post_init__(self) -> None:
        count = math.prod(self.extents) * (self.layers or 1)
        if (layout := self.layout) and not 0 < count * layout.pixel_bytes == self.size:
            raise ValueError("an image's size is not that of its pixels")

    @property
    def layout(self) -> ImageLayout | None:
        """None for a format that `device.image` does not take."""
        try:
            form = ChannelOrder(self.channel_order), ChannelType(self.channel_type)
        except ValueError:
            return None
        return ImageLayout(self.extents, self.layers or None, *form)

    @property
    def shape(self) -> tuple[int, ...]:
        """Of its pixels as an array, without the axis of the channels."""
        return (*filter(None, [self.layers]), *self.extents[::-1])


@dataclass(frozen=True)
class Sampler:
    #: Those that initialise such a `sampler_t`.
    bits: Annotated[int, Field(ge=0x10, lt=0x2A)]
    kind: Literal["sampler"] = "sampler"

    def __post_init__(self) -> None:
        if self.bits & 0xF > 9:
            raise ValueError("a sampler has an unknown addressing mode")


Argument = Annotated[Value | Local | Buffer | Image | Sampler, Field(discriminator="kind")]


@dataclass(frozen=True)
class Memory:
    before: Content
    #: None if the launch was not seen to end, as when it crashed. It can still be replayed.
    after: Content | None


@dataclass(frozen=True)
class Device:
    name: str
    platform: str
    driver_version: str


@dataclass(frozen=True)
class Launch:
    #: The id of the test that made it.
    test: str
    kernel: str
    #: From 1, among this test's recorded launches of kernels of this name.
    number: int
    device: Device
    program: Program
    global_size: Annotated[tuple[Size, ...], Field(min_length=1, max_length=3)]
    #: None if the driver chose.
    local_size: tuple[Size, ...] | None
    #: Zeros if none was given.
    global_offset: tuple[Size, ...]
    arguments: tuple[Argument, ...]
    memory: tuple[Memory, ...]

    def __post_init__(self) -> None:
        shapes = (self.global_size, self.local_size or self.global_size, self.global_offset)
        if len(set(map(len, shapes))) != 1:
            raise ValueError("its sizes and offset differ in their dimensions")
        if any(each.after and each.after.size != each.before.size for each in self.memory):
            raise ValueError("a memory changes its size")
        for each in self.arguments:
            if isinstance(each, Range) and (
                each.memory >= len(self.memory)
                or each.offset + each.size > self.memory[each.memory].before.size
            ):
                raise ValueError("a buffer lies outside its memory")


@dataclass(frozen=True)
class Omission:
    """The launches of a kernel in a test that are not in the recording, for one reason."""

    test: str
    kernel: str
    #: A clause that stands alone, such as "an argument is a pipe".
    reason: str
    launches: int
    #: True if a cap left them out, and false if they could not be recorded.
    capped: bool


@dataclass(frozen=True)
class Index:
    """What `recording.json` holds."""

    format: int
    caps: Caps
    launches: tuple[Launch, ...]
    omissions: tuple[Omission, ...]


@dataclass(frozen=True)
class RestoredUnit:
    #: Bytes that are not UTF-8 are lone surrogates, as in `Source.text`.
    text: str
    options: tuple[str, ...]
    include_dirs: tuple[Path, ...]


@dataclass(frozen=True)
class Recording:
    folder: Path
    caps: Caps
    #: In the order in which they were made. A launch that a test repeats exactly is here once.
    launches: tuple[Launch, ...]
    omissions: tuple[Omission, ...]

    def read(self, content: Content) -> bytes:
        """Raises `ConfigError` if it is missing or damaged."""
        name = f"{CONTENTS}/{content.sha256}"
        try:
            data = zlib.decompressobj().decompress(_read(self.folder, name), content.size + 1)
        except zlib.error as error:
            raise _damaged(self.folder, f"{name}: {error}") from None
        if len(data) != content.size or hashlib.sha256(data).hexdigest() != content.sha256:
            raise _damaged(self.folder, f"{name} does not hold what was recorded")
        return data

    def restore(self, unit: Unit, root: Path) -> RestoredUnit:
        """Write the unit's include files below `root`, an empty folder, each at its old path."""
        known = {each.path for each in unit.includes}

        def moved(path: str) -> Path:
            return root / posixpath.normpath(path).lstrip("/")

        def move_include(match: re.Match[bytes]) -> bytes:
            path = posixpath.normpath(os.fsdecode(match[2]))
            return match[1] + os.fsencode(moved(path)) if path in known else match[0]

        def text_of(content: Content) -> bytes:
            return _ABSOLUTE_INCLUDE.sub(move_include, self.read(content))

        try:
            for folder in unit.include_dirs:
                moved(folder).mkdir(parents=True, exist_ok=True)
            for each in unit.includes:
                moved(each.path).parent.mkdir(parents=True, exist_ok=True)
                moved(each.path).write_bytes(text_of(each.content))
        except OSError as error:
            raise ConfigError(f"cannot restore an include of {self.folder}: {error}") from None
        return RestoredUnit(
            text_of(unit.source).decode(errors="surrogateescape"),
            tuple(str(moved(each)) if each in known else each for each in unit.options),
            tuple(map(moved, unit.include_dirs)),
        )


_ABSOLUTE_INCLUDE = re.compile(rb'(#[ \t]*include[ \t]*["<])(/[^">\n]+)')


def read_recording(folder: Path) -> Recording:
    """Raises `ConfigError` if it is damaged or newer. Contents are checked when they are read."""
    try:
        document = json.loads(_read(folder, INDEX))
    except (ValueError, RecursionError) as error:
        raise _damaged(folder, f"{INDEX}: {error}") from None
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise ConfigError(
            f"the recording {folder} has format {version}, and this Kernelgate reads up to "
            f"{FORMAT}: upgrade Kernelgate"
        )
    if version not in (1, FORMAT):
        raise _damaged(folder, f"{INDEX} names no known format")
    try:
        index = TypeAdapter(Index).validate_python(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise _damaged(folder, f"{INDEX}: {place}: {first['msg']}") from None
    return Recording(folder, index.caps, index.launches, index.omissions)


def _read(folder: Path, name: str) -> bytes:
    path = Path(os.path.realpath(folder / name))
    if not path.is_relative_to(os.path.realpath(folder)):
        raise _damaged(folder, f"{name} is a link that leads out of it")
    try:
        if not path.is_file():
            raise _damaged(folder, f"{name} is missing")
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"cannot read {folder / name}: {error.strerror}") from None


def _damaged(folder: Path, why: str) -> ConfigError:
    return ConfigError(f"the recording {folder} is damaged: {why}")
