"""What the OpenCL-only tests share. PyOpenCL is imported only by what runs in `device.call`."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np
import numpy.typing as npt

from kernelgate import Device, LaunchError, Program

Words = npt.NDArray[np.uint32]
P = ParamSpec("P")
T = TypeVar("T")

#: Odd, so that a step loses no bit of its input.
FACTOR = 1664525


def blames_driver(function: Callable[P, T]) -> Callable[P, T]:
    """Raise PyOpenCL's errors as `LaunchError`, so that the case is a `fail` and not an `error`."""

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        import pyopencl as cl

        try:
            return function(*args, **kwargs)
        except cl.Error as error:
            raise LaunchError(str(error)) from None

    return checked


def build_advance(device: Device, factor: int = FACTOR) -> Program:
    return device.build(Path(__file__).with_name("opencl_advance.cl"), {"FACTOR": f"{factor}u"})


def advanced(x: Words, *addends: int, factor: int = FACTOR) -> Words:
    """What `advance` makes of `x`, in one round for each addend."""
    for addend in addends:
        x = x * np.uint32(factor) + np.uint32(addend)
    return x


def advance(
    queue: Any, program: Any, buffer: Any, addend: int, rounds: int = 1, after: Sequence[Any] = ()
) -> Any:
    arguments = buffer, np.uint32(addend), np.int32(rounds)
    return enqueue(queue, program, "advance", buffer.size // 4, *arguments, after=after)


@blames_driver
def enqueue(
    queue: Any, program: Any, name: str, n: int, *arguments: object, after: Sequence[Any] = ()
) -> Any:
    """Start a kernel whose last parameter is `n` on whole groups, and give its event."""
    import pyopencl as cl

    kernel: Any = cl.Kernel(program, name)
    for index, argument in enumerate([*arguments, np.int32(n)]):
        kernel.set_arg(index, argument)
    group = min(64, queue.device.max_work_group_size)
    size = -(-n // group) * group
    return cl.enqueue_nd_range_kernel(queue, kernel, (size,), (group,), wait_for=list(after))


@blames_driver
def upload(context: Any, values: npt.NDArray[Any]) -> Any:
    import pyopencl as cl

    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)


@blames_driver
def download(queue: Any, buffer: Any) -> Words:
    import pyopencl as cl

    words = np.zeros(buffer.size // 4, np.uint32)
    cl.enqueue_copy(queue, words, buffer)
    return words
