"""Watching one system's processes on one target: their launches are counted, and may be recorded.

    with watch(Caps()) as watching:
        subprocess.run(command, env=watching.environment(os.environ))
        counts = watching.counts()
        recording = watching.save(folder, lambda origin: origin.test or "app")

Every watched process finds a scratch folder in $KERNELGATE_WATCH. To say which test is running, for
all threads and child processes at once, call `Watch.mark`. A process that cannot import Kernelgate
does the same by itself:

1. Append the test's id to the file `tests` there, as a line of JSON. `null` is no test.
2. Write that file's new size over the 8 bytes of the file `test`, little-endian, in one write.
   Do not truncate or replace `test`: the processes have it mapped.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from kernelgate.errors import KernelgateError
from kernelgate.recording.counts import (
    COMPLETE,
    CURRENT_TEST,
    FINDINGS,
    LOGS,
    TESTS,
    Counts,
    Origin,
    read_counts,
)
from kernelgate.recording.folder import CONTENTS
from kernelgate.recording.format import Caps, Recording
from kernelgate.recording.library import opencl_layer
from kernelgate.recording.save import save

FOLDER_VARIABLE = "KERNELGATE_WATCH"
_LAYERS_VARIABLE = "OPENCL_LAYERS"
_LAYER = "kernelgate-layer.so"
#: A binary from an earlier run cannot be traced to its source. These are PyOpenCL's and tinygrad's.
_NO_PYOPENCL_CACHE = {"PYOPENCL_NO_CACHE": "1"}
_NO_TINYGRAD_CACHE = {"CACHELEVEL": "0"}
#: PyOpenCL leaves caching to these platforms, so a program there need see no difference.
_OWN_CACHE = ("Portable Computing Language", "NVIDIA CUDA")
#: That of `shared` in native/opencl/store.c.
_SHARED_SIZE = 4 * 8 + 2**19 * 16
#: Prints the file of the loader that a C program gets. It loads no driver.
_FIND_LOADER = """\
import ctypes
found = (ctypes.c_char_p * 4)()
ctypes.CDLL(None).dladdr(ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs, found)
print(found[0].decode())
"""


@dataclass(frozen=True)
class Watch:
    #: The scratch folder. It is removed when the context ends.
    folder: Path
    #: None if launches are only counted.
    caps: Caps | None
    #: Why there is no layer, if there is none.
    failure: str = ""

    def environment(self, base: Mapping[str, str], platform: str = "") -> dict[str, str]:
        """`base`, with what makes a process load the OpenCL layer. The user's layers stay."""
        # The layer of a Kernelgate that runs this one would count each launch again.
        given = base.get(_LAYERS_VARIABLE, "").split(os.pathsep)
        layers = [each for each in given if each and Path(each).name != _LAYER]
        # The first is nearest to the driver, and so sees what really runs.
        own = [] if self.failure else [str(self.folder / _LAYER)]
        return {
            **base,
            **(_NO_TINYGRAD_CACHE if self.caps else {}),
            **(_NO_PYOPENCL_CACHE if self.caps and platform not in _OWN_CACHE else {}),
            FOLDER_VARIABLE: str(self.folder),
            _LAYERS_VARIABLE: os.pathsep.join([*own, *layers]),
        }

    def mark(self, test: str | None) -> None:
        """From now on, launches in every watched process count for this test."""
        with (self.folder / TESTS).open("ab") as tests:
            tests.write(json.dumps(test).encode() + b"\n")
            mark = tests.tell()
        with (self.folder / CURRENT_TEST).open("r+b", buffering=0) as current:
            current.write(mark.to_bytes(8, "little"))

    def counts(self) -> Counts:
        """The launches so far, also of processes that crashed or still run."""
        counts = read_counts(self.folder)
        if "opencl" not in counts.watched and (why := self.failure or _loader_problem()):
            return replace(counts, problems=(*counts.problems, ("opencl", why)))
        return counts

    def save(self, folder: Path, test_of: Callable[[Origin], str]) -> Recording:
        """Write the recording, once the processes have ended. `test_of` gives each launch's test.

        It replaces an earlier recording. `save.check_destination` tells beforehand if it cannot.
        """
        assert self.caps, "nothing was recorded"
        return save(self.folder, folder, self.caps, test_of)


@contextmanager
def watch(caps: Caps | None = None) -> Iterator[Watch]:
    """Count, and with `caps` record too. A layer that cannot be built is in `Counts.problems`."""
    with tempfile.TemporaryDirectory(prefix="kernelgate-", ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        (folder / LOGS).mkdir()
        (folder / FINDINGS).mkdir()
        (folder / TESTS).touch()
        (folder / CURRENT_TEST).write_bytes(bytes(8))
        (folder / COMPLETE).touch()
        if caps:
            _prepare_store(folder, caps)
        yield Watch(folder, caps, _place_layer(folder))


def _prepare_store(folder: Path, caps: Caps) -> None:
    (folder / CONTENTS).mkdir()
    (folder / "binaries").mkdir()
    with (folder / "shared").open("wb") as shared:
        shared.write(struct.pack("3Q", caps.launches_per_kernel, caps.launch_size, caps.total_size))
        # With holes in it, a full disk would kill the program that has it mapped.
        os.posix_fallocate(shared.fileno(), 0, _SHARED_SIZE)


def _place_layer(folder: Path) -> str:
    """Returns why it could not. A loader ignores in silence a layer that it cannot load."""
    if os.pathsep in str(folder) or os.statvfs(folder).f_flag & os.ST_NOEXEC:
        return f"no library can be loaded from {folder.parent}: set TMPDIR to another folder"
    try:
        (folder / _LAYER).write_bytes(opencl_layer())
    except KernelgateError as error:
        return f"the OpenCL layer could not be built: {error}"
    return ""


@cache
def _loader_problem() -> str:
    """Tells a loader that knows no layers from a program that never called OpenCL."""
    found = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _FIND_LOADER], capture_output=True, check=False
    )
    loader = Path(os.fsdecode(found.stdout.strip()))
    if not loader.is_file() or _LAYERS_VARIABLE.encode() in loader.read_bytes():
        return ""
    return f"the OpenCL loader {loader} does not support layers: use ocl-icd 2.3 or later"
