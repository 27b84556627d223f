"""Texture and surface objects, made for one launch from the buffers that hold their pixels."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from cuda.bindings import driver as cu

from kernelgate.backends.images import ImageArgument, ImageLayout, TextureUse
from kernelgate.backends.protocol import Argument, address_of
from kernelgate.errors import LaunchError

_FORMATS = {"float16": "HALF", "float32": "FLOAT"}


@contextmanager
def with_objects(arguments: Sequence[Argument]) -> Iterator[list[Argument]]:
    """The arguments, with a handle for each texture and surface. Surfaces are then copied back."""
    with ExitStack() as stack:
        # Arguments with the same pixels share an array, or one's writes would undo the other's.
        arrays: dict[tuple[int, ImageLayout, bool], list[int]] = {}
        given: list[Any] = list(arguments)
        for index, each in enumerate(arguments):
            if isinstance(each, ImageArgument) and each.use:
                address = address_of(each.pixels)
                if each.use.sampler or each.use.surface:
                    arrays.setdefault((address, each.layout, each.use.cubemap), []).append(index)
                else:
                    given[index] = _handle(
                        stack, _linear(address, each.layout), each.layout, each.use
                    )
        written = []
        for (address, layout, _), indices in arrays.items():
            uses = [given[index].use for index in indices]
            array = _Array(stack, address, layout, uses)
            written += [array] * any(each.surface for each in uses)
            for index, use in zip(indices, uses, strict=True):
                given[index] = _handle(stack, array.resource, layout, use)
        yield given
        for array in written:
            array.copy_back()


def _call(function: Any, *arguments: object) -> Any:
    status, *results = function(*arguments)
    if status:
        raise LaunchError(f"{function.__name__} failed with {status.name}")
    return results[0] if results else None


def _format(layout: ImageLayout) -> Any:
    dtype = np.dtype(layout.channel_type.dtype)
    integer = f"{'UN' * (dtype.kind == 'u')}SIGNED_INT{8 * dtype.itemsize}"
    return getattr(cu.CUarray_format, f"CU_AD_FORMAT_{_FORMATS.get(dtype.name, integer)}")


def _linear(address: int, layout: ImageLayout) -> Any:
    resource = cu.CUDA_RESOURCE_DESC()
    resource.resType = cu.CUresourcetype.CU_RESOURCE_TYPE_LINEAR
    linear = resource.res.linear
    linear.devPtr, linear.sizeInBytes = address, layout.size[0] * layout.pixel_bytes
    linear.format, linear.numChannels = _format(layout), layout.channel_order.channels
    return resource


def _handle(stack: ExitStack, resource: Any, layout: ImageLayout, use: TextureUse) -> bytes:
    if use.surface:
        made = _call(cu.cuSurfObjectCreate, resource)
        stack.callback(cu.cuSurfObjectDestroy, made)
    else:
        rules = cu.CUDA_TEXTURE_DESC()
        rules.addressMode = [cu.CUaddress_mode(use.address_mode)] * 3
        rules.filterMode = cu.CUfilter_mode(int(use.linear_filter))
        rules.flags = cu.CU_TRSF_NORMALIZED_COORDINATES * use.normalized_coords
        rules.flags |= cu.CU_TRSF_READ_AS_INTEGER * layout.channel_type.is_integer
        made = _call(cu.cuTexObjectCreate, resource, rules, None)
        stack.callback(cu.cuTexObjectDestroy, made)
    return int(made).to_bytes(8, "little")


class _Array:
    """A CUDA array. Copies go through the host, as a pitch on the device must be aligned."""

    def __init__(
        self, stack: ExitStack, address: int, layout: ImageLayout, uses: Sequence[TextureUse]
    ) -> None:
        shape = cu.CUDA_ARRAY3D_DESCRIPTOR()
        width, height, depth = (*layout.size, 0, 0)[:3]
        shape.Width, shape.Height, shape.Depth = width, height, layout.layers or depth
        shape.Format, shape.NumChannels = _format(layout), layout.channel_order.channels
        cubemap, surfaces = uses[0].cubemap, [each.surface for each in uses]
        layered = layout.layers is not None and not (cubemap and layout.layers == 6)
        gathers = len(layout.size) == 2 and layout.layers is None and not all(surfaces)
        shape.Flags = (
            cu.CUDA_ARRAY3D_LAYERED * layered
            | cu.CUDA_ARRAY3D_CUBEMAP * cubemap
            | cu.CUDA_ARRAY3D_SURFACE_LDST * any(surfaces)
            | cu.CUDA_ARRAY3D_TEXTURE_GATHER * gathers
        )
        self._address, self._array = address, _call(cu.cuArray3DCreate, shape)
        stack.callback(cu.cuArrayDestroy, self._array)
        self._host = np.empty((shape.Depth or 1, height or 1, width * layout.pixel_bytes), np.uint8)
        _call(cu.cuMemcpyDtoH, self._host.ctypes.data, address, self._host.size)
        self._copy(host="src", array="dst")
        self.resource = cu.CUDA_RESOURCE_DESC()
        self.resource.resType = cu.CUresourcetype.CU_RESOURCE_TYPE_ARRAY
        self.resource.res.array.hArray = self._array

    def copy_back(self) -> None:
        self._copy(host="dst", array="src")
        _call(cu.cuMemcpyHtoD, self._address, self._host.ctypes.data, self._host.size)

    def _copy(self, host: str, array: str) -> None:
        copy = cu.CUDA_MEMCPY3D()
        copy.Depth, copy.Height, copy.WidthInBytes = self._host.shape
        for name, value in (
            (f"{host}MemoryType", cu.CUmemorytype.CU_MEMORYTYPE_HOST),
            (f"{host}Host", self._host.ctypes.data),
            (f"{host}Pitch", copy.WidthInBytes),
            (f"{host}Height", copy.Height),
            (f"{array}MemoryType", cu.CUmemorytype.CU_MEMORYTYPE_ARRAY),
            (f"{array}Array", self._array),
        ):
            setattr(copy, name, value)
        _call(cu.cuMemcpy3D, copy)
