"""The files in which whole programs count their kernels' lines, one for each module and process.

They lie in a folder of the watch folder that only a run with coverage makes. Each has the number of
its counts, the counts, and their `description`. native/modules.cpp maps it, so it outlives a crash.
"""

import json
import os
import struct
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from kernelgate.backends.protocol import Counters
from kernelgate.recording.watch import FOLDER_VARIABLE

#: Makes the stand-in build with counters. Such a program also runs where nobody reads them.
VARIABLE = "KERNELGATE_COVERAGE"
FOLDER = "coverage"


def description(counters: Counters | None, source: str) -> str:
    """One line. Of a module without counters, it gives the source's name."""
    return json.dumps(vars(counters) if counters else source)


def note_built(counters: Counters) -> None:
    """So a program that no test runs counts too. CMake's trial programs are not the user's."""
    if (watched := os.environ.get(FOLDER_VARIABLE)) and "CMakeFiles" not in Path.cwd().parts:
        with (
            suppress(OSError),
            tempfile.NamedTemporaryFile(dir=Path(watched, FOLDER), delete=False) as file,
        ):
            file.write(struct.pack(f"Q{8 * counters.size}x", counters.size))
            file.write(description(counters, "").encode())


def read_counts(watched: Path) -> Iterator[tuple[Counters | str, Sequence[int]]]:
    """Raises `ValueError` for a file that was cut short."""
    for path in (watched / FOLDER).iterdir():
        content = path.read_bytes()
        end = 8 + 8 * int.from_bytes(content[:8], "little")
        described = json.loads(content[end:])
        counters = Counters(**described) if isinstance(described, dict) else described
        yield counters, memoryview(content[8:end]).cast("Q").tolist()
