"""A target's `limits` make its device a smaller one, whatever the backend."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

from kernelgate.backends import groups
from kernelgate.backends.protocol import Connection, Discovery, Geometry, KernelNeeds, Module
from kernelgate.errors import LaunchError

_ORIGIN = "the target's `limits`"
#: CUDA's limits, the tightest, so that the groups chosen here suit every backend.
_AXES, _GROUPS = (1024, 1024, 64), (2**31 - 1, 65535, 65535)


def narrow_facts(connection: Connection, limits: Mapping[str, int]) -> Connection:
    """The connection with lower facts, or an unavailable one if a limit is above its device's."""
    found = connection.discovery
    if not (found.device and limits):
        return connection
    facts = found.device.facts
    for fact, limit in limits.items():
        if isinstance(own := facts.values.get(fact), int) and limit > own:
            reason = (
                f"`limits` can only narrow a device, but its {fact} is {limit:,} "
                f"and {found.device.name} has {own:,}"
            )
            remedy = f"lower {fact} to {own} or less, or leave it out"
            return Connection(Discovery(None, reason, remedy, found.rejected, found.warnings))
    causes = {**facts.causes, **dict.fromkeys(limits, _ORIGIN)}
    facts = replace(facts, values={**facts.values, **limits}, causes=causes)
    device = replace(found.device, facts=facts)
    return replace(connection, discovery=replace(found, device=device))


def check_allocation(nbytes: int, limits: Mapping[str, int]) -> None:
    if nbytes > (most := limits.get("max_allocation", nbytes)):
        raise LaunchError(f"a buffer of {nbytes:,} bytes is over the limit of {most:,} ({_ORIGIN})")


def narrow_launch(
    module: Module,
    kernel: str,
    arguments: Sequence[object],
    geometry: Geometry,
    limits: Mapping[str, int],
) -> Geometry:
    """Refuses a launch that is over a limit, and chooses its groups if nothing else has."""
    if not limits:
        return geometry
    needs: KernelNeeds = getattr(module, "needs", {}).get(kernel, KernelNeeds())
    if most := limits.get("local_memory"):
        # A kernel takes dynamic memory in one way: OpenCL C's arguments, or CUDA's array.
        asked = groups.local_argument_bytes(arguments) or geometry.shared_bytes
        groups.check_local_memory(kernel, needs.local_memory + asked, most, _ORIGIN)
    if not (most := limits.get("max_group_size")):
        return geometry
    if given := geometry.local_size or needs.required_group_size:
        groups.check_group_size(kernel, prod(given), most, _ORIGIN)
        return geometry
    most = min(most, needs.max_group_size or most)
    extent = groups.as_triple(geometry.global_size)
    local = groups.choose_local_size(extent, groups.Limits(most, _AXES, _GROUPS))
    if prod(local) > most:  # The backend says whether it can take more groups than CUDA can.
        local = groups.choose_local_size(extent, groups.Limits(most, _AXES, (sys.maxsize,) * 3))
    return replace(geometry, local_size=local[: len(geometry.global_size)])
