"""Opens a target's OpenCL device, moves bytes and runs kernels. Only device processes load this."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

# PyOpenCL's own cache is a database that all workers would share, and needs a writable home.
# It reads this variable when it is imported.
os.environ.setdefault("PYOPENCL_NO_CACHE", "1")

import pyopencl as cl

from kernelgate.backends.groups import local_argument_bytes
from kernelgate.backends.images import ImageArgument, Sampler
from kernelgate.backends.opencl import sanitizer
from kernelgate.backends.opencl.choice import Candidate, choose
from kernelgate.backends.opencl.compile import Module, build
from kernelgate.backends.opencl.discover import blame_vendors, list_platforms, why_no_platform
from kernelgate.backends.opencl.images import StagedImage, make_sampler
from kernelgate.backends.opencl.workarounds import pocl_cache, pocl_cpu, pocl_linker
from kernelgate.backends.opencl.workarounds.quarantine import hide_crashing_drivers
from kernelgate.backends.protocol import (
    Argument,
    Connection,
    Discovery,
    Geometry,
    LocalMemory,
    RejectedDevice,
    Slice,
    StructArgument,
)
from kernelgate.config.facts import Facts, Version
from kernelgate.config.model import Target
from kernelgate.errors import ArgumentError, DeviceLost, LaunchError
from kernelgate.toolchain.source import Parameter, Source

_STATUS = cl.status_code
# What NVIDIA answers to everything once a kernel has faulted. -9999 is its own code.
_STICKY = {_STATUS.OUT_OF_RESOURCES, _STATUS.INVALID_COMMAND_QUEUE, _STATUS.INVALID_CONTEXT, -9999}
_WRONG_ARGUMENT = {
    _STATUS.INVALID_ARG_SIZE,
    _STATUS.INVALID_ARG_VALUE,
    _STATUS.INVALID_MEM_OBJECT,
    _STATUS.INVALID_SAMPLER,
}


def connect_isolated(target: Target) -> Connection:
    hidden = () if target.sanitize else hide_crashing_drivers()
    connection = connect(target, hidden)
    rejected = (*connection.discovery.rejected, *hidden)
    return replace(connection, discovery=replace(connection.discovery, rejected=rejected))


def connect(target: Target, hidden: Sequence[RejectedDevice] = ()) -> Connection:
    pocl_cache.provide_pocl_cache()
    sanitizer.provide_local_memory()
    log = sanitizer.activate(target.env) if target.sanitize else None
    vendors = os.environ.get("OCL_ICD_VENDORS", "")
    try:
        platforms = list_platforms()
    except cl.Error as error:
        remedy = "check OCL_ICD_VENDORS and the files in /etc/OpenCL/vendors"
        return Connection(Discovery(None, f"the OpenCL loader failed: {error}", remedy))
    if log and not (platforms := [each for each in platforms if each.name == sanitizer.PLATFORM]):
        reason = f"Oclgrind does not load from {vendors}"
        return Connection(Discovery(None, reason, sanitizer.INSTALL))
    has_library = target.options and target.options.library
    if has_library and not platforms:
        remedy = "reinstall that runtime, or correct `library`"
        return Connection(Discovery(None, why_no_platform(vendors), remedy))
    choice = choose(platforms, target)
    if choice.candidate:
        return _open(choice.candidate, choice.discovery, log)
    if vendors and not (log or has_library or hidden):  # The value is the user's, and not ours.
        return Connection(blame_vendors(choice.discovery, vendors, bool(platforms)))
    return Connection(choice.discovery)


def _open(chosen: Candidate, discovery: Discovery, log: sanitizer.Log | None) -> Connection:
    def unavailable(reason: str, remedy: str) -> Connection:
        return Connection(replace(discovery, device=None, reason=reason, remedy=remedy))

    place = chosen.platform.index, chosen.device.index
    if chosen.platform.is_pocl and (reason := pocl_cache.full_disk()):
        return unavailable(reason, "free some space, or set POCL_CACHE_DIR")
    on_pocl_cpu = chosen.platform.is_pocl and chosen.device.type == "cpu"
    if on_pocl_cpu and not (pocl_linker.provide_linker() or pocl_linker.links_by_itself(*place)):
        return unavailable(
            f"{chosen.driver} needs a linker with libgcc and libc, and none was found",
            "pip install 'kernelgate[cpu]', or install gcc and the C library's development files",
        )
    try:
        platform = cl.get_platforms()[chosen.platform.index]
        device = platform.get_devices()[chosen.device.index]
        if on_pocl_cpu and not pocl_cpu.ensure_known(device):
            return unavailable(
                f"{chosen.driver} cannot compile for this CPU, which is newer than its LLVM",
                "install PoCL 3.1 or later: apt install pocl-opencl-icd",
            )
        driver = OpenCLDriver(platform, device, chosen.device.facts)
    except cl.Error as error:
        return unavailable(
            f"{chosen} cannot be opened: {error}",
            "check the driver with clinfo, or `exclude` the device",
        )
    if log:
        assert discovery.device
        facts = replace(chosen.device.facts, tool=sanitizer.PLATFORM)
        discovery = replace(discovery, device=replace(discovery.device, facts=facts))
        return Connection(discovery, sanitizer.SanitizedDriver(driver, log))
    hints = (pocl_cache.damage_hint(),) if chosen.platform.is_pocl else ()
    return Connection(replace(discovery, crash_hints=hints), driver)


def launch_once(platform_index: int, device_index: int) -> None:
    """Runs an empty kernel. `pocl_linker` does this in a child process, to see if PoCL aborts."""
    platform = cl.get_platforms()[platform_index]
    device = platform.get_devices()[device_index]
    pocl_cpu.ensure_known(device)
    driver = OpenCLDriver(platform, device, Facts())
    driver.launch(driver.build(Source("kernel void empty() {}")), "empty", [], Geometry((1,)))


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
        self._copy = partial(cl.enqueue_copy, self._queue, is_blocking=False)
        #: Each event also keeps its host memory alive.
        self._copies: list[cl.Event] = []

    def build(self, source: Source) -> Module:
        arg_info = self._version >= Version(1, 2)
        return build(self.native.context, self.native.device, source, arg_info)

    def allocate(self, size: int, start: int) -> Buffer:
        if size > self._max_allocation:
            raise LaunchError(
                f"a buffer of {size:,} bytes is over the device's limit of {self._max_allocation:,}"
            )
        if start and self._version < Version(1, 1):
            raise LaunchError("guard zones need sub-buffers, which OpenCL 1.0 lacks")
        with _checked(f"allocating {size:,} bytes"):
            whole = cl.Buffer(self.native.context, cl.mem_flags.READ_WRITE, size)
            return Buffer(whole, whole.get_sub_region(start, size - start) if start else whole)

    def free(self, buffer: Buffer) -> None:
        with _checked("freeing a buffer"):
            if buffer.native is not buffer.whole:
                buffer.native.release()
            buffer.whole.release()

    def write(self, buffer: Buffer, offset: int, data: memoryview) -> None:
        if data.nbytes:
            with _checked("copying to the device"):
                self._copies.append(self._copy(buffer.whole, data, dst_offset=offset))

    def read(self, buffer: Buffer, offset: int, into: memoryview) -> None:
        if into.nbytes:
            with _checked("copying from the device"):
                self._copies.append(self._copy(into, buffer.whole, src_offset=offset))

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
        self, module: Module, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        handle = module.handles[kernel]
        self._check_limits(kernel, module.needs[kernel].local_memory, arguments, geometry)
        # They outlive the launch.
        natives = list(map(self._native_argument, arguments, module.kernels[kernel]))
        for index, argument in enumerate(natives):
            try:
                handle.set_arg(
                    index, argument.native if isinstance(argument, StagedImage) else argument
                )
            except cl.Error as error:
                what = f"argument {index + 1} ({module.kernels[kernel][index].name}) of {kernel}"
                if error.code in _WRONG_ARGUMENT:
                    raise ArgumentError(f"the driver refused {what}: {error}") from None
                raise launch_failure(f"setting {what}", error) from None
        sizes = geometry.global_size, geometry.local_size, geometry.global_offset
        with module.launching(kernel, geometry):
            try:
                event = cl.enqueue_nd_range_kernel(self._queue, handle, *sizes)
            except cl.Error as error:
                limits = self._group_limits(handle)
                raise launch_failure(f"launching {kernel}", error, limits) from None
            wait_for(event, kernel)
        for image in (each for each in natives if isinstance(each, StagedImage)):
            with _checked("copying from an image"):
                image.copy_back()

    def _native_argument(self, argument: Argument, parameter: Parameter) -> Any:
        if isinstance(argument, ImageArgument):
            with _checked(f"making the image '{parameter.name}'"):
                pixels = argument.pixels
                part = pixels if isinstance(pixels, Slice) else Slice(pixels, 0)
                whole, start = part.buffer.whole, part.buffer.native.offset + part.offset
                return StagedImage(self._queue, whole, start, argument.layout, parameter)
        if isinstance(argument, Sampler):
            with _checked(f"making the sampler '{parameter.name}'"):
                return make_sampler(self.native.context, argument)
        assert not isinstance(argument, StructArgument)  # OpenCL C has none.
        if isinstance(argument, LocalMemory):
            return cl.LocalMemory(argument.nbytes)
        if isinstance(argument, Slice):
            return self._sub_buffer(argument.buffer, argument.offset)
        return argument if argument is None or isinstance(argument, bytes) else argument.native

    def _sub_buffer(self, buffer: Buffer, offset: int) -> cl.Buffer:
        if offset % (alignment := self.native.device.mem_base_addr_align // 8):
            raise LaunchError(
                f"a slice starts at byte {offset:,}, and the device's limit is that sub-buffers "
                f"start at a multiple of {alignment}"
            )
        with _checked("making a sub-buffer"):
            start = buffer.native.offset + offset
            return buffer.whole.get_sub_region(start, buffer.whole.size - start)

    def _check_limits(
        self, kernel: str, declared: int, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        """Some drivers abort, where they should refuse."""
        if geometry.local_size and (items := math.prod(geometry.local_size)) > self._max_group_size:
            raise LaunchError(
                f"{kernel}: a work-group of {items} items is over the device's limit "
                f"of {self._max_group_size}"
            )
        local = declared + local_argument_bytes(arguments)
        if local > self._local_memory:
            raise LaunchError(
                f"{kernel}: {local} bytes of local memory are over the device's limit "
                f"of {self._local_memory}"
            )

    def _group_limits(self, handle: cl.Kernel) -> str:
        """Only explains a refusal: NVIDIA runs groups larger than it reports for the kernel."""
        device, info = self.native.device, cl.kernel_work_group_info
        try:
            required = handle.get_work_group_info(info.COMPILE_WORK_GROUP_SIZE, device)
            if any(required):
                return f"; the kernel requires work-groups of {tuple(required)}"
            limit = handle.get_work_group_info(info.WORK_GROUP_SIZE, device)
            sides = tuple(device.max_work_item_sizes)
        except cl.Error:
            return ""
        return f"; the limit for its work-groups is {limit} items, and {sides} by dimension"


def _limit(facts: Facts, name: str) -> float:
    value = facts.values.get(name)
    return value if isinstance(value, int) else math.inf


def wait_for(event: cl.Event, kernel: str) -> None:
    try:
        event.wait()
        _check(event, kernel)
    except cl.Error as error:
        with suppress(cl.Error):
            _check(event, kernel)  # Its status is more telling than the error of waiting.
        raise DeviceLost(f"{kernel} failed: {error}") from None


def _check(event: cl.Event, what: str) -> None:
    """PoCL can fail a command and say so nowhere but in its event."""
    status = cast(int, event.get_info(cl.event_info.COMMAND_EXECUTION_STATUS))
    if status != cl.command_execution_status.COMPLETE:
        names = (name for name, code in vars(_STATUS).items() if code == status)
        name = next(names, "of an error") if status < 0 else "not complete"
        raise DeviceLost(f"{what} failed: its event has the status {name} ({status})")


@contextmanager
def _checked(doing: str) -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise launch_failure(doing, error) from None


def launch_failure(doing: str, error: cl.Error, hint: str = "") -> LaunchError:
    kind = DeviceLost if error.code in _STICKY else LaunchError
    return kind(f"{doing}: {error}{hint}")
