"""A struct that is passed by value, and may hold pointers to device arrays."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.backends.protocol import StructArgument
from kernelgate.device.array import Array, bytes_of
from kernelgate.device.session import Session
from kernelgate.errors import ArgumentError

_POINTER = np.dtype(np.uint64)


class Struct:
    """`Struct(data=x, n=np.int32(4))` has those fields, in that order, laid out as in C.

    A field is a numpy scalar or array, a device array or None for a pointer, a Struct, or a list
    of one of these. A structured `layout` gives other offsets, and types for Python's numbers:
    a pointer in it is an `np.uint64`.
    """

    def __init__(self, layout: npt.DTypeLike | None = None, /, **fields: object) -> None:
        if layout is None:
            layout = np.dtype([(n, _type_of(n, value)) for n, value in fields.items()], align=True)
        self.dtype: np.dtype[Any] = np.dtype(layout)
        if not fields or set(self.dtype.names or ()) != set(fields) or self.dtype.hasobject:
            wanted = ", ".join(self.dtype.names or ()) or "at least one"
            raise ArgumentError(f"this Struct takes the fields {wanted}, not {list(fields)}")
        self._value = np.zeros((), self.dtype)
        self._pointers = list(self._fill_fields(self._value, fields, ""))
        self._fields = fields

    def __repr__(self) -> str:
        return f"Struct({', '.join(self._fields)}) of {self.dtype.itemsize} bytes"

    @property
    def arrays(self) -> list[Array]:
        return [array for _, _, array in self._pointers]

    def _argument(self, session: Session, name: str) -> StructArgument | bytes:
        data = bytes(bytes_of(self._value))
        pointers = tuple(
            (offset, field, array._pointer(session, f"buffer '{name}{field}'"))
            for offset, field, array in self._pointers
        )
        return StructArgument(data, pointers) if pointers else data

    def _fill_fields(
        self, record: npt.NDArray[Any], fields: Mapping[str, object], path: str
    ) -> Iterator[tuple[int, str, Array]]:
        for name, value in fields.items():
            yield from self._fill(record[name], value, f"{path}.{name}")

    def _fill(
        self, place: npt.NDArray[Any], value: object, path: str
    ) -> Iterator[tuple[int, str, Array]]:
        """Stores a value in its place, which is a view, and yields the pointers in it."""
        if isinstance(value, Struct) and (place.dtype, place.shape) == (value.dtype, ()):
            yield from self._fill_fields(place, value._fields, path)
        elif isinstance(value, list | tuple) and place.shape[:1] == (len(value),):
            for index, each in enumerate(value):
                yield from self._fill(place[index, ...], each, f"{path}[{index}]")
        elif value is None or isinstance(value, Array):
            if place.shape or place.dtype not in (_POINTER, np.int64):
                raise ArgumentError(f"a Struct's pointer {path} must be an np.uint64 in its layout")
            if value is not None:
                yield place.ctypes.data - self._value.ctypes.data, path, value
        else:
            try:
                with np.errstate(over="raise"):
                    np.copyto(place, value, "same_kind")  # type: ignore[arg-type]
            except (TypeError, ValueError, OverflowError, FloatingPointError) as error:
                raise ArgumentError(f"a Struct's {path} cannot be {value!r:.60}: {error}") from None


def _type_of(name: str, value: object) -> np.dtype[Any]:
    if value is None or isinstance(value, Array):
        return _POINTER
    if isinstance(value, Struct | np.generic):
        return value.dtype
    if isinstance(value, np.ndarray):
        return np.dtype((value.dtype, value.shape))
    if isinstance(value, list | tuple) and len(kinds := {_type_of(name, v) for v in value}) == 1:
        kind = kinds.pop()
        return np.dtype((kind.base, (len(value), *kind.shape)))
    raise ArgumentError(
        f"a Struct's field '{name}' needs a C type, which {value!r:.60} does not have: "
        "give a numpy scalar such as np.int32(4), a numpy array, a device array or None"
    )
