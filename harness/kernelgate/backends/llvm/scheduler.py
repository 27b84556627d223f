"""Starts the work-item scheduler in native/scheduler.cpp, and explains why a launch stopped."""

import ctypes
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from ctypes import POINTER, Structure, c_char_p, c_long, c_uint, c_ulong, c_ushort, c_void_p
from dataclasses import dataclass
from itertools import groupby
from math import prod

from kernelgate.backends.llvm.checks import Checker
from kernelgate.backends.llvm.memory import STACK_SIZE, Pages, allocate_stacks
from kernelgate.backends.llvm.places import LaunchNames, Place
from kernelgate.backends.llvm.undefined import Finding
from kernelgate.errors import KernelgateError, LaunchError, SanitizerFinding

#: As on a GPU.
MAX_GROUP_SIZE = 1024
#: What scheduler.cpp has room for. It is PoCL's limit, which recorded programs may have used.
MOST_ITEMS = 4096
#: How many groups can be alive at once, as in residents.cpp.
MOST_RESIDENT = 1024
_RUNS_SHOWN = 4
_MOST_CALLS = 8
_MOST_CALLERS = 32

#: An address and a size in bytes.
Span = tuple[int, int]
#: Gives the user's lines for return addresses.
Locate = Callable[[Sequence[int]], Place]


class KernelEntry(Structure):
    _fields_ = (("function", c_void_p), ("call", c_void_p), ("parameter_sizes", POINTER(c_ulong)))


class _Range(Structure):
    _fields_ = (
        ("work_dim", c_ulong),
        ("local_size", c_ulong * 3),
        ("num_groups", c_ulong * 3),
        ("global_offset", c_ulong * 3),
    )


class _Span(Structure):
    _fields_ = (("start", c_void_p), ("size", c_ulong))


class Item(Structure):
    _fields_ = (
        ("file", c_char_p),
        ("line", c_long),
        ("stack", c_void_p),
        ("local_id", c_ulong),
        ("route", c_ulong),
        ("index", c_ushort),
        ("fences", c_ushort),
        ("depth", c_uint),
        ("calls", c_ushort * _MOST_CALLS),
    )


class _Wait(Structure):
    _fields_ = (("file", c_char_p), ("line", c_long), ("callers", c_void_p * _MOST_CALLERS))


class Request(Structure):
    _fields_ = (
        ("range", _Range),
        ("kernel", POINTER(KernelEntry)),
        ("arguments", POINTER(c_char_p)),
        ("local_memory", POINTER(_Span)),
        ("local_memory_count", c_ulong),
        ("stacks", c_void_p),
        ("stack_size", c_ulong),
        ("items", POINTER(Item)),
        ("group_order", c_void_p),
        ("checking", c_void_p),
        ("warp_size", c_ulong),
        ("cooperative", ctypes.c_bool),
        ("last_group", c_ulong),
        ("last_item", c_ulong),
        ("finding", Finding),
        ("signal", c_ulong),
        ("callers", c_void_p * _MOST_CALLERS),
        ("fault", c_char_p),
        ("waits", _Wait * 2),
    )


@dataclass(frozen=True)
class Launch:
    library: ctypes.CDLL
    entry: KernelEntry
    arguments: Sequence[bytes]
    local_memory: Sequence[Span]
    names: LaunchNames
    locate: Locate
    checker: Checker | None
    shuffled: bool
    global_offset: tuple[int, ...]
    #: The size of a sub-group. None is the one that the program was built for.
    warp_size: int | None = None
    #: Whether the blocks may meet at `grid.sync()`.
    cooperative: bool = False


