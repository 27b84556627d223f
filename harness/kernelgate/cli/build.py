"""`kernelgate build`: a run whose cases are kernel files."""

from argparse import Namespace
from pathlib import Path

from kernelgate.cli import run
from kernelgate.config.compile_commands import NAME
from kernelgate.config.model import BuildRequest


def main(arguments: Namespace) -> int:
    listed = next((word for word in arguments.suite if Path(word).name == NAME), "")
    arguments.program = ()
    arguments.build = BuildRequest(
        tuple(arguments.include_dirs),
        tuple(arguments.defines),
        arguments.compile_commands or listed,
    )
    return run.main(arguments)
