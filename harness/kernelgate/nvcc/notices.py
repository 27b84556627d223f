"""What the stand-in tells a run that started it. CMake hides much of what a compiler prints."""

import os
import sys
from contextlib import suppress
from pathlib import Path

#: In the watch folder. It exists once the stand-in has been called, and has a notice on each line.
NOTICES = "nvcc-notices"


def note_call() -> None:
    _append("")


def notify(line: str) -> None:
    """Show the line here, and in Kernelgate's own terminal."""
    print(f"kernelgate nvcc: {line}", file=sys.stderr, flush=True)
    _append(f"{line}\n")


def _append(text: str) -> None:
    if folder := os.environ.get("KERNELGATE_WATCH"):
        with suppress(OSError), Path(folder, NOTICES).open("a") as notices:
            notices.write(text)
