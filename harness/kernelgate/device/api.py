"""What a test holds: a Device, which makes Programs and Arrays."""

import copy
import math
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from kernelgate.backends.protocol import DeviceInfo
from kernelgate.config.conditions import judge_all
from kernelgate.config.facts import FactValue
from kernelgate.config.model import Target
from kernelgate.config.spelling import name_key, suggest
from kernelgate.device import arguments, trace, unwritten
from kernelgate.device.accuracy import Accuracy
from kernelgate.device.arguments import Extent
from kernelgate.device.array import Array, bytes_of, contiguous, device_dtype
from kernelgate.device.host import DeviceHost
from kernelgate.device.image import Image, layout_of
from kernelgate.device.poison import poison_pattern
from kernelgate.device.program import Kernel, Program
from kernelgate.device.session import Evidence, Session
from kernelgate.device.sources import PathOrText, make_source, split_options
from kernelgate.device.structs import Struct
from kernelgate.errors import ArgumentError, ToolchainError

__all__ = ["Array", "Device", "Evidence", "Image", "Kernel", "Program", "Struct", "open_device"]

T = TypeVar("T")


class Device:
    """One target's device, for the length of one case."""

    def __init__(self, host: DeviceHost, evidence: Evidence | None = None) -> None:
        if host.discovery.device is None:
            raise ToolchainError(f"{host.target.name} is unavailable: {host.discovery.reason}")
        self._target = host.target
        self._info: DeviceInfo = host.discovery.device
        self._session = Session(host, self._info, evidence or Evidence())

    def __repr__(self) -> str:
        return f"<Device {self.target}: {self.name}>"

    @property
    def target(self) -> str:
        return self._target.name

    @property
    def backend(self) -> str:
        return self._target.backend

    @property
    def name(self) -> str:
        return self._info.name

    @property
    def compile_only(self) -> bool:
        """Whether the case will end at its first launch."""
        return self._target.compile_only

    @property
    def sanitized(self) -> bool:
        """Whether kernels run under a sanitizer, and so perhaps a thousand times slower."""
        return self._target.sanitize

    @property
    def timeout(self) -> float:
        """The target's seconds for one build or launch."""
        return self._target.timeout

    @property
    def build_options(self) -> tuple[str, ...]:
        """The target's own, which `build` adds to every program."""
        return tuple(self._target.build_options)

    @property
    def prelude(self) -> str:
        """The text that `build` puts first, for a program that `call` builds by other means."""
        return f"{self._target.prelude.text}\n\n#line 1\n" if self._target.prelude else ""

    @property
    def facts(self) -> Mapping[str, FactValue]:
        return self._info.facts.values

    @property
    def features(self) -> frozenset[str]:
        """Extension and feature names."""
        return self._info.facts.features

    def is_open(self, gate: str) -> bool:
        """Whether a gate is open. To skip on one, use the `gate` marker: it is reported."""
        gates = self._target.gates
        if name_key(gate) not in gates:
            raise ArgumentError(f"unknown gate {gate!r}{suggest(gate, list(gates))}")
        judgement = judge_all(gates[name_key(gate)], self._info.facts)
        if judgement.holds is None:
            raise ToolchainError(f"the gate {gate} cannot be judged: {judgement.reason}")
        return judgement.holds

    def build(
        self,
        source: PathOrText | Sequence[PathOrText],
        defines: Mapping[str, object] | None = None,
        *,
        language: str | None = None,
        options: str | Iterable[str] = (),
        include_dirs: Iterable[str | os.PathLike[str]] = (),
    ) -> Program:
        """Build a `.cl`, `.cu` or `.hip` file, or text in `language` ("opencl", "cuda", "hip").

        A list of them is built as one source, in which each follows those before it.
        """
        all_options = [*self._target.build_options, *split_options(options)]
        made = make_source(
            source, language, defines or {}, all_options, include_dirs, self._target.prelude
        )
        return Program(self._session, made)

    def array(self, values: npt.ArrayLike, dtype: npt.DTypeLike | None = None) -> Array:
        """A copy of `values` on the device, in C order."""
        host = contiguous(values, dtype)
        return self._allocate(host.shape, host.dtype, bytes_of(host))

    def empty(self, shape: Extent, dtype: npt.DTypeLike) -> Array:
        """An output. It holds poison, so that an element which no kernel writes fails."""
        kind, extents = device_dtype(dtype), arguments.extent("a shape", shape)
        if (values := unwritten.begin_output(extents, kind)) is not None:
            return self._allocate(extents, kind, bytes_of(values))
        memory = self._session.allocate(extents, kind, poison_pattern(kind), poison=True)
        return Array(memory, extents, kind)

    def zeros(self, shape: Extent, dtype: npt.DTypeLike) -> Array:
        return self._allocate(arguments.extent("a shape", shape), device_dtype(dtype), b"\0")

    def image(
        self,
        pixels: npt.ArrayLike | Array,
        *,
        dimensions: int | None = None,
        layered: bool = False,
        channel_order: str | int | None = None,
        channel_type: str | int | None = None,
    ) -> Image:
        """An image with a copy of `pixels`, or in the memory of a device array such as an output.

        The axes are [layers], [depth], [height], width, [channels]. Without `dimensions`, a third
        or fourth axis of up to 4 holds the channels. `channel_order` and `channel_type` take
        OpenCL's names, as "BGRA" and "UNORM_INT8", or only "unorm" or "snorm".
        """
        array = pixels if isinstance(pixels, Array) else self.array(pixels)
        return Image(array, layout_of(array, dimensions, layered, channel_order, channel_type))

    def call(self, function: Callable[..., T], *args: object) -> T:
        """Run `function(native, *args)` in the device process, and return its result.

        `native` holds the runtime's handles. An Array or Program in `args` arrives as its own.
        """
        from kernelgate.device.functions import pickle_call

        name = getattr(function, "__name__", "a function")
        sent = [self._reference(each, f"argument {i + 1} of {name}") for i, each in enumerate(args)]
        self._session.need_device(f"device.call of {name}")
        if self._session.trace:
            self._session.trace.steps.append(trace.Call(name))
        answer = self._session.ask(f"calling {name}", "call", sys.path, pickle_call(function, sent))
        result: T = pickle.loads(answer)
        return result

    @contextmanager
    def trial(self, *, launch_timeout: float | None = None) -> Iterator["Device"]:
        """A Device for experiments: the case keeps none of its sources, faults, steps or output.

        It ends with the block. `launch_timeout` shortens the target's time-out for its launches.
        """
        seconds: object = launch_timeout
        if seconds is not None and not (isinstance(seconds, Real) and float(seconds) > 0):
            raise ArgumentError(f"launch_timeout takes seconds above 0, not {seconds!r:.30}")
        with self._session.trial(launch_timeout) as session:
            yield self._on(session)

    @contextmanager
    def spares(self) -> Iterator[list["Device"]]:
        """More Devices like that of `trial`, each with its own process, for a thread each.

        There are none on a small or crowded machine, or if the target sets `workers`.
        """
        with self._session.spares() as sessions:
            yield [self._on(each) for each in sessions]

    def _on(self, session: Session) -> "Device":
        device = copy.copy(self)
        device._session = session
        return device

    def record_accuracy(self, accuracy: Accuracy) -> None:
        """Keep a measured error for the reports. Call it before asserting: it judges nothing."""
        if not isinstance(accuracy, Accuracy):
            raise ArgumentError(f"record_accuracy takes an Accuracy, not {accuracy!r:.60}")
        self._session.evidence.accuracy.append(accuracy)

    def progress(self, done: float, total: float) -> None:
        """Say how far a long case has come, in any unit. It is cheap enough to call often."""
        counts: tuple[object, ...] = (done, total)
        if not all(isinstance(each, Real) and 0 <= float(each) < math.inf for each in counts):
            raise ArgumentError(f"progress takes two counts, not {done!r:.30} and {total!r:.30}")
        self._session.evidence.on_progress(float(done / total) if done < total else 1.0)

    def close(self) -> None:
        """Free all arrays. The `device` fixture does this when its case ends."""
        self._session.close()

    def _reference(self, value: object, label: str) -> object:
        if isinstance(value, Array):
            return value._reference(self._session, label)
        if isinstance(value, Program):
            return value._reference(self._session)
        return value

    def _allocate(
        self, shape: tuple[int, ...], dtype: np.dtype[Any], contents: bytes | memoryview
    ) -> Array:
        return Array(self._session.allocate(shape, dtype, contents), shape, dtype)


@contextmanager
def open_device(target: Target) -> Iterator[Device]:
    """A device outside pytest. Raises `ToolchainError` if the target is unavailable."""
    host = DeviceHost(target)
    try:
        yield Device(host)
    finally:
        host.stop()
