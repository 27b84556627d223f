"""Moves bytes and runs kernels on one OpenCL device."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

import pyopencl as cl
from pyopencl import _cl

from kernelgate.backends.opencl import program
from kernelgate.backends.protocol import Argument, Geometry, LocalMemory
from kernelgate.config.facts import Facts, Version
from kernelgate.errors import ArgumentError, DeviceLost, LaunchError
from kernelgate.toolchain.source import Source

_STATUS = cl.status_code
# What NVIDIA answers to everything once a kernel has faulted. -9999 is its own code.
_STICKY = {_STATUS.OUT_OF_RESOURCES, _STATUS.INVALID_COMMAND_QUEUE, _STATUS.INVALID_CONTEXT, -9999}
_WRONG_ARGUMENT = {
    _STATUS.INVALID_ARG_SIZE,
    _STATUS.INVALID_ARG_VALUE,
    _STATUS.INVALID_MEM_OBJECT,
    _STATUS.INVALID_SAMPLER,
}


@dataclass(frozen=True)
class Native:
    """What `device.call` passes first."""

    platform: cl.Platform
    device: cl.Device
    context: cl.Context
    queue: cl.CommandQueue


@dataclass(frozen=True)
class Buffer:
    whole: cl.Buffer
    #: The part that kernels see.
    native: cl.Buffer


class OpenCLDriver:
    def __init__(self, platform: cl.Platform, device: cl.Device, facts: Facts) -> None:
        # PyOpenCL's stubs are wrong about this argument.
        properties: Any = [(cl.context_properties.PLATFORM, platform)]
        context = cl.Context([device], properties)
        self._queue = cl.CommandQueue(context, device)
        self.native = Native(platform, device, context, self._queue)
        version = facts.values.get("opencl")
        self._version = version if isinstance(version, Version) else Version(1, 1)
        self._max_group_size = _limit(facts, "max_group_size")
        self._local_memory = _limit(facts, "local_memory")
        self._max_allocation = _limit(facts, "max_allocation")
        #: Each event also keeps its host memory alive.
        self._copies: list[cl.Event] = []

    def build(self, source: Source) -> program.Module:
        arg_info = self._version >= Version(1, 2)
        return program.build(self.native.context, self.native.device, source, arg_info)

    def allocate(self, size: int, start: int) -> Buffer:
        if size > self._max_allocation:
            raise LaunchError(
                f"a buffer of {size:,} bytes is over the device's limit of {self._max_allocation:,}"
            )
        if start and self._version < Version(1, 1):
            raise LaunchError("guard zones need sub-buffers, which OpenCL 1.0 lacks")
        try:
            whole = cl.Buffer(self.native.context, cl.mem_flags.READ_WRITE, size)
            return Buffer(whole, whole.get_sub_region(start, size - start) if start else whole)
        except cl.Error as error:
            raise launch_failure(f"allocating {size:,} bytes", error) from None

    def free(self, buffer: Buffer) -> None:
        try:
            if buffer.native is not buffer.whole:
                buffer.native.release()
            buffer.whole.release()
        except cl.Error as error:
            raise launch_failure("freeing a buffer", error) from None

    # cl.enqueue_copy only picks one of these two functions, and takes longer than they do.
    def write(self, buffer: Buffer, offset: int, data: memoryview) -> None:
        if data.nbytes:
            try:
                copy = _cl._enqueue_write_buffer(
                    self._queue, buffer.whole, data, offset, None, False
                )
            except cl.Error as error:
                raise launch_failure("copying to the device", error) from None
            self._copies.append(copy)

    def read(self, buffer: Buffer, offset: int, into: memoryview) -> None:
        if into.nbytes:
            try:
                copy = _cl._enqueue_read_buffer(
                    self._queue, buffer.whole, into, offset, None, False
                )
            except cl.Error as error:
                raise launch_failure("copying from the device", error) from None
            self._copies.append(copy)

    def finish(self) -> None:
        copies, self._copies = self._copies, []
        try:
            self._queue.finish()
            for copy in copies:
                with suppress(cl.Error):  # Rusticl's clFinish can return before the events end.
                    copy.wait()
                _check(copy, "a copy")
        except cl.Error as error:
            raise DeviceLost(f"a copy failed: {error}") from None
        finally:
            # A traceback must not keep the events, and so the host memory, in use.
            copies.clear()

    def launch(
        self, module: program.Module, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        handle = module.handles[kernel]
        self._check_limits(kernel, handle, arguments, geometry)
        for index, argument in enumerate(arguments):
            try:
                handle.native.set_arg(index, _native_argument(argument))
            except cl.Error as error:
                what = f"argument {index + 1} ({module.kernels[kernel][index].name}) of {kernel}"
                if error.code in _WRONG_ARGUMENT:
                    raise ArgumentError(f"the driver refused {what}: {error}") from None
                raise launch_failure(f"setting {what}", error) from None
        try:
            event = cl.enqueue_nd_range_kernel(
                self._queue, handle.native, geometry.global_size, geometry.local_size
            )
        except cl.Error as error:
            raise launch_failure(f"launching {kernel}", error, self._group_limits(handle)) from None
        wait_for(event, kernel)

    def _check_limits(
        self, kernel: str, handle: program.Kernel, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        """Some drivers abort, where they should refuse."""
        if geometry.local_size and (items := math.prod(geometry.local_size)) > self._max_group_size:
            raise LaunchError(
                f"{kernel}: a work-group of {items} items is over the device's limit "
                f"of {self._max_group_size}"
            )
        local = handle.local_memory + sum(a.nbytes for a in arguments if isinstance(a, LocalMemory))
        if local > self._local_memory:
            raise LaunchError(
                f"{kernel}: {local} bytes of local memory are over the device's limit "
                f"of {self._local_memory}"
            )

    def _group_limits(self, handle: program.Kernel) -> str:
        """Only explains a refusal: NVIDIA runs groups larger than it reports for the kernel."""
        device, info = self.native.device, cl.kernel_work_group_info
        try:
            required = handle.native.get_work_group_info(info.COMPILE_WORK_GROUP_SIZE, device)
            if any(required):
                return f"; the kernel requires work-groups of {tuple(required)}"
            limit = handle.native.get_work_group_info(info.WORK_GROUP_SIZE, device)
            sides = tuple(device.max_work_item_sizes)
        except cl.Error:
            return ""
        return f"; the limit for its work-groups is {limit} items, and {sides} by dimension"


def _native_argument(argument: Argument) -> Any:
    if isinstance(argument, LocalMemory):
        return cl.LocalMemory(argument.nbytes)
    return argument if isinstance(argument, bytes) else argument.native


def _limit(facts: Facts, name: str) -> float:
    value = facts.values.get(name)
    return value if isinstance(value, int) else math.inf


def wait_for(event: cl.Event, kernel: str) -> None:
    try:
        event.wait()
    except cl.Error as error:
        with suppress(cl.Error):
            _check(event, kernel)  # Its status is more telling than the error of waiting.
        raise DeviceLost(f"{kernel} failed: {error}") from None
    try:
        _check(event, kernel)
    except cl.Error as error:
        raise DeviceLost(f"{kernel} failed: {error}") from None


def _check(event: cl.Event, what: str) -> None:
    """PoCL can fail a command and say so nowhere but in its event."""
    status = cast(int, event.get_info(cl.event_info.COMMAND_EXECUTION_STATUS))
    if status != cl.command_execution_status.COMPLETE:
        names = (name for name, code in vars(_STATUS).items() if code == status)
        name = next(names, "of an error") if status < 0 else "not complete"
        raise DeviceLost(f"{what} failed: its event has the status {name} ({status})")


def launch_failure(doing: str, error: cl.Error, hint: str = "") -> LaunchError:
    kind = DeviceLost if error.code in _STICKY else LaunchError
    return kind(f"{doing}: {error}{hint}")
