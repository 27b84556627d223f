"""How a request names the things that live in the device process."""

from typing import NamedTuple


class BufferRef(NamedTuple):
    handle: int
    #: What a message calls it: "buffer 'out' (float32[100])".
    label: str


class ModuleRef(NamedTuple):
    key: str
