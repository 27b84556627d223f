"""Chooses a launch's work-groups, and judges it against a device's limits and a kernel's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

from kernelgate.backends.protocol import Geometry, KernelNeeds, LocalMemory
from kernelgate.errors import LaunchError

Triple = tuple[int, int, int]

#: That of the widest type, `double16`.
LOCAL_ALIGNMENT = 128
_PREFERRED_ITEMS = 256


@dataclass(frozen=True)
class Limits:
    #: Work-items in a group: in all, and along each dimension.
    items: int
    local_size: Triple
    #: Groups along each dimension.
    groups: Triple
    #: Bytes for each group, static and dynamic together. None: `plan_launch` does not judge it.
    local_memory: int | None = None
    #: Bytes of a kernel's own arrays, where that is less.
    static_local_memory: int | None = None
    #: Work-items of the whole range along each dimension.
    global_size: int | None = None
    #: Whose they are, for messages: "sm_90".
    origin: str = ""


@dataclass(frozen=True)
class Grid:
    local_size: Triple
    groups: Triple


def plan_launch(
    kernel: str, geometry: Geometry, limits: Limits, needs: KernelNeeds, local_bytes: int = 0
) -> Grid:
    """Raises `LaunchError`, which names the limit. `local_bytes` is for `__local` arguments."""
    grid = plan_grid(kernel, geometry, limits, needs.required_group_size)
    if needs.max_group_size is not None and prod(grid.local_size) > needs.max_group_size:
        # This refuses a size that was given, and chooses a smaller one where none was.
        own = replace(limits, items=needs.max_group_size, origin=needs.max_group_size_origin)
        grid = plan_grid(kernel, geometry, own, needs.required_group_size)
    static = needs.local_memory
    if limits.static_local_memory is not None:
        origin = f"{limits.origin}, for a kernel's own arrays"
        check_local_memory(kernel, static, limits.static_local_memory, origin)
    if limits.local_memory is not None:
        needed = static + local_bytes + geometry.shared_bytes
        check_local_memory(kernel, needed, limits.local_memory, limits.origin)
    return grid


def plan_grid(kernel: str, geometry: Geometry, limits: Limits, required: Triple | None) -> Grid:
    """Split a range into groups. `required` is the kernel's `reqd_work_group_size`."""
    extent = as_triple(geometry.global_size)
    if geometry.local_size is not None:
        local = as_triple(geometry.local_size)
    else:
        local = required or choose_local_size(extent, limits)

    def refuse(reason: str) -> LaunchError:
        return LaunchError(f"kernel {kernel}: {reason}")

    origin = _bracketed(limits.origin)
    if required and local != required:
        raise refuse(f"the local size is {local}, but its reqd_work_group_size is {required}")
    check_group_size(kernel, prod(local), limits.items, limits.origin)
    groups = as_triple([whole // part for whole, part in zip(extent, local, strict=True)])
    for d in range(3):
        if extent[d] % local[d]:
            raise refuse(f"the local size {local} does not divide the global size {extent}")
        if local[d] > limits.local_size[d]:
            raise refuse(
                f"a local size of {local[d]} in dimension {d} "
                f"is over the limit of {limits.local_size[d]}{origin}"
            )
        if groups[d] > limits.groups[d]:
            raise refuse(
                f"{groups[d]:,} groups in dimension {d} are over the limit of {limits.groups[d]:,}"
                f"{origin}; use larger groups, or put the longest extent in dimension 0"
            )
        if limits.global_size and extent[d] > limits.global_size:
            raise refuse(
                f"a global size of {extent[d]:,} in dimension {d} "
                f"is over the limit of {limits.global_size:,}{origin}"
            )
    return Grid(local, groups)


def check_group_size(kernel: str, items: int, limit: int, origin: str) -> None:
    if items > limit:
        raise LaunchError(
            f"kernel {kernel}: a group of {items} work-items is over the limit of {limit}"
            + _bracketed(origin)
        )


def check_local_memory(kernel: str, needed: int, limit: int, origin: str = "") -> None:
    if needed > limit:
        raise LaunchError(
            f"kernel {kernel}: {needed:,} bytes of local memory are over the limit of {limit:,}"
            + _bracketed(origin)
        )


def local_argument_bytes(arguments: Sequence[object]) -> int:
    """The least that a launch's `__local` arguments take. A runtime may add padding."""
    return sum(each.nbytes for each in arguments if isinstance(each, LocalMemory))


def lay_out_local_arguments(arguments: Sequence[object]) -> tuple[list[int], int]:
    """Where each starts in a translated kernel's dynamic shared memory, and that memory's size."""
    offsets, end = [], 0
    for each in arguments:
        if isinstance(each, LocalMemory):
            offsets.append(round_up(end, LOCAL_ALIGNMENT))
            end = offsets[-1] + each.nbytes
    return offsets, end


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def as_triple(sizes: Sequence[int]) -> Triple:
    x, y, z = (*sizes, 1, 1)[:3]
    return x, y, z


def _bracketed(origin: str) -> str:
    return f" ({origin})" if origin else ""


def choose_local_size(extent: Triple, limits: Limits) -> Triple:
    """The least that keeps the number of groups legal, then grown from dimension 0 on."""
    divisors = [
        [n for n in range(1, min(whole, most) + 1) if whole % n == 0]
        for whole, most in zip(extent, limits.local_size, strict=True)
    ]
    local = [
        next((n for n in divisors[d] if extent[d] // n <= limits.groups[d]), 1) for d in range(3)
    ]
    for d in range(3):
        room = min(_PREFERRED_ITEMS, limits.items) // (prod(local) // local[d])
        local[d] = max([local[d], *(n for n in divisors[d] if n <= room)])
    return as_triple(local)