class Scheduler:
    """Holds the stacks, which all programs share."""

    def __init__(self) -> None:
        self._items = (Item * MOST_ITEMS)()
        self._stacks: Pages | None = None

    def run(self, launch: Launch) -> None:
        grid, spans = launch.names.grid, launch.local_memory
        count, groups = prod(grid.local_size), prod(grid.groups)
        if launch.cooperative and groups > MOST_RESIDENT:
            raise LaunchError(
                f"kernel {launch.names.kernel}: a cooperative launch has at most "
                f"{MOST_RESIDENT:,} blocks, and this one has {groups:,}"
            )
        if self._stacks is None or len(self._stacks.view) < count * STACK_SIZE:
            self._stacks = allocate_stacks(count)
        order = Pages(8 * groups) if launch.shuffled else None
        request = Request(
            _Range(launch.names.dimensions, grid.local_size, grid.groups, launch.global_offset),
            ctypes.pointer(launch.entry),
            (c_char_p * len(launch.arguments))(*launch.arguments),
            (_Span * len(spans))(*(_Span(*span) for span in spans)),
            len(spans),
            self._stacks.address,
            STACK_SIZE,
            self._items,
            order.address if order else None,
            ctypes.addressof(launch.checker.request) if launch.checker else None,
            launch.warp_size or 0,
            launch.cooperative,
        )
        launch.library.kg_run.restype = ctypes.c_bool
        finished = launch.library.kg_run(ctypes.byref(request))
        turns = order.view.cast("Q") if order else range(groups)
        if launch.checker and (finding := launch.checker.finding(turns)):
            raise finding
        if not finished:
            fault = word_fault(request, self._items[:count], launch.names, launch.locate)
            if request.signal:
                print(fault, file=sys.stderr, flush=True)
                signal.signal(request.signal, signal.SIG_DFL)
                signal.raise_signal(request.signal)  # Nothing in this process can be trusted now.
            raise fault


def word_fault(
    request: Request, items: Sequence[Item], names: LaunchNames, locate: Locate
) -> KernelgateError:
    """Why a launch that no check of memory stopped did not finish."""
    who = names.item(request.last_item, request.last_group)
    callers = [each for each in request.callers if each]
    if request.signal:
        place = locate(callers)
        title = f"crash in kernel '{names.kernel}' at {names.line(place)}"
        return LaunchError("\n".join([title, *names.table([(place, who)])]))
    if request.finding.check:
        kind, values = request.finding.explain()
        place = locate(callers) or [request.finding.place]
        return names.finding(SanitizerFinding, kind, "", [(place, who)], values)
    group = names.group(request.last_group)
    if request.fault:
        text = request.fault.decode(errors="replace")
        for mark, wait in zip("\1\2", request.waits, strict=True):
            if mark in text:
                text = text.replace(mark, _users_line(wait, names, locate))
        what, _, details = text.partition("\n")
        lines = [f"kernel {names.kernel}: {what} in {group}", details]
    else:
        lines = [f"kernel {names.kernel}: barrier divergence in {group}", *_stops(items, names)]
    if not request.fault or request.fault.startswith(b"barrier divergence"):
        lines += _routes(items, names)
    return LaunchError("\n".join(lines))


def _users_line(wait: _Wait, names: LaunchNames, locate: Locate) -> str:
    """The call's own place, unless that is in a header of ours or the vendor's."""
    own = (wait.file.decode(errors="replace"), wait.line)
    place = locate([each for each in wait.callers if each])
    if not place or any(names.line([own]) == names.line([it]) for it in place):
        return f"{own[0]}:{own[1]}"
    return names.line(place)


def _stops(items: Sequence[Item], names: LaunchNames) -> list[str]:
    runs: dict[str, list[str]] = defaultdict(list)
    counts: dict[str, int] = defaultdict(int)
    for place, neighbours in groupby(items, _place):
        ids = [names.point(item.index, names.grid.local_size) for item in neighbours]
        runs[place].append(ids[0] if len(ids) == 1 else f"{ids[0]} to {ids[-1]}")
        counts[place] += len(ids)
    lines = []
    for place, found in runs.items():
        shown = ", ".join(found[:_RUNS_SHOWN]) + (", ..." if len(found) > _RUNS_SHOWN else "")
        lines.append(f"  {counts[place]} of {len(items)} work-items {place}: {shown}")
    return lines


def _place(item: Item) -> str:
    if not item.stack:
        return "finished"
    return f"stopped at the barrier at {item.file.decode(errors='replace')}:{item.line}"


def _routes(items: Sequence[Item], names: LaunchNames) -> list[str]:
    """For work-items that wait on one line, and were called there from different places."""
    waiting = [item for item in items if item.depth]
    first = next(iter(waiting), None)
    other = next((item for item in waiting if first and item.route != first.route), None)
    if not (first and other) or _place(first) != _place(other):
        return []
    rows = [
        (
            [line for site in item.calls[: item.depth][::-1] for line in names.sites[site]],
            f"{names.item_word} {names.point(item.index, names.grid.local_size)} waits",
        )
        for item in (first, other)
    ]
    return ["they came to it by different routes:", *names.table(rows)]
