"""The `__device__` and `__constant__` variables of a loaded program, in the device process."""

import struct
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from kernelgate.backends.protocol import Module
from kernelgate.device.messages import BufferRef
from kernelgate.toolchain.mangling import variable_name

#: A larger variable is taken to have no address among its initial values.
_MOST_REMEMBERED = 1 << 20


class Variables:
    def __init__(self, driver: Any, module: Module) -> None:
        self._driver, self._module = driver, module
        self._initial: dict[str, bytes] | None = None
        #: The buffers that the test has stored pointers to, by variable and offset.
        self.pointers: dict[tuple[str, int], BufferRef] = {}

    @cached_property
    def _symbols(self) -> Mapping[str, tuple[str, int]]:
        sizes = getattr(self._module, "variable_sizes", {})
        return {variable_name(symbol): (symbol, size) for symbol, size in sizes.items()}

    @property
    def sizes(self) -> dict[str, int]:
        return {name: size for name, (_, size) in self._symbols.items()}

    def read(self, name: str) -> bytes:
        self._driver.read(self._buffer(name), 0, memoryview(data := bytearray(self.sizes[name])))
        self._driver.finish()
        return bytes(data)

    def write(self, name: str, offset: int, data: bytes) -> None:
        self.before_change()
        self._driver.write(self._buffer(name), offset, memoryview(data))
        self._driver.finish()

    def before_change(self) -> None:
        if self._initial is None:
            small = (name for name, size in self.sizes.items() if size <= _MOST_REMEMBERED)
            self._initial = {name: self.read(name) for name in small}

    def hand_over(self, heir: "Variables") -> None:
        """Give another build of the source what has changed here.

        The rest stays as the heir has it, since an initial value may be a function's address.
        """
        if self._initial is None:
            return
        heir.before_change()
        heir.pointers = self.pointers
        shared = {name: size for name, size in self.sizes.items() if heir.sizes.get(name) == size}
        moves = [
            (int(self._buffer(name).native), size, int(heir._buffer(name).native))
            for name, size in shared.items()
        ]
        for name, size in shared.items():
            data, initial = self.read(name), self._initial.get(name)
            if data == initial:
                continue
            if initial is not None and size % 8 == 0:
                columns = (memoryview(each).cast("Q") for each in (data, initial, heir.read(name)))
                words = [
                    theirs if now == first else _moved(now, moves)
                    for now, first, theirs in zip(*columns, strict=True)
                ]
                data = struct.pack(f"{len(words)}Q", *words)
            heir.write(name, 0, data)

    def _buffer(self, name: str) -> Any:
        return self._driver.variable(self._module, self._symbols[name][0])


def _moved(word: int, moves: list[tuple[int, int, int]]) -> int:
    """A pointer into a variable must point into the heir's."""
    return next((new + word - old for old, size, new in moves if 0 <= word - old < size), word)
