"""The CUDA driver under compute-sanitizer, which writes its reports before a wait returns."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from kernelgate.backends.cuda.sanitizer import UNWATCHED_KERNEL
from kernelgate.backends.cuda.sanitizer.launcher import LOG_VARIABLE
from kernelgate.backends.cuda.sanitizer.line_table import users_line
from kernelgate.backends.cuda.sanitizer.log import BANNER, read_log
from kernelgate.backends.protocol import Argument, Connection, Discovery, Geometry
from kernelgate.config.model import Target
from kernelgate.errors import DeviceLost, LaunchError
from kernelgate.toolchain.includes import included_files
from kernelgate.toolchain.source import Language, Source

_COPY = Path(__file__).parents[1] / "native" / "unwatched.cu"
_COPY_GEOMETRY = Geometry((1 << 16,), (256,))
_REMEDY = (
    "try `compute-sanitizer` on any CUDA program: it needs a GPU that allows debugging,"
    " which gVisor and some virtual GPUs do not"
)


def connect(target: Target, plain: Connection) -> Connection:
    """A tool that refuses the device says so only in its log, and only once the device is used."""
    found, driver, trouble = plain.discovery, None, ""
    (tool,) = target.options.tools
    if plain.driver:
        try:
            driver = SanitizedDriver(plain.driver, tool)
        except LaunchError as error:
            trouble = str(error)
    log = _log()
    if said := read_log(log, None, ()):
        trouble = str(said)
    elif driver and not log.startswith(BANNER):
        trouble = "compute-sanitizer has written no log, so its findings would be lost"
    if trouble:
        return Connection(Discovery(None, trouble, _REMEDY, found.rejected))
    if found.device:
        device = replace(found.device, driver=f"{found.device.driver}, {tool}")
        found = replace(found, device=device)
    return Connection(found, driver)


def _log() -> str:
    try:
        return Path(os.environ[LOG_VARIABLE]).read_text(errors="replace")
    except OSError:  # The log lasts as long as the tool does.
        raise DeviceLost("compute-sanitizer has ended, so nothing watches the kernels") from None


class SanitizedDriver:
    """Meets `protocol.SanitizingDriver`."""

    def __init__(self, driver: Any, tool: str) -> None:
        self._driver = driver
        self._tracks_writes = tool == "initcheck"
        self._user_files: set[str] = set()
        self.native = driver.native
        self.allocate, self.free = driver.allocate, driver.free
        self.write, self.read, self.variable = driver.write, driver.read, driver.variable
        self._copier = driver.build(Source(_COPY.read_text(), Language.CUDA))
        # The tool judges the device only at the first launch.
        first = self.allocate(1, 0)
        self._copy(first, memoryview(b"\0"))
        self.free(first)

    def build(self, source: Source) -> Any:
        self._user_files |= {source.name, *(each.name for each in included_files(source) or ())}
        return self._driver.build(replace(source, options=(*source.options, "-lineinfo")))

    def poison(self, buffer: Any, data: memoryview) -> None:
        if self._tracks_writes:
            self._copy(buffer, data)
        else:
            self.write(buffer, 0, data)

    def finish(self) -> None:
        try:
            self._driver.finish()
        finally:
            if fault := read_log(_log(), None, self._user_files):
                raise fault

    def launch(
        self, module: Any, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        try:
            self._driver.launch(module, kernel, arguments, geometry)
        finally:  # The tool ends a kernel at some findings, and the launch then fails as well.
            compiled, files = module.native.compiled, self._user_files
            symbol = compiled.kernels[kernel].symbol
            look_up = partial(users_line, compiled.cubin, symbol, user_files=files)
            if fault := read_log(_log(), kernel, files, look_up):
                raise fault

    def _copy(self, buffer: Any, data: memoryview) -> None:
        staged = self.allocate(data.nbytes, 0)
        self.write(staged, 0, data)
        arguments = [buffer, staged, data.nbytes.to_bytes(8, "little")]
        self._driver.launch(self._copier, UNWATCHED_KERNEL, arguments, _COPY_GEOMETRY)
        self.free(staged)
