"""What a test holds: a Device, and the Programs and Arrays made on it."""

import itertools
import math
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from kernelgate.backends.protocol import DeviceInfo, LocalMemory
from kernelgate.config.conditions import judge_all
from kernelgate.config.facts import FactValue
from kernelgate.config.model import Target
from kernelgate.config.spelling import gate_key, suggest
from kernelgate.device import arguments, trace
from kernelgate.device.accuracy import Accuracy
from kernelgate.device.arguments import Extent
from kernelgate.device.host import DeviceHost
from kernelgate.device.messages import BufferRef, ModuleRef
from kernelgate.device.poison import guard_pattern, poison_pattern
from kernelgate.device.process import WINDOW_BYTES, DeviceProcess
from kernelgate.device.sources import make_source, split_options
from kernelgate.dialect.includes import fingerprint
from kernelgate.dialect.source import Parameter, ParameterKind, Source
from kernelgate.errors import (
    ArgumentError,
    DeviceCrash,
    DeviceLost,
    DeviceTimeout,
    KernelgateError,
    ToolchainError,
)

T = TypeVar("T")

#: An array this small is sent with its request, and the test goes on while the device makes it.
_INLINE_BYTES = 8 << 10

_handles = itertools.count()


class Evidence:
    """What a case really did with its device, whatever the test made of it."""

    def __init__(self) -> None:
        self.used = False
        #: The first fault that cost a device process. Catching it does not undo it.
        self.fault: KernelgateError | None = None
        self.sources: dict[str, Source] = {}
        self.accuracy: list[Accuracy] = []
        #: Told how far a long case has come, from 0 to 1.
        self.on_progress: Callable[[float], None] = lambda share: None


