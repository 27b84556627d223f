"""The console that commands print on."""

import contextlib
import os
import sys
from collections.abc import Iterator

from rich.console import Console


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """`kernelgate run | head` still writes its reports, and exits with its verdict."""
        self.quiet = True


@contextlib.contextmanager
def open_console() -> Iterator[Console]:
    """Standard output, by a descriptor of its own: pytest redirects the usual one."""
    try:
        descriptor = os.dup(sys.stdout.fileno())
    except (AttributeError, OSError):  # A caller has replaced or closed it.
        yield _Console(highlight=False)
        return
    sys.stdout.flush()
    stream = os.fdopen(descriptor, "w", encoding=sys.stdout.encoding, errors="backslashreplace")
    try:
        yield _Console(file=stream, highlight=False)
    finally:
        with contextlib.suppress(OSError):
            stream.close()
