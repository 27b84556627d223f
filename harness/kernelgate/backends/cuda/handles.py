"""What a function run by `device.call` gets on this backend."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pycuda.driver as cuda

from kernelgate.backends.cuda.compiled import Compiled
from kernelgate.backends.cuda.nvrtc import compile_source
from kernelgate.toolchain.source import Language, Source


class DevicePointer(int):
    """An array's address. PyCUDA takes it in copies, and as a kernel's argument."""

    @property
    def gpudata(self) -> int:
        return int(self)


@dataclass(frozen=True)
class ProgramHandles:
    #: A `pycuda.driver.Module`.
    module: Any
    compiled: Compiled
    _functions: dict[str, Any] = field(default_factory=dict, repr=False)

    def function(self, name: str) -> Any:
        """A kernel's `pycuda.driver.Function`, by the name that tests know it by."""
        if name not in self._functions:
            self._functions[name] = self.module.get_function(self.compiled.kernels[name].symbol)
        return self._functions[name]


@dataclass(frozen=True)
class Handles:
    #: A `pycuda.driver.Device`.
    device: Any
    #: Its primary context, which is current. `cuda.bindings` and CuPy work in it too.
    context: Any
    #: Such as "sm_90".
    arch: str

    @property
    def driver(self) -> Any:
        """`pycuda.driver`, which a test's own module cannot import on a machine with no GPU."""
        return cuda

    def compile(self, text: str, options: Sequence[str] = ()) -> Compiled:
        """CUDA source text, compiled for this device and not loaded."""
        return compile_source(Source(text, Language.CUDA, options=tuple(options)), self.arch)
