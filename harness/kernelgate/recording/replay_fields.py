"""Which bytes of a launch's memory hold numbers, and of which type."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.recording.format import Buffer, Image, Launch
from kernelgate.recording.replay_outline import ProgramOutline, builtin_dtype
from kernelgate.recording.replay_source import ReplaySource
from kernelgate.toolchain.source import Parameter

#: The bytes of each of a launch's memories.
Memories = Sequence[npt.NDArray[Any]]
_BYTE = np.dtype(np.uint8)


@dataclass(frozen=True)
class Field:
    """The elements of a buffer, or one member of each of its structs. Fields may overlap."""

    parameter: str
    #: With `{}` for each index: `bodies[{}].position[{}]`.
    label: str
    memory: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    #: Integers of an image that stand for floats from -1 or 0 to 1.
    is_normalised: bool = False

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @property
    def float_size(self) -> int:
        """Of the floats that the kernel computed it from."""
        return 4 if self.is_normalised else self.dtype.itemsize

    def values(self, memories: Memories) -> npt.NDArray[Any]:
        return np.ndarray(self.shape, self.dtype, memories[self.memory], self.offset, self.strides)

    def flags(self, masks: Memories) -> npt.NDArray[np.bool_]:
        """Its part of masks that have a flag for each byte. The last axis is an element's bytes."""
        shape, strides = (*self.shape, self.dtype.itemsize), (*self.strides, 1)
        return np.ndarray(shape, np.bool_, masks[self.memory], self.offset, strides)


def fields_of(
    launch: Launch,
    parameters: Sequence[Parameter],
    source: ReplaySource,
    outline: ProgramOutline | None,
) -> list[Field]:
    """A byte that is in none of them is padding."""
    found: list[Field] = []
    for index, (parameter, buffer) in enumerate(zip(parameters, launch.arguments, strict=True)):
        name = parameter.name or f"argument {index + 1}"
        if isinstance(buffer, Image):
            found.append(_channels(name, buffer))
        if not isinstance(buffer, Buffer):
            continue
        dtype = builtin_dtype(parameter.type_name)
        if dtype is None and outline:
            with suppress(ValueError):
                dtype = outline.pointee(launch.kernel, index)
        for each in _readings(dtype, source):
            count, rest = divmod(buffer.size, each.itemsize)
            whole = Field(
                name, name + "[{}]", buffer.memory, buffer.offset, (count,), (each.itemsize,), each
            )
            found += _members(whole) if count else ()
            if rest:
                start, label = buffer.offset + buffer.size - rest, f"byte {{}} of {name}'s tail"
                found.append(Field(name, label, buffer.memory, start, (rest,), (1,), _BYTE))
    return found


def _channels(name: str, image: Image) -> Field:
    layout = image.layout
    assert layout  # It has been replayed.
    dtype = np.dtype(layout.channel_type.dtype)
    shape = (*image.shape, layout.channel_order.channels)
    strides = tuple(dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    label, normalised = name + "[{}]" * len(shape), "NORM" in layout.channel_type.name
    return Field(name, label, image.memory, image.offset, shape, strides, dtype, normalised)


def _readings(dtype: np.dtype[Any] | None, source: ReplaySource) -> list[np.dtype[Any]]:
    """Bytes may hold any type of float that the source casts a pointer to, or else mentions."""
    if dtype is not None and dtype.itemsize > 1:
        return [dtype]
    pattern = r"\b{}\d*\b" if dtype is None else r"\([\w\s]*\b{}\d*[\w\s]*\*\s*\)"
    floats = {"float": "f4", "double": "f8"}
    used = [
        np.dtype(code) for name, code in floats.items() if source.mentions(pattern.format(name))
    ]
    return [*used, _BYTE if dtype is None else dtype]


def _members(field: Field) -> Iterator[Field]:
    if field.dtype.subdtype:
        inner, shape = field.dtype.subdtype
        strides = np.empty(shape, f"V{inner.itemsize}").strides
        label = field.label + "[{}]" * len(shape)
        shape, strides = (*field.shape, *shape), (*field.strides, *strides)
        yield from _members(replace(field, label=label, shape=shape, strides=strides, dtype=inner))
    elif field.dtype.fields:
        for name, (inner, offset, *_) in field.dtype.fields.items():
            label = f"{field.label}.{name}" if name.isidentifier() else field.label
            yield from _members(
                replace(field, label=label, offset=field.offset + offset, dtype=inner)
            )
    else:
        yield field
