"""The settings of two runs, and the facts of two targets, that differ."""

from typing import NamedTuple

from kernelgate.results.model import Run, TargetRecord


class Difference(NamedTuple):
    """A setting or a fact whose value changed. An empty value means that there is none."""

    subject: str
    name: str
    old: str
    new: str


def run_differences(old: Run, new: Run) -> list[Difference]:
    return _differences("run", _settings(old), _settings(new))


def target_differences(
    subject: str, old: TargetRecord | None, new: TargetRecord | None
) -> list[Difference]:
    if not (old and new and old.device and new.device):
        # With a device on one side only, its every fact would differ, and say nothing.
        return _differences(subject, {"state": _state(old)}, {"state": _state(new)})
    rows = _differences(subject, _identity(old), _identity(new))
    gates = [{gate.name: gate for gate in target.gates} for target in (old, new)]
    for name in gates[0] | gates[1]:
        pair = [side.get(name) for side in gates]
        if len({gate and gate.state for gate in pair}) > 1:
            was, now = (f"{gate.state}: {gate.reason}" if gate else "" for gate in pair)
            rows.append(Difference(subject, f"gate {name}", was, now))
    # Facts repeat the device's name and driver.
    told = {(row.old, row.new) for row in rows}
    facts = _differences(subject, old.device.facts, new.device.facts)
    rows += [row for row in facts if (row.old, row.new) not in told]
    had, has = set(old.device.features), set(new.device.features)
    if had != has:
        was, now = " ".join(sorted(had - has)), " ".join(sorted(has - had))
        rows.append(Difference(subject, "features on one side only", was, now))
    return rows


def _settings(run: Run) -> dict[str, str]:
    floor = run.policy.coverage_fail_under
    return {
        "seed": str(run.seed),
        "level": run.level.value,
        "suite source": run.suites_hash,
        "config": run.config_hash,
        "Kernelgate": run.kernelgate,
        "--target": ", ".join(run.selection.targets),
        "--suite": ", ".join(run.selection.suites),
        "-k": run.selection.keyword,
        "--case": ", ".join(run.selection.cases),
        "command": " ".join(run.selection.command),
        "--shard": str(run.shard or ""),
        "--known": ", ".join(run.policy.known),
        "--no-known": "on" if run.policy.no_known else "off",
        "--retries": str(run.policy.retries),
        "--repeat": str(run.policy.repeat),
        "--fail-on-flaky": "on" if run.policy.fail_on_flaky else "off",
        "--coverage-fail-under": "" if floor is None else f"{floor:g}",
    }


def _state(target: TargetRecord | None) -> str:
    if not target:
        return "not in the run"
    device = target.device
    return f"{target.state}: {f'{device.driver}, {device.name}' if device else target.reason}"


def _identity(target: TargetRecord) -> dict[str, str]:
    assert target.device
    return {
        "backend": target.backend,
        "mode": target.mode,
        "prelude": target.prelude,
        "checks turned off": ", ".join(target.unchecked),
        "device": target.device.name,
        "type": target.device.type,
        "platform": target.device.platform,
        "driver": target.device.driver,
        "driver version": target.device.driver_version,
    }


def _differences(subject: str, old: dict[str, str], new: dict[str, str]) -> list[Difference]:
    rows = (Difference(subject, name, old.get(name, ""), new.get(name, "")) for name in old | new)
    return [row for row in rows if row.old != row.new]
