"""What commands need before they start: a console, the matrix and the number of cores."""

import contextlib
import math
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console

from kernelgate.backends import descriptors
from kernelgate.matrix import load_matrix
from kernelgate.run.plan import Matrix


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


def matrix_from(arguments: Namespace) -> Matrix:
    return load_matrix(
        None if arguments.config is None else Path(arguments.config),
        descriptors(),
        targets=getattr(arguments, "target", ()),
        suites=getattr(arguments, "suite", ()),
        command=getattr(arguments, "program", ()),
        build=getattr(arguments, "build", None),
        known=getattr(arguments, "known", ()),
        bundled_known=not getattr(arguments, "no_known", False),
        environ=os.environ,
        cwd=Path.cwd(),
    )


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use. A container sees more than its quota allows."""
    cores = len(os.sched_getaffinity(0))
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, v1
        with contextlib.suppress(OSError, ValueError):  # No limit is spelt "max" or -1.
            quota, period = map(int, " ".join((cgroup / f).read_text() for f in files).split())
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores
