"""The commands and their flags."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kernelgate import __version__
from kernelgate.config import limits

_EXIT_CODES = """exit codes:
  0  green
  1  a case is red, or coverage is below --coverage-fail-under
  2  bad usage or config
  3  no red case, but the environment is at fault, or nothing ran"""

_LEVELS = ("quick", "full", "exhaustive")
_SECONDS = {"h": 3600, "m": 60, "min": 60, "s": 1, "": 1}

_AddCommand = Callable[[str, str], argparse.ArgumentParser]


class _Parser(argparse.ArgumentParser):
    """argparse would take the first word after `--` for an optional positional, such as CONFIG."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self.get_default("program") is None or "--" not in args:
            return super().parse_known_args(args, namespace)
        at = args.index("--")
        if not args[at + 1 :]:
            self.error("a command must follow --")
        parsed, rest = super().parse_known_args(args[:at], namespace)
        parsed.program = tuple(args[at + 1 :])
        return parsed, rest


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="kernelgate",
        description="Build and run a kernel system on every target, and report what really ran.",
        epilog=_EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"kernelgate {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def add_command(name: str, summary: str) -> argparse.ArgumentParser:
        # An abbreviated flag in a script would break when a like one is added.
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    for define in (
        _run,
        _build,
        _mutate,
        _record,
        _devices,
        _report,
        _diff,
        _accept,
        _repro,
        _init,
    ):
        define(add_command)
    add_command("nvcc", "build a CUDA program as nvcc does, to run on the llvm backend")
    return parser


def _run(add_command: _AddCommand) -> None:
    command = add_command("run", "run the suites on every target, and write the reports")
    command.set_defaults(program=(), build=None)
    command.usage = "%(prog)s [CONFIG] [OPTION]... [-- COMMAND...]"
    command.epilog = (
        "A COMMAND takes the place of the suites. It runs on the first available OpenCL target,"
        " and the other targets replay its launches."
    )
    _matrix_arguments(command)
    add = command.add_argument
    add("--suite", **_repeated("NAME_OR_PATH"), help="a bundled suite, or a folder or test file")
    add("--level", choices=_LEVELS, type=str.lower, default="quick", help="default: quick")
    add("--seed", metavar="N", type=int, default=0, help="of the tests' inputs (default: 0)")
    budget = "generate kernels for this long, such as 90s, 10m or 1h"
    add("--budget", metavar="TIME", type=_seconds, default=0.0, help=budget)
    add("--repeat", **_count(1), help="run each case N times, to hunt races")
    add("--coverage", action="store_true", help="measure kernels' lines and branches, on llvm")
    _coverage_gate(command)
    _case_arguments(command)


def _build(add_command: _AddCommand) -> None:
    summary = "build every kernel file under the paths on each target, and write the reports"
    command = add_command("build", summary)
    command.set_defaults(level="quick", seed=0, budget=0.0, repeat=1)
    command.set_defaults(coverage=False, coverage_fail_under=None)
    add = command.add_argument
    add("suite", metavar="PATH", nargs="+", help="a folder, a file, or a compile_commands.json")
    add("-I", dest="include_dirs", **_repeated("DIR"), help="search here for includes")
    add("-D", dest="defines", **_repeated("NAME[=VALUE]"), type=_macro, help="define a macro")
    found = "for each file's flags (default: the nearest above it, also in build/)"
    add("-p", "--compile-commands", metavar="FILE", default="", help=found)
    add("--config", metavar="CONFIG", help="for its targets (default: ./kernelgate.yaml, if any)")
    add("--target", **_repeated("NAME"), help="use this target, and require it")
    _case_arguments(command)


def _case_arguments(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-k", dest="keyword", metavar="EXPR", default="", help="cases whose id or target matches")
    add("--case", **_repeated("ID"), help="this case, or all of this test or file")
    add("-n", "--workers", type=_workers, help="default: one for each core; 0 runs in this process")
    add("--out", metavar="DIR", type=Path, help="for the reports (default: reports/latest)")
    add("--known", **_repeated("FILE"), help="more known failures: YAML, or a fails.txt")
    add("--no-known", action="store_true", help="ignore the bundled known driver defects")
    add("--retries", **_count(0), help="rerun a red case up to N times, in a fresh process")
    add("--fail-on-flaky", action="store_true", help="a case that needed a retry is red")
    add("--give-up-after", **_count(0, 20), help="deaths in a row of a target (default: 20)")
    add("--shard", metavar="I/N", type=_shard, help="run the I-th of N parts, from 1")
    add("--resume", action="store_true", help="run only what the last run into --out left")
    add(
        "--tx",
        **_repeated("SPEC"),
        type=_worker_spec,
        help="an xdist worker, such as ssh=host; instead of -n",
    )
    _verbose(command)


def _verbose(command: argparse.ArgumentParser) -> None:
    whole = "print the whole summary, also if it does not fit on a screen"
    command.add_argument("-v", "--verbose", action="store_true", help=whole)


def _coverage_gate(command: argparse.ArgumentParser) -> None:
    gate = "fail unless N percent of the kernels' lines are reached"
    command.add_argument("--coverage-fail-under", metavar="N", type=_percent, help=gate)


def _mutate(add_command: _AddCommand) -> None:
    summary = "put small faults into the kernels, and show those that no test notices"
    command = add_command("mutate", summary)
    _matrix_arguments(command)
    add = command.add_argument
    add("--suite", **_repeated("NAME_OR_PATH"), help="a bundled suite, or a folder or test file")
    add("--level", choices=_LEVELS, type=str.lower, default="quick", help="default: quick")
    add("--seed", metavar="N", type=int, default=0, help="of the tests' inputs (default: 0)")
    add("-k", dest="keyword", metavar="EXPR", default="", help="cases whose id or target matches")
    add("--known", **_repeated("FILE"), help="more known failures: YAML, or a fails.txt")
    add("--file", **_repeated("PATH"), help="mutate only this file, folder or glob pattern")
    add("--since", metavar="REVISION", help="mutate only the lines that differ from this in git")
    again = "judge only what this mutants.json, or its folder, has as not noticed"
    add("--survivors", metavar="PATH", type=Path, help=again)
    budget = "start no mutant after this long, such as 90s, 10m or 1h"
    add("--budget", metavar="TIME", type=_seconds, help=budget)
    add("--fail-under", metavar="PERCENT", type=_percent, help="exit 1 if fewer are noticed")
    add("-n", "--workers", type=_workers, help="default: one for each core")
    add("--out", metavar="DIR", type=Path, help="for the reports (default: reports/latest)")
    _verbose(command)


def _record(add_command: _AddCommand) -> None:
    command = add_command("record", "run an OpenCL program, and keep its launches as a suite")
    command.set_defaults(program=())
    command.usage = "%(prog)s --out DIR -- COMMAND..."
    add = command.add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="a new folder, or a recording's")


