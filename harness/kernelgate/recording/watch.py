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
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from kernelgate.recording.counts import CURRENT_TEST, LOGS, TESTS, Counts, Origin, read_counts
from kernelgate.recording.format import Caps, Recording

FOLDER_VARIABLE = "KERNELGATE_WATCH"


@dataclass(frozen=True)
class Watch:
    #: The scratch folder. It is removed when the context ends.
    folder: Path
    #: None if launches are only counted.
    caps: Caps | None

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        """`base`, with what makes a process load the OpenCL layer. The user's layers stay."""
        return {**base, FOLDER_VARIABLE: str(self.folder)}

    def mark(self, test: str | None) -> None:
        """From now on, launches in every watched process count for this test."""
        with (self.folder / TESTS).open("ab") as tests:
            tests.write(json.dumps(test).encode() + b"\n")
            mark = tests.tell()
        with (self.folder / CURRENT_TEST).open("r+b", buffering=0) as current:
            current.write(mark.to_bytes(8, "little"))

    def counts(self) -> Counts:
        """The launches so far, also of processes that crashed or still run."""
        return read_counts(self.folder)

    def save(self, folder: Path, test_of: Callable[[Origin], str]) -> Recording:
        """Write the recording, once the processes have ended. `test_of` gives each launch's test.

        An earlier recording in `folder` is replaced. Raises `ConfigError` if anything else is there.
        """
        raise NotImplementedError


@contextmanager
def watch(caps: Caps | None = None) -> Iterator[Watch]:
    """Count, and with `caps` record too. A layer that cannot be built is in `Counts.problems`."""
    with tempfile.TemporaryDirectory(prefix="kernelgate-", ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        (folder / LOGS).mkdir()
        (folder / TESTS).touch()
        (folder / CURRENT_TEST).write_bytes(bytes(8))
        yield Watch(folder, caps)
