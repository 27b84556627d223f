"""What a target's device process found becomes the target's record."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

from kernelgate.backends.protocol import Check, DeviceInfo, Discovery
from kernelgate.config.conditions import judge_all
from kernelgate.config.model import Target
from kernelgate.config.privacy import secret_mask
from kernelgate.device.host import DeviceHost
from kernelgate.results.model import (
    DeviceRecord,
    GateRecord,
    IgnoredDevice,
    TargetRecord,
    TargetState,
)


def probe_targets(targets: Sequence[Target]) -> list[TargetRecord]:
    """Look for each target's device, in device processes that end at once."""
    hosts = [DeviceHost(target) for target in targets]
    with ThreadPoolExecutor() as pool:
        try:
            return list(pool.map(_probe, hosts))
        except KeyboardInterrupt:
            for host in hosts:
                host.kill()
            raise


def _probe(host: DeviceHost) -> TargetRecord:
    try:
        return record_target(host.target, host.discovery)
    finally:
        host.stop()


def record_target(target: Target, discovery: Discovery) -> TargetRecord:
    device = discovery.device
    gates = _judge_gates(target, device) if device else ()
    mask = secret_mask([os.environ, target.env])  # A wrapper or a driver may print anything.
    return TargetRecord(
        name=target.name,
        backend=target.backend,
        state=TargetState.READY if device else TargetState.UNAVAILABLE,
        reason=mask(discovery.reason),
        device=_record_device(device) if device else None,
        optional=target.optional,
        remedy=discovery.remedy,
        gates=gates,
        ignored=tuple(IgnoredDevice(each.name, each.reason) for each in discovery.rejected),
        warnings=tuple(map(mask, discovery.warnings)),
        problems=_problems(target, device, gates) if device else (),
        compile_only=target.compile_only,
        sanitize=target.sanitize,
        prelude=target.prelude.name if target.prelude else "",
        checks=_checks(target),
    )


def _checks(target: Target) -> tuple[str, ...] | None:
    """A backend has checks if one of its options lists them."""
    for option in fields(target.options) if target.options else ():
        if option.type == tuple[Check, ...]:
            return tuple(
                each.value for each in Check if each in getattr(target.options, option.name)
            )
    return None


def _record_device(device: DeviceInfo) -> DeviceRecord:
    return DeviceRecord(
        name=device.name,
        type=device.type,
        driver=device.driver,
        platform=device.platform,
        driver_version=device.driver_version,
        facts={
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in device.facts.values.items()
        },
        features=tuple(sorted(device.facts.features)),
    )


def _judge_gates(target: Target, device: DeviceInfo) -> tuple[GateRecord, ...]:
    judged = {name: judge_all(each, device.facts) for name, each in target.gates.items()}
    return tuple(GateRecord(name, each.holds, each.reason) for name, each in judged.items())


def _problems(target: Target, device: DeviceInfo, gates: Sequence[GateRecord]) -> tuple[str, ...]:
    failed = [f"the query for {fact} failed: {why}" for fact, why in device.facts.failed.items()]
    for gate in gates:
        if gate.name in target.expects and not gate.open:
            failed.append(f"the expected gate {gate.name} is closed: {gate.reason}")
        elif gate.open is None and not device.facts.failed:
            failed.append(f"the gate {gate.name} cannot be judged: {gate.reason}")
    return tuple(failed)
