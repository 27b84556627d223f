"""What a piglit file asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.errors import KernelgateError


class HeaderError(KernelgateError):
    """A piglit file cannot be read. The message starts with the file and the line."""


@dataclass(frozen=True)
class Tolerance:
    amount: float = 0
    in_ulp: bool = False


@dataclass(frozen=True)
class Data:
    """`length` vectors of `width` numbers."""

    dtype: np.dtype[Any]
    width: int
    length: int
    #: The numbers repeat until the data is full. They are None for NULL and for random data.
    numbers: npt.NDArray[Any] | None
    random: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        """In memory, where a vector of three takes the room of four."""
        return self.length, 4 if self.width == 3 else self.width

    @property
    def nbytes(self) -> int:
        return self.length * self.shape[1] * self.dtype.itemsize

    @property
    def is_null(self) -> bool:
        return self.numbers is None and not self.random

    def laid_out(self) -> npt.NDArray[Any]:
        assert self.numbers is not None
        if self.width != 3 and self.numbers.size == self.length * self.width:
            return self.numbers.reshape(self.shape)
        memory = np.zeros(self.shape, self.dtype)
        memory[:, : self.width] = np.resize(self.numbers, (self.length, self.width))
        return memory


@dataclass(frozen=True)
class Value:
    data: Data


@dataclass(frozen=True)
class Buffer:
    data: Data
    tolerance: Tolerance


@dataclass(frozen=True)
class Image:
    data: Data
    tolerance: Tolerance
    size: tuple[int, int]
    channel_order: str
    channel_type: str


@dataclass(frozen=True)
class Sampler:
    normalized: bool
    addressing: str
    filter: str


Argument = Value | Buffer | Image | Sampler


@dataclass(frozen=True)
class KernelRange:
    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    offset: tuple[int, ...] | None


@dataclass(frozen=True)
class KernelTest:
    """One [test] section."""

    name: str
    line: int
    launch: KernelRange
    inputs: Mapping[int, Argument]
    outputs: Mapping[int, Buffer | Image]
    must_differ: bool


@dataclass(frozen=True)
class Requirements:
    """Each field is named as its key in the header is."""

    #: Ten times the version of OpenCL C. The maximum lowers the version, and skips nothing.
    clc_version_min: int = 10
    clc_version_max: int = 0
    platform_regex: str = ""
    device_regex: str = ""
    require_platform_extensions: Sequence[str] = ()
    require_device_extensions: Sequence[str] = ()
    need_image_support: bool = False


@dataclass(frozen=True)
class ProgramTest:
    """One file."""

    path: Path
    #: Source text, or a binary.
    program: str | bytes
    options: str
    #: The default kernel, which must exist even if no test runs it.
    kernel: str
    must_not_build: bool
    requirements: Requirements
    tests: tuple[KernelTest, ...]
    #: Where the program is, if not in this file.
    program_path: Path | None = None


@dataclass(frozen=True)
class BuildRequest:
    """What the driver is given."""

    program: str | bytes
    options: str
    folder: str


@dataclass(frozen=True)
class DeviceInfo:
    """The answers that piglit goes by, which are not always those that gates go by."""

    platform: str
    device: str
    platform_extensions: frozenset[str]
    device_extensions: frozenset[str]
    version: int
    images: bool
    max_group_size: int
    max_group_sides: tuple[int, ...]


def original_bytes(text: str) -> bytes:
    """The bytes that a file's text was read from, those that are not UTF-8 included."""
    return text.encode(errors="surrogateescape")
