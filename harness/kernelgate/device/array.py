"""An array on a device."""

import copy
import math
from functools import cache
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.device import trace, unwritten
from kernelgate.device.dlpack import as_numpy
from kernelgate.device.messages import BufferRef
from kernelgate.device.session import Allocation, Session
from kernelgate.errors import ArgumentError

# Each argument of each launch has its type named, and numpy is slow at that.
_name_of = cache(str)


class Array:
    """An array on the device, in C order."""

    def __init__(self, memory: Allocation, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._memory = memory
        self.shape = shape
        self.dtype = dtype
        self._made_as = dtype
        #: For a slice: the array that owns all the memory, and the bytes before the slice.
        self._whole: Array | None = None
        self._offset = 0

    def __repr__(self) -> str:
        return f"{_name_of(self.dtype)}[{', '.join(map(str, self.shape))}]"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __getitem__(self, rows: slice) -> "Array":
        """A view of consecutive rows. A kernel gets a pointer to the first."""
        if not (self.shape and isinstance(rows, slice) and rows.step in (None, 1)):
            raise ArgumentError(f"{self!r} takes a slice of its first axis, not {rows!r}")
        chosen = range(self.shape[0])[rows]
        part = self._alias((len(chosen), *self.shape[1:]), self.dtype)
        part._whole = self._whole or self
        part._offset += chosen.start * math.prod(self.shape[1:]) * self.dtype.itemsize
        return part

    def get(self) -> npt.NDArray[Any]:
        """A copy on the host."""
        if self._whole:
            return self._within(self._whole.get())
        session, handle = self._memory.session, self._memory.handle
        session.need_device("reading an array")
        values = np.empty(self.shape, self.dtype)
        if session.trace:
            session.trace.steps.append(step := trace.Read(handle, values))
        session.read(handle, bytes_of(values))
        if session.trace:
            step.values = snapshot(values)
        unwritten.note_read(values, self._made_as)
        return values

    def set(self, values: npt.ArrayLike) -> None:
        """Overwrite it with values of the same shape and type."""
        host = contiguous(values)
        if (host.shape, host.dtype) != (self.shape, self.dtype):
            raise ArgumentError(f"cannot set {self!r} from {host.dtype}{list(host.shape)}")
        session, handle = self._memory.session, self._memory.handle
        if self._whole:  # Sanitizers and llvm's checks take only writes of whole buffers.
            whole = self._whole.get()
            bytes_of(self._within(whole))[:] = bytes_of(host)
            host = whole
        if session.trace:
            session.trace.steps.append(trace.Write(handle, snapshot(host)))
        session.write(handle, bytes_of(host))

    def view(self, dtype: npt.DTypeLike) -> "Array":
        """The same memory as another type; flat, if that type has another size."""
        kind = device_dtype(dtype)
        if self.nbytes % kind.itemsize:
            raise ArgumentError(f"cannot view {self!r} as {kind}: the sizes do not divide")
        same_size = kind.itemsize == self.dtype.itemsize
        return self._alias(self.shape if same_size else (self.nbytes // kind.itemsize,), kind)

    def _alias(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> "Array":
        alias = copy.copy(self)
        alias.shape, alias.dtype = shape, dtype
        return alias

    def _within(self, whole: npt.NDArray[Any]) -> npt.NDArray[Any]:
        return np.ndarray(self.shape, self.dtype, whole, self._offset)

    def _pointer(self, session: Session, label: str) -> BufferRef:
        """Guard zones and checks know the whole array, so messages name that."""
        return (self._whole or self)._reference(session, label)._replace(offset=self._offset)

    def _reference(self, session: Session, label: str) -> BufferRef:
        if self._whole:
            raise ArgumentError(f"{label} is a slice, which only a kernel can take")
        if self._memory.session is not session:
            raise ArgumentError(f"{label} was made on another device, or in another case")
        return BufferRef(self._memory.handle, f"{label} ({self!r})")


def device_dtype(dtype: npt.DTypeLike) -> np.dtype[Any]:
    kind = np.dtype(dtype)
    if kind.hasobject or kind.kind in "UT" or not kind.itemsize or kind.subdtype:
        raise ArgumentError(f"a device cannot hold values of type {kind}")
    return kind if kind.isnative else kind.newbyteorder("=")


def contiguous(values: npt.ArrayLike, dtype: npt.DTypeLike | None = None) -> npt.NDArray[Any]:
    host = as_numpy(values, dtype)
    return np.asarray(host, device_dtype(host.dtype), order="C")


def bytes_of(values: npt.NDArray[Any]) -> memoryview:
    return values.reshape(-1).view(np.uint8).data


def snapshot(values: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """`copy` would leave out a struct's padding."""
    return np.frombuffer(bytes(bytes_of(values)), values.dtype).reshape(values.shape)
