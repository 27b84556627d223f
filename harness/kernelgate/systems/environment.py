"""The environment in which a foreign process sees its target's device, and no other."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from kernelgate.backends import descriptors
from kernelgate.config.model import Exposure, Target
from kernelgate.errors import KernelgateError, ToolchainError
from kernelgate.results.model import TargetRecord


@contextmanager
def exposing(target: Target, record: TargetRecord) -> Iterator[dict[str, str]]:
    """The whole environment for a ready target. Raises `ToolchainError` if there can be none."""
    descriptor = descriptors()[target.backend]
    if target.sanitize:
        raise ToolchainError(
            f"{target.name} is sanitized, and a sanitizer's findings in a foreign process cannot "
            "be seen: its tests would pass unchecked"
        )
    variables: dict[str, str | None] = dict(os.environ)
    for each in descriptors().values():
        variables |= each.exposure.hide if each.exposure else {}
    variables |= (descriptor.prepare(target) if descriptor.prepare else target).env
    if not target.compile_only:
        variables |= _showing(descriptor.exposure, target, record)
    variables["KERNELGATE_TARGET"] = target.name
    yield {name: value for name, value in variables.items() if value is not None}


def _showing(
    exposure: Exposure | None, target: Target, record: TargetRecord
) -> Mapping[str, str | None]:
    # It brings numpy, which a controller without systems starts sooner without.
    from kernelgate.device.api import open_device

    problem = f"a foreign process cannot be held to the device of {target.name}"
    if exposure is None:
        raise ToolchainError(f"{problem}: the {target.backend} backend has no way to do so")
    try:
        with open_device(target) as device:
            if record.device and device.name != record.device.name:
                raise ToolchainError(f"a new device process chose {device.name}")
            return device.call(exposure.show)
    except KernelgateError as error:
        raise ToolchainError(f"{problem}: {error}") from None
