"""The part of a piglit test that runs in the device process.

`device.build` would change a file's text and options, which are what many of piglit's files test,
and a `Kernel` takes no images, samplers, null pointers or offsets.
"""

import contextlib
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import numpy.typing as npt
import pyopencl as cl

from kernelgate.backends.opencl.compile import build_failure, build_log
from kernelgate.backends.opencl.driver import Native, launch_failure, wait_for
from kernelgate.backends.opencl.pyopencl_private import RawProgram, build_program
from kernelgate.errors import ArgumentError, BuildError, LaunchError
from kernelgate.piglit.model import (
    BuildRequest,
    DeviceInfo,
    Image,
    KernelRange,
    Sampler,
    original_bytes,
)


def describe(native: Native) -> DeviceInfo:
    platform, device = native.platform, native.device
    version = min(_version(platform.version), _version(device.version))
    if version > 10:
        version = min(version, _version(device.opencl_c_version))
    return DeviceInfo(
        platform.name,
        device.name,
        frozenset(platform.extensions.split()),
        frozenset(device.extensions.split()),
        version,
        bool(device.image_support),
        device.max_work_group_size,
        tuple(device.max_work_item_sizes),
    )


def _version(text: str) -> int:
    if not (match := re.search(r"(\d+)\.(\d)", text)):
        raise LaunchError(f"the driver's version {text!r} has no number")
    return int(match[1] + match[2])


def build(native: Native, request: BuildRequest, kernel: str) -> None:
    """Raises BuildError if the compiler refuses it."""
    _kernels(native, request)
    if kernel:
        _kernel(native, request, kernel)


def _kernels(native: Native, request: BuildRequest) -> Mapping[str, cl.Kernel]:
    if isinstance(built := _build_once(native, request), str):
        raise BuildError(built)
    return built


def _kernel(native: Native, request: BuildRequest, name: str) -> cl.Kernel:
    if name not in (kernels := _kernels(native, request)):
        raise LaunchError(f"the program has no kernel {name}, only: {', '.join(kernels)}")
    return kernels[name]


@lru_cache(maxsize=1)  # The tests of a file come one after another.
def _build_once(native: Native, request: BuildRequest) -> Mapping[str, cl.Kernel] | str:
    """The kernels, or why the compiler refused."""
    try:
        if isinstance(request.program, str):
            program = RawProgram(native.context, original_bytes(request.program))
        else:
            program = RawProgram(native.context, [native.device], [request.program])
    except cl.Error as error:
        raise LaunchError(f"the driver refused to load the program: {error}") from None
    try:
        with contextlib.chdir(request.folder):
            build_program(program, native.device, request.options)
    except cl.Error as error:
        log = build_log(program, native.device).replace("\0", "").strip()
        failure = build_failure(error, log, "the program", request.options)
        if isinstance(failure, BuildError):
            return str(failure)
        raise failure from None
    try:
        return {kernel.function_name: kernel for kernel in program.all_kernels()}
    except cl.Error as error:
        raise launch_failure("listing the program's kernels", error) from None


def launch(
    native: Native,
    request: BuildRequest,
    call: KernelRange,
    read_back: Sequence[int],
    *arguments: Any,
) -> dict[int, npt.NDArray[Any]]:
    """Returns the images at the indices `read_back`."""
    kernel = _kernel(native, request, call.kernel)
    if kernel.num_args != len(arguments):
        raise ArgumentError(
            f"{call.kernel} takes {kernel.num_args} arguments, and the test gives {len(arguments)}"
        )
    held = []
    for index, argument in enumerate(arguments):
        try:
            held.append(_native_argument(native, argument, index in read_back))
            kernel.set_arg(index, held[index])
        except cl.Error as error:
            raise launch_failure(f"setting argument {index} of {call.kernel}", error) from None
    try:
        event = cl.enqueue_nd_range_kernel(
            native.queue, kernel, call.global_size, call.local_size, call.offset
        )
        wait_for(event, call.kernel)
        return {index: _read(native, held[index], arguments[index][0]) for index in read_back}
    except cl.Error as error:
        raise launch_failure(f"launching {call.kernel}", error) from None


def _native_argument(native: Native, argument: Any, is_output: bool) -> Any:
    match argument:
        case int(size):  # A size with no value: local memory, or a null pointer.
            return cl.LocalMemory(size)
        case Sampler(normalized, addressing, filtering):
            modes = getattr(cl.addressing_mode, addressing), getattr(cl.filter_mode, filtering)
            return cl.Sampler(native.context, normalized, *modes)
        case (Image() as image, pixels):
            return _image(native, image, pixels, is_output)
    return argument


def _image(native: Native, image: Image, pixels: npt.NDArray[Any], is_output: bool) -> cl.Image:
    order = getattr(cl.channel_order, image.channel_order)
    form = cl.ImageFormat(order, getattr(cl.channel_type, image.channel_type))
    access = cl.mem_flags.WRITE_ONLY if is_output else cl.mem_flags.READ_ONLY
    description: Any = cl.ImageDescriptor()
    description.image_type = cl.mem_object_type.IMAGE2D
    description.shape, description.pitches = image.size, (0, 0)
    made = cl.Image(native.context, access, form, desc=description)
    if (needed := made.element_size * image.data.length) != pixels.nbytes:
        raise ArgumentError(f"the image takes {needed} bytes, and the test gives {pixels.nbytes}")
    cl.enqueue_copy(native.queue, made, pixels, origin=(0, 0), region=image.size)
    return made


def _read(native: Native, made: cl.Image, image: Image) -> npt.NDArray[Any]:
    pixels = np.empty(image.data.shape, image.data.dtype)
    cl.enqueue_copy(native.queue, pixels, made, origin=(0, 0), region=image.size)
    return pixels
