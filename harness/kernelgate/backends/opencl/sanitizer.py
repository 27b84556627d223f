"""Oclgrind in a device process: finding it, starting it, and raising what it reports."""

import fcntl
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

from kernelgate.backends.opencl.oclgrind import (
    LOCAL_MEMORY,
    SETTINGS,
    UNINITIALIZED,
    fault_in,
    unoptimised,
)
from kernelgate.backends.protocol import Argument, Geometry
from kernelgate.errors import MissingTool

PLATFORM = "Oclgrind"
INSTALL = "apt install oclgrind, or pip install 'pyopencl[oclgrind]'"

_LIBRARY = "liboclgrind-rt-icd*.so"
_MOST_BYTES = 1 << 20


def find_library() -> Path:
    """The one that OCL_ICD_VENDORS names, else pip's, else the system's."""
    named = Path(os.environ.get("OCL_ICD_VENDORS", ""))
    if named.match(_LIBRARY) and named.is_file():
        return named
    for folder in _library_folders():
        for library in sorted(folder.glob(_LIBRARY)):
            return library
    raise MissingTool("`sanitize` needs Oclgrind, which was not found", INSTALL)


def _library_folders() -> Iterator[Path]:
    yield from (Path(each, "pyopencl", ".libs") for each in sys.path)
    program = shutil.which("oclgrind")
    prefixes = [Path(program).resolve().parent.parent] if program else []
    for prefix in (*prefixes, Path(sys.prefix), Path("/usr/local"), Path("/usr")):
        yield from (prefix / name for name in ("lib/oclgrind", "lib", "lib64"))


class Log:
    """Oclgrind says what it finds only here: its events and return codes tell of success."""

    def __init__(self) -> None:
        self._file = os.memfd_create("oclgrind", os.MFD_ALLOW_SEALING | os.MFD_CLOEXEC)
        # Each new context opens it anew, which must not erase a report.
        fcntl.fcntl(self._file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
        self.path = f"/proc/self/fd/{self._file}"

    def read(self) -> str:
        return os.pread(self._file, _MOST_BYTES, 0).decode(errors="replace").strip()


def provide_local_memory() -> None:
    os.environ.setdefault(*LOCAL_MEMORY)


def activate(own: Mapping[str, str]) -> Log:
    """Make Oclgrind this process's only platform, with every check on. Call before any query.

    `own` is the target's `env`. Only that, and no inherited variable, can turn a check off.
    """
    library, log = find_library(), Log()
    os.environ.update(
        SETTINGS,
        OCL_ICD_VENDORS=str(library),
        OCLGRIND_LOG=log.path,
        OCLGRIND_BUILD_OPTIONS=unoptimised(os.environ),
    )
    if own.get(UNINITIALIZED) == "0":
        os.environ[UNINITIALIZED] = "0"
    # With one thread, the same finding comes first each time.
    os.environ.setdefault("OCLGRIND_NUM_THREADS", "1")
    return log


def without_file_name(build_log: str) -> str:
    """Its compiler ignores #line, and calls every program by a name that a user's could have."""
    return re.sub(r"(?<![\w./-])input\.cl(?=:\d)", "<source>", build_log)


class SanitizedDriver:
    """Wraps an `OpenCLDriver` that runs on Oclgrind. Meets `protocol.SanitizingDriver`."""

    def __init__(self, driver: Any, log: Log) -> None:
        self._driver, self._log = driver, log
        self.native, self.build, self.allocate = driver.native, driver.build, driver.allocate
        self.write, self.read = driver.write, driver.read

    def poison(self, buffer: Any, data: memoryview) -> None:
        """Oclgrind maps a buffer's own memory, and counts a mapping for reading as no write."""
        self._forget_writes(buffer)
        map_buffer: Any = cl.enqueue_map_buffer  # Its stub has the wrong result.
        mapped, _ = map_buffer(
            self.native.queue, buffer.whole, cl.map_flags.READ, 0, (data.nbytes,), np.uint8
        )
        with mapped.base:
            mapped[:] = np.frombuffer(data, np.uint8)

    def free(self, buffer: Any) -> None:
        self._forget_writes(buffer)
        self._driver.free(buffer)

    def _forget_writes(self, buffer: Any) -> None:
        """A new buffer inherits Oclgrind's record of written bytes from the last at its address.

        Each write from the host replaces that record, so a write of nothing drops it.
        """
        cl.enqueue_copy(self.native.queue, buffer.whole, b"")

    def launch(
        self, module: Any, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        try:
            self._driver.launch(module, kernel, arguments, geometry)
        finally:
            self._raise_what_was_found(module.folder)

    def finish(self) -> None:
        try:
            self._driver.finish()
        finally:
            self._raise_what_was_found()

    def _raise_what_was_found(self, folder: Path | None = None) -> None:
        if log := self._log.read():
            raise fault_in(log, folder)
