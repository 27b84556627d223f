"""A record of what a case asked of its device, kept only while `recording` is entered."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.backends.protocol import DeviceInfo, Geometry
from kernelgate.device.messages import SymbolRef
from kernelgate.errors import KernelgateError
from kernelgate.toolchain.source import Parameter, Source


@dataclass(eq=False)
class Step:
    error: KernelgateError | None = field(default=None, kw_only=True)


@dataclass(eq=False)
class Build(Step):
    key: str
    source: Source


@dataclass(eq=False)
class Instantiate(Step):
    key: str
    kernel: str


@dataclass(eq=False)
class SetSymbol(Step):
    symbol: SymbolRef
    #: Its bytes, or a `StructArgument`.
    value: object
    offset: int | None


@dataclass(eq=False)
class Allocate(Step):
    handle: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    #: A pattern to repeat, or the values.
    contents: bytes | npt.NDArray[Any]
    #: Counts the case's buffers, from 0.
    serial: int


@dataclass(eq=False)
class Write(Step):
    handle: int
    values: npt.NDArray[Any]


@dataclass(eq=False)
class Read(Step):
    handle: int | SymbolRef
    #: The very array that the test got, and may have changed since.
    returned: npt.NDArray[Any]
    #: A copy of it, as it came.
    values: npt.NDArray[Any] | None = None


@dataclass(eq=False)
class Launch(Step):
    key: str
    kernel: str
    parameters: tuple[Parameter, ...]
    #: Each an `Argument`, with a `BufferRef` in place of each buffer.
    arguments: tuple[object, ...]
    geometry: Geometry


@dataclass(eq=False)
class Call(Step):
    name: str


@dataclass
class Trace:
    device: DeviceInfo | None = None
    #: A step is added before it is tried, so an error belongs to the last one.
    steps: list[Step] = field(default_factory=list)

    def keep_only_requests(self, start: int) -> None:
        """From that step on, drop those that others added, such as comparisons."""
        requests = Build | Instantiate | SetSymbol | Allocate | Write | Read | Launch | Call
        self.steps[start:] = [step for step in self.steps[start:] if isinstance(step, requests)]

    def blame_last(self, error: KernelgateError) -> None:
        if self.steps and not self.steps[-1].error:
            self.steps[-1].error = error


_active: list[Trace] = []


@contextmanager
def recording() -> Iterator[Trace]:
    """Trace the Device that this process makes last inside the block."""
    _active.append(Trace())
    try:
        yield _active[-1]
    finally:
        _active.pop()


def begin(device: DeviceInfo) -> Trace | None:
    """Where a new Device records its steps, if anywhere."""
    if not _active:
        return None
    _active[-1].device, _active[-1].steps = device, []
    return _active[-1]
