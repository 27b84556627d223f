"""Calls native/runtime.cpp."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_size_t, c_void_p
from enum import IntEnum
from typing import Any

from kernelgate.errors import KernelgateError, ToolchainError
from kernelgate.toolchain.compiler import MemoryFile


class SlotKind(IntEnum):
    BUFFER = 0
    LOCAL = 1
    VALUE = 2


class Slot(ctypes.Structure):
    """One argument of a launch."""

    _fields_ = (("kind", c_size_t), ("data", c_void_p), ("size", c_size_t))


class SyclError(KernelgateError):
    """The text of an exception that the runtime threw."""


_SIZES = POINTER(c_size_t)
_PARAMETERS: dict[str, tuple[Any, ...]] = {
    "count_devices": (_SIZES,),
    "describe": (c_size_t, POINTER(c_char_p)),
    "open": (c_size_t, POINTER(c_void_p)),
    "allocate": (c_void_p, c_size_t, c_size_t, POINTER(c_void_p)),
    "free": (c_void_p, c_void_p),
    "copy": (c_void_p, c_void_p, c_void_p, c_size_t),
    "load": (c_void_p, c_char_p, c_size_t, c_char_p, POINTER(c_void_p)),
    "unload": (c_void_p,),
    "group_limit": (c_void_p, c_void_p, c_char_p, _SIZES),
    "launch": (c_void_p, c_void_p, c_char_p, POINTER(Slot), c_size_t, c_size_t, _SIZES, _SIZES),
}


class Library:
    def __init__(self, image: bytes) -> None:
        self._file = MemoryFile(image)
        try:
            self._library = ctypes.CDLL(str(self._file.path))
        except OSError as error:
            raise ToolchainError(f"the SYCL runtime does not load: {error}") from None
        for name, parameters in _PARAMETERS.items():
            function = getattr(self._library, f"kg_{name}")
            function.argtypes, function.restype = parameters, c_char_p

    def call(self, name: str, *arguments: Any) -> None:
        if (error := getattr(self._library, f"kg_{name}")(*arguments)) is not None:
            raise SyclError(error.decode(errors="replace").strip())

    def describe(self, index: int) -> dict[str, str]:
        lines = self.fetch("describe", index).decode(errors="replace").splitlines()
        return {key: value.strip() for key, _, value in (line.partition("=") for line in lines)}

    def fetch(self, name: str, *arguments: Any) -> Any:
        """Call a function that stores its result through its last parameter."""
        result = _PARAMETERS[name][-1]._type_()
        self.call(name, *arguments, byref(result))
        return result.value
