"""The commands and their flags."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kernelgate import __version__

_EXIT_CODES = """exit codes:
  0  green
  1  a case is red
  2  bad usage or config
  3  no red case, but the environment is at fault, or nothing ran"""

_AddCommand = Callable[[str, str], argparse.ArgumentParser]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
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

    for define in (_run, _devices):
        define(add_command)
    return parser


def _run(add_command: _AddCommand) -> None:
    command = add_command("run", "run the suites on every target, and write the reports")
    _matrix_arguments(command)
    add = command.add_argument
    add("--suite", **_repeated("NAME_OR_PATH"), help="a bundled suite, or a folder or test file")
    add("-k", dest="keyword", metavar="EXPR", default="", help="cases whose id or target matches")
    add("--case", **_repeated("ID"), help="this case, or all of this test or file")
    add("-n", "--workers", type=_workers, help="default: one for each core; 0 runs in this process")
    levels = ("quick", "full", "exhaustive")
    add("--level", choices=levels, type=str.lower, default="quick", help="default: quick")
    add("--seed", metavar="N", type=int, default=0, help="of the tests' inputs (default: 0)")
    add("--out", metavar="DIR", type=Path, help="for the reports (default: reports/latest)")


def _devices(add_command: _AddCommand) -> None:
    command = add_command(
        "devices", "show what each target found, chose and ignored, and its gates"
    )
    _matrix_arguments(command)
    command.add_argument("--json", action="store_true", help="print JSON")
    command.add_argument(
        "--check", action="store_true", help="exit 3 if a run would, for a target's fault"
    )


def _matrix_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "config",
        metavar="CONFIG",
        nargs="?",
        help="a YAML file, or the bundled cpu, gpu or default (default: ./kernelgate.yaml, if any)",
    )
    command.add_argument("--target", **_repeated("NAME"), help="use this target, and require it")


def _repeated(metavar: str) -> dict[str, Any]:
    return {"metavar": metavar, "action": "append", "default": []}


def _workers(text: str) -> int | None:
    if text == "auto":
        return None
    if not text.isdecimal() or int(text) > 1024:
        raise argparse.ArgumentTypeError(f"{text!r} is not auto or a number from 0 to 1024")
    return int(text)
