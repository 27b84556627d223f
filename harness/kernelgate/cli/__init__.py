"""The `kernelgate` command.

To add a command, give it arguments in `parser.py`, and a module here with `main(arguments)`.
A command's module is imported only when it runs, which keeps `--help` quick.
"""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from kernelgate.cli.parser import make_parser
from kernelgate.errors import ConfigError, KernelgateError

_USAGE, _ENVIRONMENT, _INTERRUPTED = 2, 3, 130


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else list(argv)
    if words[:1] == ["nvcc"]:  # argparse cannot read nvcc's flags.
        from kernelgate.nvcc.command import main as nvcc

        return nvcc(words[1:])
    arguments = make_parser().parse_args(argv)
    try:
        return int(_load(arguments.command).main(arguments))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _ENVIRONMENT
    except (KernelgateError, OSError) as error:
        from kernelgate.report.text import escape_ci

        said = str(error)
        if isinstance(error, OSError) and error.filename:
            said = f"{error.filename}: {error.strerror}"
        print(escape_ci(f"kernelgate: {said}"), file=sys.stderr)
        return _USAGE if isinstance(error, ConfigError) else _ENVIRONMENT
    except KeyboardInterrupt:
        print("kernelgate: interrupted", file=sys.stderr)
        return _INTERRUPTED


def _load(command: str) -> ModuleType:
    """Modules last to the end, so no collection need scan them, during the import or after it."""
    gc.disable()
    try:
        return import_module(f"{__name__}.{command}")
    finally:
        gc.freeze()
        gc.enable()
