"""A target's `requires`, for any backend. One with several devices also chooses by it."""

from kernelgate.backends.protocol import Connection, Discovery, RejectedDevice
from kernelgate.config.conditions import judge_all
from kernelgate.config.model import Target


def enforce_requires(connection: Connection, target: Target) -> Connection:
    """The same connection, or an unavailable one if its device will not do."""
    found = connection.discovery
    if not found.device or (judgement := judge_all(target.requires, found.device.facts)).holds:
        return connection
    reason = f"{found.device.name} does not meet `requires`: {judgement.reason}"
    remedy = "change the target's `requires`, or the keys that choose its device or compiler"
    rejected = (*found.rejected, RejectedDevice(found.device.name, judgement.reason))
    return Connection(Discovery(None, reason, remedy, rejected, found.warnings))