def _devices(add_command: _AddCommand) -> None:
    summary = "show what each target found, chose and ignored, and its gates"
    command = add_command("devices", summary)
    _matrix_arguments(command)
    add = command.add_argument
    add("--json", action="store_true", help="print JSON")
    add("--check", action="store_true", help="exit 3 if a run would, for a target's fault")


def _report(add_command: _AddCommand) -> None:
    command = add_command("report", "merge runs or shards, and write their reports")
    add = command.add_argument
    add("runs", metavar="DIR", type=Path, nargs="+", help="a run's folder, or its results.json")
    add("--out", metavar="DIR", type=Path, required=True, help="for the merged reports")
    add("--config", metavar="CONFIG", help="each target that it requires must be there")
    _coverage_gate(command)
    _verbose(command)


def _diff(add_command: _AddCommand) -> None:
    add = add_command(
        "diff", "compare two runs, or two targets; exit 1 on a regression"
    ).add_argument
    add("old", metavar="OLD_DIR", type=Path, help="a run's folder, or its results.json")
    add("new", metavar="NEW_DIR", type=Path, nargs="?", help="with --targets, default: OLD_DIR")
    add("--targets", nargs=2, metavar=("OLD", "NEW"), help="compare these two targets")
    add("--out", metavar="PATH", type=Path, help="an .html file to write, or a folder for one")


def _accept(add_command: _AddCommand) -> None:
    add = add_command("accept", "write a run's failures as known failures").add_argument
    add("run", metavar="DIR", type=Path, help="a run's folder")
    add("--out", metavar="FILE", type=Path, required=True, help="the file to write or update")


def _repro(add_command: _AddCommand) -> None:
    add = add_command("repro", "write a folder that shows one case without Kernelgate").add_argument
    add("run", metavar="DIR", type=Path, help="a run's folder")
    add("case", metavar="CASE", help="the case's id")
    add("--target", metavar="NAME", help="needed if the case failed on several")
    add("--out", metavar="DIR", type=Path, required=True, help="a new or empty folder")
    add("--config", metavar="CONFIG", help="instead of the config that the run used")
    add("--suite", **_repeated("NAME_OR_PATH"), help="instead of the suites that the run used")


def _init(add_command: _AddCommand) -> None:
    add_command("init", "write a config and one kernel with its test into this folder")


def _matrix_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "config",
        metavar="CONFIG",
        nargs="?",
        help="a YAML file, or a bundled name such as cpu (default: ./kernelgate.yaml, if any)",
    )
    command.add_argument("--target", **_repeated("NAME"), help="use this target, and require it")


def _repeated(metavar: str) -> dict[str, Any]:
    return {"metavar": metavar, "action": "append", "default": []}


def _macro(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*(\([\w ,.]*\))?(=.*)?", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME or NAME=VALUE")
    return text


def _workers(text: str) -> int | None:
    if text == "auto":
        return None
    if not text.isdecimal() or int(text) > limits.WORKERS:
        message = f"{text!r} is not auto or a number from 0 to {limits.WORKERS}"
        raise argparse.ArgumentTypeError(message)
    return int(text)


def _worker_spec(text: str) -> str:
    count, star, _ = text.partition("*")
    if star and count.strip().isdecimal() and int(count) > limits.WORKERS:
        raise argparse.ArgumentTypeError(f"{text!r} starts over {limits.WORKERS} workers")
    return text


def _count(least: int, default: int | None = None) -> dict[str, Any]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} up")
        return int(text)

    return {"metavar": "N", "type": parse, "default": least if default is None else default}


def _seconds(text: str) -> float:
    part = r"([0-9]{1,6}(?:\.[0-9]+)?) *(h|min|m|s|$) *"
    parts = re.findall(part, lowered := text.strip().lower())
    seconds = sum(float(count) * _SECONDS[unit] for count, unit in parts)
    if not (re.fullmatch(f"(?:{part})+", lowered) and seconds):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time, such as 90s, 10m or 1h30m")
    return seconds


def _percent(text: str) -> float:
    number = re.fullmatch(r" *([0-9]{1,3}(?:\.[0-9]+)?) *%? *", text)
    if not number or float(number[1]) > 100:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage from 0 to 100")
    return float(number[1])


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 2/3")
    return int(index), int(count)
