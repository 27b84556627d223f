"""The device process: the only place where a driver is loaded."""

import ctypes
import mmap
import os
import pickle
import re
import sys
import threading
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, cast

from kernelgate.backends.images import ImageArgument
from kernelgate.backends.protocol import (
    Argument,
    Discovery,
    Driver,
    Geometry,
    Module,
    Reset,
    SanitizingDriver,
    Slice,
    StructArgument,
    address_of,
    enforce_requires,
    pointers_in,
)
from kernelgate.config.model import Target
from kernelgate.device.exact import ExactBuffer
from kernelgate.device.guards import GuardedBuffer, check_guards
from kernelgate.device.limits import narrow_facts, narrow_launch
from kernelgate.device.messages import MARKER, BufferRef, Built, ModuleRef
from kernelgate.device.variables import Variables
from kernelgate.errors import ArgumentError, KernelgateError, Mismatch
from kernelgate.toolchain.includes import may_have_variables
from kernelgate.toolchain.locks import waiting
from kernelgate.toolchain.mangling import template_argument, without_hashes
from kernelgate.toolchain.source import Source


class Server:
    """Each public method is a request."""

    _driver: Driver
    _limits: Mapping[str, int]

    def __init__(self, window: memoryview) -> None:
        self._window = window
        self._buffers: dict[int, GuardedBuffer | ExactBuffer] = {}
        self._sanitizing: SanitizingDriver | None = None
        self._modules: dict[str, Module] = {}
        self._variables: dict[str, Variables] = {}

    def connect(self, driver: str, target: Target, isolated: bool) -> Discovery:
        waiting.patience = target.timeout
        module = import_module(driver)
        connect = (
            getattr(module, "connect_isolated", module.connect) if isolated else module.connect
        )
        connection = enforce_requires(narrow_facts(connect(target), target.limits), target)
        self._limits = target.limits
        self._driver = cast(Driver, connection.driver)
        self._sanitizing = self._driver if isinstance(self._driver, SanitizingDriver) else None
        discovery: Discovery = connection.discovery
        return discovery

    def build(self, key: str, source: Source) -> Built:
        module = self._modules[key] = self._driver.build(source)
        kernels = {name: tuple(each) for name, each in module.kernels.items()}
        if (has_variables := getattr(module, "has_variables", None)) is not None:
            reset = Reset.RELOAD if has_variables else Reset.NOTHING
        else:
            reset = Reset.NEW_PROCESS if may_have_variables(source) else Reset.NOTHING
        self._variables[key] = Variables(self._driver, module)
        resources = {n: r for n, r in getattr(module, "resources", {}).items() if MARKER not in n}
        if counters := getattr(module, "counters", None):
            # The test's process can read the window even after a launch has ended this one.
            cast(Any, module).count_in(self._window)
        return Built(kernels, module.log, reset, resources, counters)

    def match_kernels(self, plain: str, key: str) -> tuple[dict[str, str], dict[int, str]]:
        """A build's names for the kernels of the plain one, and for those that its markers mean."""
        before, now = (getattr(self._modules[each], "kernel_symbols", {}) for each in (plain, key))
        names = {symbol: name for name, symbol in now.items()}
        stable = {without_hashes(symbol): name for symbol, name in names.items()}
        marked = {
            int(number[1]): names[meant]
            for symbol in names
            if (number := re.search(rf"{MARKER}(\d+)I", symbol))
            and (meant := template_argument(symbol, names))
        }
        return {name: stable[without_hashes(symbol)] for name, symbol in before.items()}, marked

    def code_hash(self, key: str) -> str | None:
        """The same for two builds with the same code. None if the backend cannot tell."""
        return getattr(self._modules[key], "code_hash", None)

    def variables(self, key: str) -> dict[str, int]:
        return self._variables[key].sizes

    def hand_over(self, key: str, heir: str) -> None:
        self._variables[key].hand_over(self._variables[heir])

    def get_symbol(self, key: str, name: str) -> bytes:
        return self._variables[key].read(name)

    def set_symbol(self, key: str, name: str, offset: int, value: bytes | StructArgument) -> None:
        variables = self._variables[key]
        if isinstance(value, StructArgument):
            variables.pointers |= {(name, offset + at): each for at, _, each in value.pointers}
            value = value.filled(lambda each: address_of(cast(Slice, self._resolve(each))))
        variables.write(name, offset, value)

    def allocate(
        self,
        handle: int,
        nbytes: int,
        itemsize: int,
        guard: bytes,
        poison: bool,
        contents: bytes | int,
    ) -> None:
        """`contents` is a pattern to repeat, or how many first bytes wait in the window."""
        # No allocation is smaller than a byte, so only guards protect an empty array of bytes.
        buffer = self._buffers[handle] = (
            ExactBuffer(self._sanitizing, nbytes)
            if self._sanitizing and (nbytes or itemsize > 1)
            else GuardedBuffer(self._driver, nbytes, itemsize, guard)
        )
        if isinstance(contents, bytes):
            (buffer.poison if poison else buffer.fill)(contents)
        else:
            buffer.initialise(self._window[:contents])
        self._driver.finish()

    def write(self, handle: int, offset: int, nbytes: int) -> None:
        self._buffers[handle].write(offset, self._window[:nbytes])
        self._driver.finish()

    def read(self, handle: int, offset: int, nbytes: int) -> None:
        self._buffers[handle].read(offset, self._window[:nbytes])
        self._driver.finish()

    def release(self, handles: Sequence[int], keys: Sequence[str]) -> None:
        for handle in handles:
            if guarded := self._buffers.pop(handle, None):
                self._driver.free(guarded.buffer)
        for key in keys:
            self._modules.pop(key, None)
            self._variables.pop(key, None)

    def launch(self, key: str, kernel: str, arguments: Sequence[Any], geometry: Geometry) -> None:
        resolved = list(map(self._resolve, arguments))
        module = self._modules[key]
        geometry = narrow_launch(module, kernel, arguments, geometry, self._limits)
        variables = self._variables[key]
        variables.before_change()
        self._driver.launch(module, kernel, resolved, geometry)
        stored = (each for each in variables.pointers.values() if each.handle in self._buffers)
        self._check_guards(f"kernel '{kernel}'", [*stored, *arguments])

    def _resolve(self, argument: BufferRef | Argument) -> Argument:
        """The argument with the driver's buffers in place of their handles."""
        match argument:
            case BufferRef(handle, _, offset):
                buffer = self._buffers[handle].buffer
                return Slice(buffer, offset) if offset else buffer
            case ImageArgument(pixels):
                return replace(argument, pixels=self._resolve(pixels))
            case StructArgument(_, pointers):
                resolved = tuple((at, field, self._resolve(each)) for at, field, each in pointers)
                return replace(argument, pointers=resolved)
            case _:
                return argument

    def check_launch(
        self, key: str, kernel: str, arguments: Sequence[Any], geometry: Geometry
    ) -> None:
        """What a compile-only target does in place of a launch."""
        module = self._modules[key]
        geometry = narrow_launch(module, kernel, arguments, geometry, self._limits)
        if check := getattr(self._driver, "check_launch", None):
            check(module, kernel, arguments, geometry)

    def call(self, search_path: Sequence[str], pickled: bytes) -> bytes:
        import cloudpickle

        sys.path += [folder for folder in search_path if folder not in sys.path]
        function, arguments = pickle.loads(pickled)
        try:
            result = function(self._driver.native, *map(self._native, arguments))
        finally:  # An error that it raised may be a sticky one, which this finds.
            self._check_guards("the called function", arguments)
        try:
            return bytes(cloudpickle.dumps(result))
        except Exception as error:
            raise ArgumentError(f"device.call cannot return {result!r}: {error}") from None

    def _native(self, argument: object) -> object:
        if isinstance(argument, BufferRef):
            return self._buffers[argument.handle].buffer.native
        if isinstance(argument, ModuleRef):
            self._variables[argument.key].before_change()
            return self._modules[argument.key].native
        return argument

    def _check_guards(self, culprit: str, arguments: Sequence[object]) -> None:
        pointers = (pointer for each in arguments for _, pointer in pointers_in(each))
        named = ((a.label, self._buffers[a.handle]) for a in pointers if isinstance(a, BufferRef))
        guarded = ((label, each) for label, each in named if isinstance(each, GuardedBuffer))
        check_guards(self._driver, culprit, guarded)


