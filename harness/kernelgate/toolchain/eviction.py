"""Keeping the cache under its size limit, by deleting what has gone unused for longest."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from kernelgate.errors import ConfigError

SIZE_VARIABLE = "KERNELGATE_CACHE_SIZE"
_DEFAULT_SIZE = "2 GiB"
_UNITS = {"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}

# The folder may be shared with other programs, so only these names are ever deleted. The files
# of nvcc/ stay: they are small, and users' build folders and programs name them by their paths.
_FOLDERS = ("llvm", "cuda", "hip", "sycl", "recording")
#: An entry or a lock. An entry is read whole, so it can go at any time.
_DIGEST = re.compile(r"[0-9a-f]{64}")
_DRAFT = re.compile(r"[0-9a-f]{64}\.\w+\.part")
#: A lock or a draft of this age was left by a process that was killed.
_LEFT_SECONDS = 3600

#: When it was last used, its size and its path.
_File = tuple[float, int, str]


def size_limit() -> int:
    text = os.environ.get(SIZE_VARIABLE, "").strip() or _DEFAULT_SIZE
    if not (size := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) *([kmgt])(?:i?b)?", text.lower())):
        raise ConfigError(
            f"{SIZE_VARIABLE} is {text!r:.60}; give a size with its unit, such as 500 MiB or 2 GiB"
        )
    return int(float(size[1]) * _UNITS[size[2]])


def evict(folder: Path, interval: float = 0) -> None:
    """Measures the cache only if it has changed, and at most once in `interval` seconds."""
    limit, stamp = size_limit(), folder / "kernelgate-measured"
    _delete_left(_files([folder / "locks"], _DIGEST))
    parents = list(filter(os.path.isdir, map(folder.joinpath, _FOLDERS)))
    with suppress(OSError):
        measured = stamp.stat().st_mtime
        changed = max((each.stat().st_mtime for each in parents), default=0)
        if stamp.read_bytes() == b"%d" % limit and (
            changed < measured or 0 <= time.time() - measured < interval
        ):
            return
    with suppress(OSError):
        stamp.write_bytes(b"%d" % limit)
        _delete_left(_files(parents, _DRAFT))
        for _, size, path in sorted(_files(parents, _DIGEST), reverse=True):
            if (limit := limit - size) < 0:
                _delete(path)


def _files(parents: Iterable[Path], name: re.Pattern[str]) -> Iterator[_File]:
    for parent in parents:
        with suppress(OSError):
            for each in list(os.scandir(parent)):
                with suppress(OSError):  # Another process has just deleted it.
                    if name.fullmatch(each.name) and each.is_file(follow_symlinks=False):
                        yield each.stat().st_mtime, each.stat().st_size, each.path


def _delete_left(files: Iterable[_File]) -> None:
    for used, _, path in files:
        if time.time() - used > _LEFT_SECONDS:
            _delete(path)


def _delete(path: str) -> None:
    with suppress(OSError):
        Path(path).unlink()