class Device:
    """One target's device, for the length of one case."""

    def __init__(self, host: DeviceHost, evidence: Evidence | None = None) -> None:
        if host.discovery.device is None:
            raise ToolchainError(f"{host.target.name} is unavailable: {host.discovery.reason}")
        self._host = host
        self._info: DeviceInfo = host.discovery.device
        self._evidence = evidence or Evidence()
        self._serials = itertools.count()
        self._live: dict[int, DeviceProcess] = {}
        self._dropped: list[int] = []
        self._closed = False
        self._trace = trace.begin(self._info)

    def __repr__(self) -> str:
        return f"<Device {self.target}: {self.name}>"

    @property
    def target(self) -> str:
        return self._host.target.name

    @property
    def backend(self) -> str:
        return self._host.target.backend

    @property
    def name(self) -> str:
        return self._info.name

    @property
    def facts(self) -> Mapping[str, FactValue]:
        return self._info.facts.values

    @property
    def features(self) -> frozenset[str]:
        """Extension and feature names."""
        return self._info.facts.features

    def is_open(self, gate: str) -> bool:
        """Whether a gate is open. To skip on one, use the `gate` marker: it is reported."""
        gates = self._host.target.gates
        if gate_key(gate) not in gates:
            raise ArgumentError(f"unknown gate {gate!r}{suggest(gate, list(gates))}")
        judgement = judge_all(gates[gate_key(gate)], self._info.facts)
        if judgement.holds is None:
            raise ToolchainError(f"the gate {gate} cannot be judged: {judgement.reason}")
        return judgement.holds

    def build(
        self,
        source: str | os.PathLike[str],
        defines: Mapping[str, object] | None = None,
        *,
        language: str | None = None,
        options: str | Iterable[str] = (),
        include_dirs: Iterable[str | os.PathLike[str]] = (),
    ) -> "Program":
        """Build a `.cl` or `.cu` file, or source text in `language` ("opencl" or "cuda")."""
        all_options = [*self._host.target.build_options, *split_options(options)]
        return Program(
            self, make_source(source, language, defines or {}, all_options, include_dirs)
        )

    def array(self, values: npt.ArrayLike, dtype: npt.DTypeLike | None = None) -> "Array":
        """A copy of `values` on the device, in C order."""
        host = _contiguous(values, dtype)
        return self._allocate(host.shape, host.dtype, _bytes_of(host))

    def empty(self, shape: Extent, dtype: npt.DTypeLike) -> "Array":
        """An output. It holds poison, so that an element which no kernel writes fails."""
        kind = _device_dtype(dtype)
        return self._allocate(arguments.extent("a shape", shape), kind, poison_pattern(kind))

    def zeros(self, shape: Extent, dtype: npt.DTypeLike) -> "Array":
        return self._allocate(arguments.extent("a shape", shape), _device_dtype(dtype), b"\0")

    def call(self, function: Callable[..., T], *args: object) -> T:
        """Run `function(native, *args)` in the device process, and return its result.

        `native` holds the runtime's handles. An Array or Program in `args` arrives as its own.
        """
        from kernelgate.device.functions import pickle_call

        name = getattr(function, "__name__", "a function")
        sent = [self._reference(each, f"argument {i + 1} of {name}") for i, each in enumerate(args)]
        if self._trace:
            self._trace.steps.append(trace.Call(name))
        answer = self._ask(f"calling {name}", "call", sys.path, pickle_call(function, sent))
        result: T = pickle.loads(answer)
        return result

    def record_accuracy(self, accuracy: Accuracy) -> None:
        """Keep a measured error for the reports. Call it before asserting: it judges nothing."""
        if not isinstance(accuracy, Accuracy):
            raise ArgumentError(f"record_accuracy takes an Accuracy, not {accuracy!r:.60}")
        self._evidence.accuracy.append(accuracy)

    def progress(self, done: float, total: float) -> None:
        """Say how far a long case has come, in any unit. It is cheap enough to call often."""
        counts: tuple[object, ...] = (done, total)
        if not all(isinstance(each, Real) and 0 <= float(each) < math.inf for each in counts):
            raise ArgumentError(f"progress takes two counts, not {done!r:.30} and {total!r:.30}")
        self._evidence.on_progress(float(done / total) if done < total else 1.0)

    def close(self) -> None:
        """Free all arrays. The `device` fixture does this when its case ends."""
        self._dropped += self._live
        try:
            self._release_dropped()
        finally:
            self._closed = True

    def _reference(self, value: object, label: str) -> object:
        if isinstance(value, Array):
            return value._reference(self, label)
        if isinstance(value, Program):
            self._build(value._key, value._source)
            return ModuleRef(value._key)
        return value

    def _allocate(
        self, shape: tuple[int, ...], dtype: np.dtype[Any], contents: bytes | memoryview
    ) -> "Array":
        """`contents` is a pattern to repeat, or a view of all the bytes."""
        self._release_dropped()
        process = self._process()
        handle, nbytes = next(_handles), math.prod(shape) * dtype.itemsize
        serial = next(self._serials)
        guard = guard_pattern(dtype, serial)
        if self._trace:
            kept = (
                contents
                if isinstance(contents, bytes)
                else np.frombuffer(bytes(contents), dtype).reshape(shape)
            )
            self._trace.steps.append(trace.Allocate(handle, shape, dtype, kept, serial))
        self._live[handle] = process
        request = (
            f"allocating {nbytes:,} bytes",
            "allocate",
            handle,
            nbytes,
            dtype.itemsize,
            guard,
        )
        if nbytes <= _INLINE_BYTES:
            with self._using():
                process.tell(*request, bytes(contents) or b"\0")
        elif isinstance(contents, bytes):
            self._ask(*request, contents)
        else:
            self._ask(*request, self._stage(contents, 0))
            self._write(handle, contents, WINDOW_BYTES)
        return Array(_Allocation(self, handle), shape, dtype)

    def _stage(self, data: memoryview, offset: int) -> int:
        piece = data[offset : offset + WINDOW_BYTES]
        self._process().window[: len(piece)] = piece
        return len(piece)

    def _write(self, handle: int, data: memoryview, start: int = 0) -> None:
        for offset in range(start, len(data), WINDOW_BYTES):
            self._ask("copying to the device", "write", handle, offset, self._stage(data, offset))

    def _read(self, handle: int, into: memoryview) -> None:
        for offset in range(0, len(into), WINDOW_BYTES):
            piece = into[offset : offset + WINDOW_BYTES]
            self._ask("copying from the device", "read", handle, offset, len(piece))
            with memoryview(self._process().window) as window:
                piece[:] = window[: len(piece)]

    def _release_dropped(self) -> None:
        if not self._dropped:
            return
        dropped, self._dropped = set(self._dropped), []
        handles = [each for each in dropped if each in self._live and self._live.pop(each).alive]
        if handles:
            self._ask("freeing buffers", "release", handles, [])

    def _build(self, key: str, source: Source) -> Any:
        self._evidence.sources[key] = source
        with self._using():
            return self._host.build(key, source)

    def _ask(self, stage: str, method: str, *args: object) -> Any:
        with self._using() as process:
            try:
                return process.ask(stage, method, *args)
            finally:
                if process.output:
                    print(process.output, end="")  # pytest keeps it with the case.

    def _process(self) -> DeviceProcess:
        if self._closed:
            raise ArgumentError("this device, and all that was made on it, ended with its case")
        return self._host.process

    @contextmanager
    def _using(self) -> Iterator[DeviceProcess]:
        process = self._process()
        self._evidence.used = True
        try:
            yield process
        except KernelgateError as error:
            if isinstance(error, DeviceCrash | DeviceTimeout | DeviceLost):
                self._evidence.fault = self._evidence.fault or error
            if self._trace:
                self._trace.blame_last(error)
            raise


class _Allocation:
    """Device memory, shared by an array and its views, and freed when the last of them goes."""

    def __init__(self, device: Device, handle: int) -> None:
        self.device = device
        self._handle = handle

    @property
    def handle(self) -> int:
        if self.device._live.get(self._handle) is not self.device._process():
            raise ArgumentError("this array was lost with the device process that held it")
        return self._handle

    def __del__(self) -> None:
        # Only noted: the collector may run in the middle of another request.
        self.device._dropped.append(self._handle)


class Array:
    """An array on the device, in C order."""

    def __init__(self, memory: _Allocation, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._memory = memory
        self.shape = shape
        self.dtype = dtype

    def __repr__(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.shape))}]"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def get(self) -> npt.NDArray[Any]:
        """A copy on the host."""
        values = np.empty(self.shape, self.dtype)
        device, handle = self._memory.device, self._memory.handle
        if device._trace:
            device._trace.steps.append(step := trace.Read(handle, values))
        device._read(handle, _bytes_of(values))
        if device._trace:
            step.values = _snapshot(values)
        return values

    def set(self, values: npt.ArrayLike) -> None:
        """Overwrite it with values of the same shape and type."""
        host = _contiguous(values)
        if (host.shape, host.dtype) != (self.shape, self.dtype):
            raise ArgumentError(f"cannot set {self!r} from {host.dtype}{list(host.shape)}")
        device, handle = self._memory.device, self._memory.handle
        if device._trace:
            device._trace.steps.append(trace.Write(handle, _snapshot(host)))
        device._write(handle, _bytes_of(host))

    def view(self, dtype: npt.DTypeLike) -> "Array":
        """The same memory as another type; flat, if that type has another size."""
        kind = _device_dtype(dtype)
        if self.nbytes % kind.itemsize:
            raise ArgumentError(f"cannot view {self!r} as {kind}: the sizes do not divide")
        same_size = kind.itemsize == self.dtype.itemsize
        return Array(
            self._memory, self.shape if same_size else (self.nbytes // kind.itemsize,), kind
        )

    def _reference(self, device: Device, label: str) -> BufferRef:
        if self._memory.device is not device:
            raise ArgumentError(f"{label} was made on another device, or in another case")
        return BufferRef(self._memory.handle, f"{label} ({self!r})")


class Program:
    """A built program. Its kernels are its attributes, and `program["name"]` is one too."""

    def __init__(self, device: Device, source: Source) -> None:
        self._device = device
        self._source = source
        self._key = fingerprint(source)
        if device._trace:
            device._trace.steps.append(trace.Build(self._key, source))
        self._built = device._build(self._key, source)

    def __repr__(self) -> str:
        return f"<Program {self._source.name}>"

    @property
    def kernel_names(self) -> tuple[str, ...]:
        return tuple(self._built.kernels)

    @property
    def build_log(self) -> str:
        return str(self._built.log)

    def __getitem__(self, name: str) -> "Kernel":
        if name not in self._built.kernels:
            hint = suggest(name, self.kernel_names) if self.kernel_names else ", nor any other"
            raise ArgumentError(f"{self._source.name} has no kernel {name!r}{hint}")
        return Kernel(self, name)

    def __getattr__(self, name: str) -> "Kernel":
        if name.startswith("_") and ("_built" not in vars(self) or name not in self.kernel_names):
            raise AttributeError(name)
        return self[name]


class Kernel:
    def __init__(self, program: Program, name: str) -> None:
        self._program = program
        self.name = name

    def __call__(
        self,
        *args: object,
        global_size: Extent | None = None,
        local_size: Extent | None = None,
        shared_bytes: int = 0,
    ) -> None:
        """Run the kernel to its end. Sizes count work-items; a `global_size` of 0 runs none."""
        program, device = self._program, self._program._device
        parameters = program._built.kernels[self.name]
        if len(args) != len(parameters):
            names = ", ".join(each.name or "?" for each in parameters)
            raise ArgumentError(
                f"kernel '{self.name}' takes {len(parameters)} arguments ({names}), not {len(args)}"
            )
        if global_size is None:
            raise ArgumentError(f"kernel '{self.name}' needs global_size=")
        sent = [self._marshal(i, parameters[i], value) for i, value in enumerate(args)]
        geometry = arguments.geometry(self.name, global_size, local_size, shared_bytes)
        if all(geometry.global_size):
            if device._trace:
                device._trace.steps.append(
                    trace.Launch(program._key, self.name, tuple(parameters), tuple(sent), geometry)
                )
            device._build(program._key, program._source)  # Anew, if the process was replaced.
            stage = f"running kernel '{self.name}'"
            device._ask(stage, "launch", program._key, self.name, sent, geometry)

    def _marshal(self, index: int, parameter: Parameter, value: object) -> object:
        name = f"'{parameter.name}'" if parameter.name else f"number {index + 1}"
        unknown = parameter.kind is ParameterKind.UNKNOWN
        if isinstance(value, Array):
            fits = arguments.pointer_accepts(parameter.type_name, value.dtype)
            if unknown or (parameter.kind is ParameterKind.BUFFER and fits):
                return value._reference(self._program._device, f"buffer {name}")
            given = f"a device array of {value.dtype}"
        elif isinstance(value, LocalMemory):
            if (unknown or parameter.kind is ParameterKind.LOCAL) and value.nbytes > 0:
                return LocalMemory(int(value.nbytes))
            given = repr(value)
        elif (data := arguments.value_bytes(parameter, value)) is not None:
            return data
        elif isinstance(value, np.ndarray):
            given = f"a numpy array of {value.size} {value.dtype} on the host"
        else:
            given = f"{value!r:.60}"
        wanted = arguments.describe(parameter)
        raise ArgumentError(f"kernel '{self.name}': argument {name} must be {wanted}, not {given}")


@contextmanager
def open_device(target: Target) -> Iterator[Device]:
    """A device outside pytest. Raises `ToolchainError` if the target is unavailable."""
    host = DeviceHost(target)
    try:
        yield Device(host)
    finally:
        host.stop()


def _device_dtype(dtype: npt.DTypeLike) -> np.dtype[Any]:
    kind = np.dtype(dtype)
    if kind.hasobject or kind.kind in "UT" or not kind.itemsize or kind.subdtype:
        raise ArgumentError(f"a device cannot hold values of type {kind}")
    return kind if kind.isnative else kind.newbyteorder("=")


def _contiguous(values: npt.ArrayLike, dtype: npt.DTypeLike | None = None) -> npt.NDArray[Any]:
    host = np.asarray(values, dtype)
    return np.asarray(host, _device_dtype(host.dtype), order="C")


def _bytes_of(values: npt.NDArray[Any]) -> memoryview:
    return values.reshape(-1).view(np.uint8).data


def _snapshot(values: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """`copy` would leave out a struct's padding."""
    return np.frombuffer(bytes(_bytes_of(values)), values.dtype).reshape(values.shape)
