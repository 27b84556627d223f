"""Starts the work-item scheduler in native/scheduler.cpp, and explains what it reports."""

import ctypes
from collections import defaultdict
from collections.abc import Callable, Sequence
from ctypes import POINTER, Structure, c_char_p, c_long, c_ulong, c_ushort, c_void_p
from itertools import groupby
from math import prod
from pathlib import PurePath

from kernelgate.backends.groups import Grid
from kernelgate.backends.llvm.findings import Finding
from kernelgate.backends.llvm.memory import STACK_SIZE, Pages, allocate_stacks
from kernelgate.errors import LaunchError, SanitizerFinding

MAX_GROUP_SIZE = 1024
_RUNS_SHOWN = 4

#: An address and a size in bytes.
Span = tuple[int, int]


class KernelEntry(Structure):
    _fields_ = (("function", c_void_p), ("call", c_void_p), ("parameter_sizes", POINTER(c_ulong)))


class _Range(Structure):
    _fields_ = (("work_dim", c_ulong), ("local_size", c_ulong * 3), ("num_groups", c_ulong * 3))


class _Span(Structure):
    _fields_ = (("start", c_void_p), ("size", c_ulong))


class _Item(Structure):
    _fields_ = (
        ("file", c_char_p),
        ("line", c_long),
        ("stack", c_void_p),
        ("local_id", c_ushort * 4),
    )


class _Launch(Structure):
    _fields_ = (
        ("range", _Range),
        ("kernel", POINTER(KernelEntry)),
        ("arguments", POINTER(c_char_p)),
        ("local_memory", POINTER(_Span)),
        ("local_memory_count", c_ulong),
        ("stacks", c_void_p),
        ("stack_size", c_ulong),
        ("items", POINTER(_Item)),
        ("group_order", c_void_p),
        ("last_group", c_ulong * 3),
        ("finding", Finding),
        ("fault", c_char_p),
    )


class Scheduler:
    """Holds the stacks, which all programs share."""

    def __init__(self) -> None:
        self._items = (_Item * MAX_GROUP_SIZE)()
        self._stacks: Pages | None = None

    def run(
        self,
        library: ctypes.CDLL,
        name: str,
        kernel: KernelEntry,
        arguments: Sequence[bytes],
        local_memory: Sequence[Span],
        grid: Grid,
        dimensions: int,
        shuffled: bool,
        locate: Callable[[Finding], tuple[str, int]],
    ) -> None:
        count = prod(grid.local_size)
        if self._stacks is None or len(self._stacks.view) < count * STACK_SIZE:
            self._stacks = allocate_stacks(count)
        order = Pages(8 * prod(grid.groups)) if shuffled else None
        launch = _Launch(
            _Range(dimensions, grid.local_size, grid.groups),
            ctypes.pointer(kernel),
            (c_char_p * len(arguments))(*arguments),
            (_Span * len(local_memory))(*(_Span(*span) for span in local_memory)),
            len(local_memory),
            self._stacks.address,
            STACK_SIZE,
            self._items,
            order.address if order else None,
        )
        library.kg_run.restype = ctypes.c_bool
        if not library.kg_run(ctypes.byref(launch)):
            group = _point(launch.last_group[:dimensions])
            if (finding := launch.finding).check:
                (kind, values), (file, line) = finding.explain(), locate(finding)
                raise SanitizerFinding(
                    f"{kind} in kernel '{name}' at {PurePath(file).name}:{line}\n  {values}\n"
                    f"  in work-item {_point(finding.local_id[:dimensions])} of group {group}"
                )
            if launch.fault:
                what, _, details = launch.fault.decode(errors="replace").partition("\n")
                raise LaunchError(f"kernel {name}: {what} in block {group}\n{details}")
            raise LaunchError(
                f"kernel {name}: barrier divergence in group {group}\n"
                + _who_stopped_where(self._items[:count], dimensions)
            )


def _who_stopped_where(items: Sequence[_Item], dimensions: int) -> str:
    runs: dict[str, list[str]] = defaultdict(list)
    counts: dict[str, int] = defaultdict(int)
    for place, neighbours in groupby(items, _place):
        ids = [_point(item.local_id[:dimensions]) for item in neighbours]
        runs[place].append(ids[0] if len(ids) == 1 else f"{ids[0]} to {ids[-1]}")
        counts[place] += len(ids)
    lines = []
    for place, found in runs.items():
        shown = ", ".join(found[:_RUNS_SHOWN]) + (", ..." if len(found) > _RUNS_SHOWN else "")
        lines.append(f"  {counts[place]} of {len(items)} work-items {place}: {shown}")
    return "\n".join(lines)


def _place(item: _Item) -> str:
    if not item.stack:
        return "finished"
    return f"stopped at the barrier at {item.file.decode(errors='replace')}:{item.line}"


def _point(coordinates: Sequence[int]) -> str:
    return str(coordinates[0] if len(coordinates) == 1 else tuple(coordinates))
