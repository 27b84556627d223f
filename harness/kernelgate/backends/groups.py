"""Work-group sizes and local memory, for backends whose runtime leaves them to the caller."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from kernelgate.backends.protocol import Geometry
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


@dataclass(frozen=True)
class Grid:
    local_size: Triple
    groups: Triple


def plan_grid(kernel: str, geometry: Geometry, limits: Limits, required: Triple | None) -> Grid:
    """Split a range into groups. `required` is the kernel's `reqd_work_group_size`."""
    extent = as_triple(geometry.global_size)
    if geometry.local_size is not None:
        local = as_triple(geometry.local_size)
    else:
        local = required or _choose_local_size(extent, limits)

    def refuse(reason: str) -> LaunchError:
        return LaunchError(f"kernel {kernel}: {reason}")

    if required and local != required:
        raise refuse(f"the local size is {local}, but its reqd_work_group_size is {required}")
    if prod(local) > limits.items:
        raise refuse(f"a group of {prod(local)} work-items is over the limit of {limits.items}")
    groups = as_triple([whole // part for whole, part in zip(extent, local, strict=True)])
    for d in range(3):
        if extent[d] % local[d]:
            raise refuse(f"the local size {local} does not divide the global size {extent}")
        if local[d] > limits.local_size[d]:
            raise refuse(
                f"a local size of {local[d]} in dimension {d} "
                f"is over the limit of {limits.local_size[d]}"
            )
        if groups[d] > limits.groups[d]:
            raise refuse(
                f"{groups[d]:,} groups in dimension {d} are over the limit of {limits.groups[d]:,}"
                "; use larger groups, or put the longest extent in dimension 0"
            )
    return Grid(local, groups)


def check_local_memory(kernel: str, needed: int, limit: int) -> None:
    if needed > limit:
        raise LaunchError(
            f"kernel {kernel}: {needed:,} bytes of local memory are over the limit of {limit:,}"
        )


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def as_triple(sizes: Sequence[int]) -> Triple:
    x, y, z = (*sizes, 1, 1)[:3]
    return x, y, z


def _choose_local_size(extent: Triple, limits: Limits) -> Triple:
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
