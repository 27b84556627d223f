"""The output of `kernelgate devices`."""

from collections.abc import Mapping, Sequence

from rich.console import Console

from kernelgate.report.console import Printer
from kernelgate.report.digest import device_rows, further_facts, need_of
from kernelgate.report.text import counted
from kernelgate.results.model import GateRecord, TargetRecord, TargetState

_GATE_STYLES = {True: "green", False: "yellow", None: "bold red"}


def print_devices(targets: Sequence[TargetRecord], notes: Sequence[str], console: Console) -> None:
    printer = Printer(console)
    with printer.writing():
        for target in targets:
            _print_target(printer, target)
            printer.line()
        printer.remarks("note", notes)
        absent = [target.name for target in targets if target.state is TargetState.UNAVAILABLE]
        printer.line(
            (f"{len(targets) - len(absent)} of {counted(len(targets), 'target')} ready", "bold"),
            f"; unavailable: {', '.join(absent)}" if absent else "",
        )


def _print_target(printer: Printer, target: TargetRecord) -> None:
    ready = target.state is TargetState.READY
    state_style = "bold green" if ready else "bold yellow" if target.optional else "bold red"
    mode = f", {target.mode}" if target.mode else ""
    mode += f", prelude {target.prelude}" if target.prelude else ""
    printer.line(
        (target.name, "bold"),
        ": ",
        (target.state.value, state_style),
        f" ({need_of(target)}, backend {target.backend}{mode})",
    )
    if not ready:
        printer.prose("  why:    ", target.reason, "dim")
    if target.remedy:
        printer.verbatim("  remedy: ", target.remedy, "dim")
    printer.remarks("warning", target.warnings, "  ")
    printer.remarks("problem", target.problems, "  ")
    if target.device:
        _print_rows(printer, "chosen", device_rows(target.device))
        features = {"features": " ".join(target.device.features)} if target.device.features else {}
        _print_rows(printer, "facts", further_facts(target.device) | features)
    _print_gates(printer, target.gates)
    if target.ignored:
        printer.line(("  ignored", "bold"))
    for device in target.ignored:
        printer.line(f"    {device.name}")
        printer.prose("      ", device.reason)


def _print_rows(printer: Printer, title: str, rows: Mapping[str, str]) -> None:
    if rows:
        printer.line((f"  {title}", "bold"))
    width = max(map(printer.width_of, rows), default=0)
    for name, value in rows.items():
        printer.prose(f"    {printer.padded(name, width)}  ", value, "dim")


def _print_gates(printer: Printer, gates: Sequence[GateRecord]) -> None:
    if gates:
        printer.line(("  gates", "bold"))
    width = max((printer.width_of(gate.name) for gate in gates), default=0)
    for gate in gates:
        label = f"    {printer.padded(gate.name, width)}  {gate.state:<7}  "
        printer.prose(label, gate.reason, _GATE_STYLES[gate.open])
