"""Keeping what each compiler is given, for someone who must debug that compiler."""

import os
import shlex
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path

#: Names the folder. A repro script sets it for `--keep`.
KEEP_VARIABLE = "KERNELGATE_KEEP_DIR"
_SOURCE_SUFFIXES = (".cl", ".cpp", ".cu", ".hip")
_numbering = threading.Lock()


def keep_input(command: Sequence[str], text: bytes = b"") -> None:
    """Save a command with the text and the source files that it gets, before it can crash."""
    if not (root := os.environ.get(KEEP_VARIABLE)):
        return
    with _numbering:
        folder = Path(root, f"{len(list(Path(root).iterdir())) + 1:02}-{Path(command[0]).name}")
        folder.mkdir()
    (folder / "command.txt").write_bytes(os.fsencode(shlex.join(command)) + b"\n")
    if text:
        (folder / "input.txt").write_bytes(text)
    for word in command:
        if word.endswith(_SOURCE_SUFFIXES) and os.path.isfile(word):  # noqa: PTH113
            shutil.copy(word, folder)
