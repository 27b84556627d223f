"""The driver's own images and samplers, made for one launch from the buffers that hold pixels."""

import math
from typing import Any

import numpy as np
import pyopencl as cl

from kernelgate.backends.images import ImageLayout, Sampler
from kernelgate.backends.opencl.pyopencl_private import read_image, write_image
from kernelgate.errors import LaunchError
from kernelgate.toolchain.source import Parameter

_ACCESS = {"read_only": cl.mem_flags.READ_ONLY, "write_only": cl.mem_flags.WRITE_ONLY}


def make_sampler(context: cl.Context, sampler: Sampler) -> cl.Sampler:
    addressing = getattr(cl.addressing_mode, sampler.addressing.upper())
    mode = getattr(cl.filter_mode, sampler.filter.upper())
    return cl.Sampler(context, bool(sampler.normalized_coords), addressing, mode)


class StagedImage:
    """An image that starts with a buffer's pixels, and gives them back after the kernel."""

    def __init__(
        self,
        queue: cl.CommandQueue,
        whole: cl.Buffer,
        start: int,
        layout: ImageLayout,
        parameter: Parameter,
    ) -> None:
        """The pixels begin at byte `start`. PoCL 3.1 crashes if a sub-buffer is copied instead."""
        self._queue, self._whole, self._start = queue, whole, start
        self._region = (*layout.size, layout.layers or 1, 1)[:3]
        over_buffer = parameter.type_name == "image1d_buffer_t"
        type_name = parameter.type_name if over_buffer else layout.type_name
        description: Any = cl.ImageDescriptor()
        description.image_type = getattr(cl.mem_object_type, type_name[:-2].upper())
        description.shape = (*layout.size, 0, 0)[:3]
        description.pitches = (0, 0)
        description.array_size = layout.layers or 0
        description.num_mip_levels = description.num_samples = 0
        nbytes = layout.size[0] * layout.pixel_bytes
        store = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, nbytes) if over_buffer else None
        description.buffer = self._store = store
        form = cl.ImageFormat(int(layout.channel_order), int(layout.channel_type))
        flags = _ACCESS.get(parameter.access, cl.mem_flags.READ_WRITE)
        if not queue.device.image_support or form not in cl.get_supported_image_formats(
            queue.context, flags, description.image_type
        ):
            raise LaunchError(
                f"argument '{parameter.name}': the device has no {parameter.access} {type_name} "
                f"of {layout.channel_order.name} and {layout.channel_type.name}"
            )
        self.native = cl.Image(queue.context, flags, form, desc=description)
        self._written = parameter.access != "read_only"
        if store:
            cl.enqueue_copy(queue, store, whole, src_offset=start, byte_count=nbytes).wait()
        else:
            # Through the host: NVIDIA's driver refuses to copy a buffer to a 1D image array.
            self._pixels = np.empty(math.prod(self._region) * layout.pixel_bytes, np.uint8)
            cl.enqueue_copy(queue, self._pixels, whole, src_offset=start)
            write_image(queue, self.native, (0, 0, 0), self._region, self._pixels).wait()

    def copy_back(self) -> None:
        if self._written and self._store:
            cl.enqueue_copy(
                self._queue,
                self._whole,
                self._store,
                dst_offset=self._start,
                byte_count=self._store.size,
            ).wait()
        elif self._written:
            read_image(self._queue, self.native, (0, 0, 0), self._region, self._pixels).wait()
            cl.enqueue_copy(self._queue, self._whole, self._pixels, dst_offset=self._start)
