"""Images and samplers as launches carry them. The numbers are OpenCL's."""

import struct
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

from kernelgate.errors import ArgumentError


class ChannelOrder(IntEnum):
    R = 0x10B0
    A = 0x10B1
    RG = 0x10B2
    RA = 0x10B3
    RGB = 0x10B4
    RGBA = 0x10B5
    BGRA = 0x10B6
    ARGB = 0x10B7
    INTENSITY = 0x10B8
    LUMINANCE = 0x10B9
    DEPTH = 0x10BD
    SRGBA = 0x10C1
    SBGRA = 0x10C2
    ABGR = 0x10C3

    @property
    def channels(self) -> int:
        one = self in (self.INTENSITY, self.LUMINANCE, self.DEPTH)
        return 1 if one else len(self.name.removeprefix("S"))


class ChannelType(IntEnum):
    SNORM_INT8 = 0x10D0
    SNORM_INT16 = 0x10D1
    UNORM_INT8 = 0x10D2
    UNORM_INT16 = 0x10D3
    SIGNED_INT8 = 0x10D7
    SIGNED_INT16 = 0x10D8
    SIGNED_INT32 = 0x10D9
    UNSIGNED_INT8 = 0x10DA
    UNSIGNED_INT16 = 0x10DB
    UNSIGNED_INT32 = 0x10DC
    HALF_FLOAT = 0x10DD
    FLOAT = 0x10DE

    @property
    def dtype(self) -> str:
        """numpy's name for the type in which a channel is stored."""
        if "INT" not in self.name:
            return "float32" if self is ChannelType.FLOAT else "float16"
        return f"{'u' * self.name.startswith('U')}int{self.name.partition('INT')[2]}"

    @property
    def is_integer(self) -> bool:
        """Whether a kernel reads it as integers."""
        return "SIGNED" in self.name


@dataclass(frozen=True)
class ImageLayout:
    """Pixels are tightly packed, with x running fastest and the layer slowest."""

    #: The width, then any height, then any depth.
    size: tuple[int, ...]
    #: None unless it is an array of images.
    layers: int | None
    channel_order: ChannelOrder
    channel_type: ChannelType

    @property
    def type_name(self) -> str:
        return f"image{len(self.size)}d{'_array' * (self.layers is not None)}_t"

    @property
    def pixel_bytes(self) -> int:
        return self.channel_order.channels * int(self.channel_type.dtype.lstrip("floatuin")) // 8


_ADDRESSING = ("none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat")
_FILTERS = ("nearest", "linear")


@dataclass(frozen=True, kw_only=True)
class Sampler:
    """The argument for a `sampler_t`."""

    normalized_coords: bool = False
    #: "none", "clamp_to_edge", "clamp", "repeat" or "mirrored_repeat".
    addressing: str = "clamp_to_edge"
    #: "nearest" or "linear".
    filter: str = "nearest"

    def __post_init__(self) -> None:
        for name, choices in (("addressing", _ADDRESSING), ("filter", _FILTERS)):
            if (given := getattr(self, name)) not in choices:
                raise ArgumentError(
                    f"a sampler's {name} is one of {', '.join(choices)}, not {given!r}"
                )
        if "repeat" in self.addressing and not self.normalized_coords:
            raise ArgumentError(f"addressing={self.addressing!r} needs normalized_coords=True")

    @classmethod
    def from_bits(cls, bits: int) -> Self:
        addressing, linear = _ADDRESSING[(bits & 0xE) >> 1], bool(bits & 0x20)
        return cls(normalized_coords=bool(bits & 1), addressing=addressing, filter=_FILTERS[linear])

    def __bytes__(self) -> bytes:
        """The `unsigned` that a `sampler_t` with these settings is initialised with."""
        bits = _ADDRESSING.index(self.addressing) << 1 | 0x10 << _FILTERS.index(self.filter)
        return struct.pack("<I", bits | bool(self.normalized_coords))


@dataclass(frozen=True)
class TextureUse:
    """How a CUDA kernel takes an image: as a texture object, or as a surface object."""

    #: None for a surface, and for a texture over linear memory.
    sampler: Sampler | None = None
    surface: bool = False
    #: Each six layers are the faces of a cube.
    cubemap: bool = False

    @property
    def address_mode(self) -> int:
        """CUDA's number. Its clamp is OpenCL's clamp_to_edge, and its border OpenCL's clamp."""
        addressing = self.sampler.addressing if self.sampler else ""
        return {"repeat": 0, "mirrored_repeat": 2, "clamp": 3}.get(addressing, 1)

    @property
    def linear_filter(self) -> bool:
        return bool(self.sampler and self.sampler.filter == "linear")

    @property
    def normalized_coords(self) -> bool:
        return self.cubemap or bool(self.sampler and self.sampler.normalized_coords)


@dataclass(frozen=True)
class ImageArgument:
    #: A buffer, or a slice of one.
    pixels: Any
    layout: ImageLayout
    #: None for OpenCL C.
    use: TextureUse | None = None

    def descriptor(self, address: int) -> bytes:
        """The `kg::Image` or `kg::cuda::Texture` that the parameter points to, in plain memory."""
        layout, use = self.layout, self.use
        sides = (*(*layout.size, 1, 1)[:3], layout.layers or 1)
        if not use:
            return struct.pack("<Q6i", address, *sides, layout.channel_order, layout.channel_type)
        channels, kind = layout.channel_order.channels, "iuf".index(layout.channel_type.dtype[0])
        return struct.pack(
            "<2Q13i20x",
            *(address, sides[0] * layout.pixel_bytes, *sides),
            *(channels, layout.pixel_bytes // channels, kind, *[use.address_mode] * 3),
            *(use.linear_filter, "NORM" in layout.channel_type.name, use.normalized_coords),
        )
