"""How a repro folder compiles for an AMD architecture. It has nothing to launch."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kernelgate.backends.hip.toolchain import find_toolchain


class Runtime:
    faults: tuple[type[Exception], ...] = ()

    @staticmethod
    def add_options(parser: ArgumentParser) -> None:
        parser.add_argument("--compiler", help="the name or path of hipcc")

    def __init__(self, recorded: Mapping[str, str], options: Namespace) -> None:
        self.name = recorded["name"]
        self._toolchain = find_toolchain(options.compiler, self.name)
        self.version = f"HIP {self._toolchain.hip_version}"

    def build(self, folder: Path, recipe: Mapping[str, Any]) -> None:
        folders = [f"-isystem{folder / 'system'}", *(f"-I{folder / n}" for n in recipe["include"])]
        text = (folder / recipe["source"]).read_text("utf-8", "surrogateescape")
        self._toolchain.link(text, [*recipe["options"], *folders])
