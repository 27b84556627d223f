"""An image on a device: an array of pixels, and how kernels are to read it."""

from enum import IntEnum
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from kernelgate.backends.images import ChannelOrder, ChannelType, ImageLayout, Sampler, TextureUse
from kernelgate.device.array import Array
from kernelgate.errors import ArgumentError

_E = TypeVar("_E", bound=IntEnum)
_ORDERS = {1: ChannelOrder.R, 2: ChannelOrder.RG, 4: ChannelOrder.RGBA}


class Image:
    def __init__(self, pixels: Array, layout: ImageLayout, use: TextureUse | None = None) -> None:
        #: Its memory, which a kernel can also take as a pointer.
        self.pixels = pixels
        self.layout = layout
        self.use = use

    def __repr__(self) -> str:
        kind = ("surface" if self.use.surface else "texture") if self.use else self.layout.type_name
        return f"{kind} of {self.pixels!r}"

    def texture(self, sampler: Sampler | None = None, *, cubemap: bool = False) -> "Image":
        """For a `cudaTextureObject_t`. Without a sampler it is linear memory, for `tex1Dfetch`."""
        if sampler is None and self.layout.type_name != "image1d_t":
            raise ArgumentError(f"a texture of {self!r} needs a sampler: only a row can have none")
        if sampler is not None and not isinstance(sampler, Sampler):
            raise ArgumentError(f"a texture takes a kernelgate.Sampler, not {sampler!r}")
        use = TextureUse(sampler, cubemap=cubemap)
        if use.linear_filter and self.layout.channel_type.is_integer:
            raise ArgumentError(f"the linear filter needs floats or normalised integers: {self!r}")
        return self._used(use)

    def surface(self, *, cubemap: bool = False) -> "Image":
        """For a `cudaSurfaceObject_t`."""
        return self._used(TextureUse(surface=True, cubemap=cubemap))

    def _used(self, use: TextureUse) -> "Image":
        layout = self.layout
        if layout.channel_order not in _ORDERS.values():
            raise ArgumentError(f"CUDA has no channel order {layout.channel_order.name}")
        if use.cubemap and (layout.size != layout.size[:1] * 2 or (layout.layers or 1) % 6):
            raise ArgumentError(f"a cubemap needs square layers in sixes, and this is {self!r}")
        return Image(self.pixels, layout, use)

    def get(self) -> npt.NDArray[Any]:
        """A copy of the pixels on the host, as they are stored."""
        return self.pixels.get()

    def set(self, pixels: npt.ArrayLike) -> None:
        self.pixels.set(pixels)


def layout_of(
    pixels: Array,
    dimensions: int | None,
    layered: bool,
    channel_order: str | int | None,
    channel_type: str | int | None,
) -> ImageLayout:
    """The axes are any layers, then depth, height and width, then any channels."""
    axes = list(pixels.shape)
    if not pixels.size:
        raise ArgumentError(f"an image needs at least one pixel, and {pixels!r} has none")
    layers = axes.pop(0) if layered and axes else None
    if dimensions is None:
        dimensions = len(axes) - (len(axes) > 2 and axes[-1] <= 4)
    if dimensions not in (1, 2, 3)[: 3 - layered] or len(axes) - dimensions not in (0, 1):
        raise ArgumentError(
            f"{pixels!r} is no {'array of images' if layered else 'image'} with "
            f"dimensions={dimensions!r}: its axes must be "
            f"{'layers, ' if layered else '[depth], '}[height], width, [channels]"
        )
    channels = axes.pop() if len(axes) > dimensions else 1
    if channels not in _ORDERS:
        raise ArgumentError(
            f"a pixel has 1, 2 or 4 channels, and the last axis of {pixels!r} has {channels}: "
            "pad it to 4, or pass dimensions= if that axis is the width"
        )
    order = _ORDERS[channels]
    if channel_order is not None:
        fitting = [each for each in ChannelOrder if each.channels == channels]
        order = _chosen("channel_order", channel_order, fitting, pixels)
    return ImageLayout(tuple(axes[::-1]), layers, order, _channel_type(channel_type, pixels))


def _channel_type(named: str | int | None, pixels: Array) -> ChannelType:
    fitting = [each for each in ChannelType if np.dtype(each.dtype) == pixels.dtype]
    if not fitting:
        raise ArgumentError(
            f"an image holds float32, float16 or integers of up to 32 bits, not {pixels.dtype}"
        )
    if named is None:
        return fitting[-1]  # Integers are not normalised.
    if str(named).lower() in ("unorm", "snorm"):
        named = f"{named}_int{8 * pixels.dtype.itemsize}"
    return _chosen("channel_type", named, fitting, pixels)


def _chosen(what: str, named: str | int, choices: list[_E], pixels: Array) -> _E:
    for each in choices:
        if named == each or str(named).upper().removeprefix("CL_") == each.name:
            return each
    names = " or ".join(each.name for each in choices)
    raise ArgumentError(f"{what} must be {names} for {pixels!r}, not {named!r}")
