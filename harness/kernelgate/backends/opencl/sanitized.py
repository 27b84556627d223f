"""The driver of a target that runs under Oclgrind."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl import _cl

from kernelgate.backends.opencl import oclgrind, program
from kernelgate.backends.opencl.runtime import Buffer, OpenCLDriver
from kernelgate.backends.protocol import Argument, Geometry
from kernelgate.config.facts import Facts


class OclgrindDriver(OpenCLDriver):
    def __init__(
        self, platform: cl.Platform, device: cl.Device, facts: Facts, log: oclgrind.Log
    ) -> None:
        super().__init__(platform, device, facts)
        self._log = log

    def poison(self, buffer: Buffer, data: memoryview) -> None:
        """Oclgrind maps a buffer's own memory, and counts a mapping for reading as no write."""
        self._forget_writes(buffer)
        map_buffer: Any = cl.enqueue_map_buffer  # Its stub has the wrong result.
        mapped, _ = map_buffer(
            self._queue, buffer.whole, cl.map_flags.READ, 0, (data.nbytes,), np.uint8
        )
        with mapped.base:
            mapped[:] = np.frombuffer(data, np.uint8)

    def free(self, buffer: Buffer) -> None:
        self._forget_writes(buffer)
        super().free(buffer)

    def _forget_writes(self, buffer: Buffer) -> None:
        """A new buffer inherits Oclgrind's record of written bytes from the last at its address.

        Each write from the host replaces that record, so a write of nothing drops it.
        """
        _cl._enqueue_write_buffer(self._queue, buffer.whole, b"", 0, None, True)

    def launch(
        self, module: program.Module, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        try:
            super().launch(module, kernel, arguments, geometry)
        finally:
            self._raise_what_was_found(module.folder)

    def finish(self) -> None:
        try:
            super().finish()
        finally:
            self._raise_what_was_found()

    def _raise_what_was_found(self, folder: Path | None = None) -> None:
        if log := self._log.read():
            raise oclgrind.fault_in(log, folder)
