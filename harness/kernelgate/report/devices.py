"""The output of `kernelgate devices`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from kernelgate.report.digest import GATE_WORDS, device_rows, further_facts, need_of
from kernelgate.report.screen import Screen
from kernelgate.report.text import counted
from kernelgate.results.model import GateRecord, TargetRecord, TargetState

if TYPE_CHECKING:
    from rich.console import Console

_GATE_STYLES = {True: "green", False: "yellow", None: "bold red"}


def print_devices(targets: Sequence[TargetRecord], notes: Sequence[str], console: Console) -> None:
    screen = Screen(console)
    with screen.writing():
        for target in targets:
            _print_target(screen, target)
            screen.line()
        for note in notes:
            screen.prose("note: ", note, "cyan")
        absent = [target.name for target in targets if target.state is TargetState.UNAVAILABLE]
        screen.line(
            (f"{len(targets) - len(absent)} of {counted(len(targets), 'target')} ready", "bold"),
            f"; unavailable: {', '.join(absent)}" if absent else "",
        )


def _print_target(screen: Screen, target: TargetRecord) -> None:
    ready = target.state is TargetState.READY
    state_style = "bold green" if ready else "bold yellow" if target.optional else "bold red"
    mode = f", {target.mode}" if target.mode else ""
    mode += f", prelude {target.prelude}" if target.prelude else ""
    screen.line(
        (target.name, "bold"),
        ": ",
        (target.state.value, state_style),
        f" ({need_of(target)}, backend {target.backend}{mode})",
    )
    if not ready:
        screen.prose("  why:    ", target.reason, "dim")
    if target.remedy:
        screen.verbatim("  remedy: ", target.remedy, "dim")
    for warning in target.warnings:
        screen.prose("  warning: ", warning, "bold yellow")
    for problem in target.problems:
        screen.prose("  problem: ", problem, "bold red")
    if target.device:
        _print_rows(screen, "chosen", device_rows(target.device))
        features = {"features": " ".join(target.device.features)} if target.device.features else {}
        _print_rows(screen, "facts", further_facts(target.device) | features)
    _print_gates(screen, target.gates)
    if target.ignored:
        screen.line(("  ignored", "bold"))
    for device in target.ignored:
        screen.line(f"    {device.name}")
        screen.prose("      ", device.reason)


def _print_rows(screen: Screen, title: str, rows: Mapping[str, str]) -> None:
    if rows:
        screen.line((f"  {title}", "bold"))
    width = max(map(screen.width_of, rows), default=0)
    for name, value in rows.items():
        screen.prose(f"    {screen.padded(name, width)}  ", value, "dim")


def _print_gates(screen: Screen, gates: Sequence[GateRecord]) -> None:
    if gates:
        screen.line(("  gates", "bold"))
    width = max((screen.width_of(gate.name) for gate in gates), default=0)
    for gate in gates:
        label = f"    {screen.padded(gate.name, width)}  {GATE_WORDS[gate.open]:<7}  "
        screen.prose(label, gate.reason, _GATE_STYLES[gate.open])
