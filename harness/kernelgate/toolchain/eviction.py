"""Keeping the cache under its size limit, by deleting what has gone unused for longest."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kernelgate.errors import ConfigError

SIZE_VARIABLE = "KERNELGATE_CACHE_SIZE"
_DEFAULT_SIZE = "2 GiB"
_UNITS = {"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}

# The folder may be shared with other programs, so only these names are ever deleted. The stamps
# of systems' builds stay: they are empty, and guard against a false pass.
_FOLDERS = ("llvm", "cuda", "hip", "sycl", "recording", "nvcc")
#: Read whole, so one can go at any time.
_ENTRY = re.compile(r"(?!locks/)\w+/[0-9a-f]{64}")
#: Users' programs load it, and `make` would not know to build them again. It only counts.
_RUNTIME = re.compile(r"nvcc/libkernelgate-cudart-.+")
#: A running build may name these by their paths.
_USED_IN_PLACE = re.compile(
    r"\w+/tmp\w+\.part|locks/[0-9a-f]{64}|ld-[0-9a-f]{16}"
    r"|nvcc/([0-9a-f]+\.o|(toolkit|libraries|libkernelgate)-.+|tmp\w{8})"
)
_IN_PLACE_SECONDS = 7 * 24 * 3600


class _Item(NamedTuple):
    used: float
    size: int
    path: str
    may_go: bool


def size_limit() -> int:
    text = os.environ.get(SIZE_VARIABLE, "").strip() or _DEFAULT_SIZE
    if not (size := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) *([kmgt])(?:i?b)?", text.lower())):
        raise ConfigError(
            f"{SIZE_VARIABLE} is {text!r:.60}; give a size with its unit, such as 500 MiB or 2 GiB"
        )
    return int(float(size[1]) * _UNITS[size[2]])


def evict(folder: Path, interval: float = 0) -> None:
    """Does nothing if the cache has not changed, or was measured in the last `interval` seconds."""
    limit, stamp = size_limit(), folder / "kernelgate-measured"
    with suppress(OSError):
        measured = stamp.stat().st_mtime
        changed = max(each.stat().st_mtime for each in _subfolders(folder) or [folder])
        if stamp.read_bytes() == b"%d" % limit and (
            changed < measured or 0 <= time.time() - measured < interval
        ):
            return
    with suppress(OSError):
        stamp.write_bytes(b"%d" % limit)
        items = sorted(_items(folder))
        excess = sum(item.size for item in items) - limit
        for item in items:
            if excess > 0 and item.may_go:
                with suppress(OSError):
                    _delete(Path(item.path))
                    excess -= item.size


def _subfolders(folder: Path) -> list[Path]:
    return list(filter(Path.is_dir, map(folder.joinpath, _FOLDERS)))


def _items(folder: Path) -> Iterator[_Item]:
    for parent in (folder, *_subfolders(folder), *folder.glob("locks/")):
        prefix = "" if parent == folder else f"{parent.name}/"
        for each in list(os.scandir(parent)):
            with suppress(OSError):  # Another process has just deleted it.
                name, status = prefix + each.name, each.stat(follow_symlinks=False)
                if (is_entry := bool(_ENTRY.fullmatch(name))) or _RUNTIME.fullmatch(name):
                    yield _Item(status.st_mtime, status.st_size, each.path, may_go=is_entry)
                elif _USED_IN_PLACE.fullmatch(name):
                    yield _used_in_place(Path(each.path))


def _used_in_place(path: Path) -> _Item:
    """Linux notes a day's first read of a file. That of a folder may be this module's own."""
    files = [each.lstat() for each in (path, *path.rglob("*")) if _is_plain_file(each)]
    used = max([path.lstat().st_mtime, *(each.st_atime for each in files)])
    size = sum(each.st_size for each in files)
    return _Item(used, size, str(path), may_go=time.time() - used > _IN_PLACE_SECONDS)


def _is_plain_file(path: Path) -> bool:
    return not path.is_symlink() and path.is_file()


def _delete(path: Path) -> None:
    if path.is_dir():
        # Under its own name, half a folder would pass for a whole one.
        shutil.rmtree(path.rename(path.with_name(f"{path.name}.{os.getpid()}")))
    else:
        path.unlink(missing_ok=True)
