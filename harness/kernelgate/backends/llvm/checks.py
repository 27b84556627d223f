"""What native/checks/memory.cpp is told of a launch, and its findings in words."""

import bisect
from collections.abc import Collection, Sequence
from ctypes import POINTER, Structure, addressof, c_int, c_ulong, c_void_p, cast
from dataclasses import dataclass
from math import prod

from kernelgate.backends.images import ImageLayout
from kernelgate.backends.llvm.instrument import Access
from kernelgate.backends.llvm.memory import Pages, Region
from kernelgate.backends.llvm.places import LaunchNames
from kernelgate.backends.protocol import Check
from kernelgate.errors import OutOfBoundsWrite, SanitizerFinding

_BITS = {Check.RACE: 1, Check.BOUNDS: 2, Check.UNINITIALISED: 4, Check.ALIGNMENT: 8}
_NULL_REACH = 1 << 22
_VERBS = {
    Access.READ: "reads",
    Access.FLAG_READ: "reads",
    Access.WRITE: "writes",
    Access.FLAG_WRITE: "writes",
    Access.ATOMIC: "updates atomically",
    Access.BLOCK_ATOMIC: "updates atomically",
}


class _Access(Structure):
    _fields_ = (("site", c_ulong), ("kind", c_ulong), ("item", c_ulong), ("time", c_ulong))


class Report(Structure):
    _fields_ = (
        ("check", c_ulong),
        ("region", c_void_p),
        ("address", c_ulong),
        ("size", c_ulong),
        ("later", _Access),
        ("earlier", _Access),
        ("barrier_between", c_ulong),
        ("pixel", c_int * 4),
    )


class _Checking(Structure):
    _fields_ = (
        ("checks", c_ulong),
        ("regions", POINTER(c_void_p)),
        ("region_count", c_ulong),
        ("group_starts", POINTER(c_ulong)),
        ("report", Report),
        ("select", c_void_p),
    )


@dataclass(frozen=True)
class Memory:
    """A buffer or a variable that a kernel may touch."""

    region: Region
    #: Such as "buffer 'x'".
    name: str
    #: None for a type that we do not know.
    element_size: int | None
    #: For an image: its layout, and the address of its first pixel.
    image: tuple[ImageLayout, int] | None = None
    #: What made it, if it starts unwritten.
    maker: str = "device.empty"


def check_bits(checks: Collection[Check]) -> int:
    return sum(_BITS[each] for each in set(checks))


class Checker:
    """The checks of one launch."""

    def __init__(
        self, checks: Collection[Check], memories: Sequence[Memory], names: LaunchNames
    ) -> None:
        self._names = names
        self._memories = {addressof(each.region): each for each in reversed(memories)}
        self._group_starts = Pages(8 * prod(names.grid.groups))
        self.request = _Checking(
            check_bits(checks),
            (c_void_p * len(self._memories))(*self._memories),
            len(self._memories),
            cast(self._group_starts.address, POINTER(c_ulong)),
        )

    def finding(self, group_order: Sequence[int]) -> SanitizerFinding | None:
        """`group_order` has the groups' numbers, in the order of their turns."""
        report = self.request.report
        if not report.check:
            return None
        starts = self._group_starts.view.cast("Q")
        memory = self._memories.get(report.region)
        return word_report(report, memory, self._names, starts, group_order)


def word_report(
    report: Report,
    memory: Memory | None,
    names: LaunchNames,
    group_starts: Sequence[int],
    group_order: Sequence[int],
    stray: tuple[str, str] | None = None,
) -> SanitizerFinding:
    """`stray` is a better kind and reason for an access outside all memory, if the caller knows."""
    check = next(each for each, bit in _BITS.items() if bit == report.check)
    accesses = [report.earlier, report.later] if check is Check.RACE else [report.later]
    # Groups that never started have a time of zero.
    turns = [bisect.bisect(group_starts, a.time, key=lambda t: t or 1 << 64) - 1 for a in accesses]
    rows = [
        (names.sites[each.site], f"{names.item(each.item, group_order[turn])} {_VERBS[each.kind]}")
        for each, turn in zip(accesses, turns, strict=True)
    ]
    writes = report.later.kind >= Access.WRITE
    kind = {
        Check.RACE: "data race",
        Check.BOUNDS: f"out-of-bounds {'write' if writes else 'read'}",
        Check.UNINITIALISED: "uninitialised read",
        Check.ALIGNMENT: "misaligned access",
    }[check]
    where = f", on {_element(memory, report)}" if memory else ""
    kind, why = stray or (kind, _why(report, check, memory, names.group_word, len(set(turns)) == 1))
    error = OutOfBoundsWrite if check is Check.BOUNDS and writes else SanitizerFinding
    return names.finding(error, kind, where, rows, why)


def _why(report: Report, check: Check, memory: Memory | None, group: str, same_group: bool) -> str:
    if memory is None and report.address < _NULL_REACH:
        return f"the pointer is null: the address is {report.address:#x}"
    if memory is None:
        return f"the address {report.address:#x} is in no buffer or variable"
    local = memory.region.space == Region.LOCAL
    match check:
        case Check.BOUNDS if memory.image and not report.address:
            layout = memory.image[0]
            layers = f" in each of {layout.layers} layers" if layout.layers else ""
            return f"it has {' x '.join(map(str, layout.size))} pixels{layers}"
        case Check.BOUNDS if memory.element_size:
            count = memory.region.size // memory.element_size
            return f"it has {count:,} element{'s' * (count != 1)}"
        case Check.BOUNDS:
            return f"it has {memory.region.size:,} bytes"
        case Check.ALIGNMENT:
            needed, past = report.size, report.address % report.size
            return f"the access needs a multiple of {needed} bytes, and is {past} past one"
        case Check.UNINITIALISED if local:
            return f"nothing in this {group} has written it"
        case Check.UNINITIALISED:
            return f"nothing has written it since {memory.maker} made it"
    if not same_group:
        return f"they are in different {group}s, and no fence and flag order them"
    if report.barrier_between:
        flag = "CLK_LOCAL_MEM_FENCE" if local else "CLK_GLOBAL_MEM_FENCE"
        return f"no barrier between them has {flag}"
    return "no barrier lies between them"


def _pixel(layout: ImageLayout, start: int, report: Report) -> str:
    *point, layer = report.pixel
    if report.address:
        layer = (report.address - start) // layout.pixel_bytes
        for axis, size in enumerate(layout.size):
            layer, point[axis] = divmod(layer, size)
    place = point[0] if len(layout.size) == 1 else tuple(point[: len(layout.size)])
    return f"pixel {place}" + (f" of layer {layer}" if layout.layers else "")


def _element(memory: Memory, report: Report) -> str:
    if memory.image:
        return f"{memory.name}, {_pixel(*memory.image, report)}"
    address, access_size = report.address, report.size
    offset = (address - memory.region.start + (1 << 63)) % (1 << 64) - (1 << 63)
    if access_size < memory.region.size == memory.element_size:  # A struct that is no array.
        return f"{memory.name}, byte {offset}"
    if size := memory.element_size:
        return f"{memory.name}, element {offset // size}"
    # The size of the access is the best guess at that of an element.
    return f"{memory.name}, element {offset // access_size} (byte {offset})"
