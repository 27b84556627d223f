"""The side of the image tests that runs in the device process."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from .opencl_host import blames_driver, enqueue, upload


@dataclass(frozen=True)
class Image:
    """Names are OpenCL's, without `CL_`."""

    kind: str
    extents: tuple[int, ...]
    order: str
    type: str
    access: str
    texels: npt.NDArray[Any]


def support(native: Any, image: Image) -> tuple[bool, bool]:
    """Whether the device lists the image's format, and whether it has the full profile."""
    import pyopencl as cl

    listed = cl.get_supported_image_formats(
        native.context, getattr(cl.mem_flags, image.access), getattr(cl.mem_object_type, image.kind)
    )
    wanted = _format_codes(image)
    found = any((each.channel_order, each.channel_data_type) == wanted for each in listed)
    return found, native.device.profile == "FULL_PROFILE"


@blames_driver
def read(
    native: Any,
    program: Any,
    kernel: str,
    image: Image,
    sampler: tuple[bool, str, str] | None,
    points: Any,
    out: Any,
    count: int,
) -> None:
    import pyopencl as cl

    handles = [_create(native, image)]
    if sampler:
        normalised, addressing, mode = sampler
        modes = getattr(cl.addressing_mode, addressing), getattr(cl.filter_mode, mode)
        handles.append(cl.Sampler(native.context, normalised, *modes))
    enqueue(native.queue, program, kernel, count, *handles, points, out).wait()


@blames_driver
def write(
    native: Any, program: Any, kernel: str, image: Image, points: Any, colors: Any, count: int
) -> npt.NDArray[Any]:
    """All of the image's texels afterwards."""
    from pyopencl import _cl

    handle, texels = _create(native, image), np.zeros_like(image.texels)
    enqueue(native.queue, program, kernel, count, handle, points, colors)
    # cl.enqueue_copy does not take every kind of image.
    _cl._enqueue_read_image(native.queue, handle, (0, 0, 0), image.extents, texels)
    return texels


@blames_driver
def describe(native: Any, program: Any, image: Image, out: Any) -> None:
    handle = _create(native, image)
    enqueue(native.queue, program, f"describe_{image.access}", 1, handle, out).wait()


def _format_codes(image: Image) -> tuple[Any, Any]:
    import pyopencl as cl

    # PyOpenCL has no name for CL_ARGB.
    order = 0x10B7 if image.order == "ARGB" else getattr(cl.channel_order, image.order)
    return order, getattr(cl.channel_type, image.type)


def _create(native: Any, image: Image) -> Any:
    import pyopencl as cl

    description: Any = cl.ImageDescriptor()
    description.image_type = getattr(cl.mem_object_type, image.kind)
    description.shape = image.extents
    description.array_size = image.extents[-1] if image.kind.endswith("ARRAY") else 0
    description.pitches = (0, 0)
    layout = cl.ImageFormat(*_format_codes(image))
    access = getattr(cl.mem_flags, image.access)
    if image.kind.endswith("BUFFER"):
        description.buffer = memory = upload(native.context, image.texels)
        handle = cl.Image(native.context, access, layout, desc=description)
        del memory  # The description holds no reference to it, but the image does.
        return handle
    flags = access | cl.mem_flags.COPY_HOST_PTR
    return cl.Image(native.context, flags, layout, hostbuf=image.texels, desc=description)