def _portable(error: BaseException) -> BaseException:
    """An exception that the test's process can unpickle without importing a driver."""
    kind = type(error)
    if isinstance(error, KernelgateError | Mismatch) and kind.__module__ == Mismatch.__module__:
        return error
    plain = all(isinstance(each, str | bytes | int | float) for each in error.args)
    if isinstance(error, AssertionError):
        portable: Exception = AssertionError(str(error))
    elif isinstance(error, Exception) and kind.__module__ == "builtins" and plain:
        portable = error
    else:
        portable = RuntimeError(f"{kind.__module__}.{kind.__qualname__}: {error}")
    portable.add_note(
        "In the device process:\n" + "".join(traceback.format_tb(error.__traceback__))
    )
    return portable


def serve(socket: int, window: int, lifeline: int) -> None:
    for descriptor in (socket, window, lifeline):
        os.set_inheritable(descriptor, False)
    connection = Connection(socket)
    server = Server(memoryview(mmap.mmap(window, 0)))
    flush_c_streams = ctypes.CDLL(None).fflush
    sending = threading.Lock()

    def send(message: object) -> None:
        with sending:
            connection.send_bytes(pickle.dumps(message))

    waiting.report = send
    while True:
        try:
            method, arguments = pickle.loads(connection.recv_bytes())
        except EOFError:
            return
        try:
            reply = (True, getattr(server, method)(*arguments))
        except BaseException as error:
            reply = (False, _portable(error))
        # What was printed must be there before the answer, to be laid to the right request.
        sys.stdout.flush()
        flush_c_streams(None)
        send(reply)


if __name__ == "__main__":
    serve(*map(int, sys.argv[1:]))
