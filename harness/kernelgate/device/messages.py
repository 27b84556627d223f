"""How requests and replies name and describe the things that live in the device process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kernelgate.backends.protocol import Counters, KernelResources, Reset
from kernelgate.toolchain.source import Parameter

#: With a number, it names each kernel that instances.py appends to a source.
MARKER = "kernelgate_request_"
#: The name of the file that they seem to be in.
REQUESTS = "kernelgate-request"


class BufferRef(NamedTuple):
    handle: int
    #: What a message calls it: "buffer 'out' (float32[100])".
    label: str
    #: The bytes before a slice.
    offset: int = 0


class ModuleRef(NamedTuple):
    key: str


class SymbolRef(NamedTuple):
    key: str
    name: str


@dataclass(frozen=True)
class Built:
    kernels: Mapping[str, Sequence[Parameter]]
    log: str
    reset: Reset
    #: For the kernels of which the backend tells.
    resources: Mapping[str, KernelResources]
    #: Set if its launches leave counts at the start of the window.
    counters: Counters | None = None

    @property
    def has_variables(self) -> bool:
        """Whether it may hold memory that outlives a launch."""
        return self.reset is not Reset.NOTHING
