"""How a repro folder compiles a kernel with DPC++, and runs it."""

import json
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from kernelgate.backends.groups import as_triple
from kernelgate.backends.protocol import Geometry
from kernelgate.backends.sycl.library import Library, SyclError
from kernelgate.backends.sycl.queue import Kernel, Queue
from kernelgate.backends.sycl.spirv import entry_points
from kernelgate.backends.sycl.toolchain import build_runtime, compile_text, find_compiler
from kernelgate.errors import BuildError, ToolchainError

# As seen from this file's copy in support/backends/sycl.
_PROGRAMS = Path(__file__).resolve().parents[3] / "programs"


class Runtime:
    faults: tuple[type[Exception], ...] = (SyclError,)

    @staticmethod
    def add_options(parser: ArgumentParser) -> None:
        parser.add_argument("--compiler", help="default: the recorded one, else PATH's icpx")
        parser.add_argument("--device", type=int, help="an index; default: the recorded device")

    def __init__(self, recorded: Mapping[str, str], options: Namespace) -> None:
        recipe = next(_PROGRAMS.glob("*/build.json"), None)
        if recipe is None:
            raise ToolchainError("the case built no program, and SYCL's runtime comes with one")
        named = options.compiler or shutil.which(json.loads(recipe.read_bytes())["compiler"])
        self._compiler = str(Path(find_compiler(named)).absolute())
        library = Library(build_runtime(self._compiler, _PROGRAMS / "include" / "runtime.cpp"))
        devices = [library.describe(index) for index in range(library.fetch("count_devices"))]
        ours = [i for i, each in enumerate(devices) if each["platform"] == recorded["platform"]]
        ours.sort(key=lambda i: devices[i]["name"] != recorded["name"])
        index = next(iter(ours), None) if options.device is None else options.device
        if index is None or index not in range(len(devices)):
            found = ", ".join(f"{i}: {each['name']}" for i, each in enumerate(devices))
            raise ToolchainError(f"no such SYCL device; choose with --device from [{found}]")
        self.name, self.version = devices[index]["name"], devices[index]["driver"]
        self._queue = Queue(library, index)

    def build(self, folder: Path, recipe: Mapping[str, Any]) -> Any:
        with chdir(folder):
            text = Path(recipe["source"]).read_text("utf-8", "surrogateescape")
            spirv, log = compile_text(self._compiler, recipe["flags"], text)
        if spirv is None:
            raise BuildError(log)
        kernels = {}
        for index, entry in entry_points(spirv).items():
            name, size = (recipe["kernels"][index][key] for key in ("name", "required_group_size"))
            kernels[name] = Kernel(name, entry.symbol, size and as_triple(size), entry.local_bytes)
        return self._queue.load(recipe["source"], spirv) if kernels else None, kernels

    def allocate(self, size: int, start: int) -> tuple[Any, Any]:
        buffer = self._queue.allocate(size, start)
        return buffer, buffer

    def write(self, whole: Any, offset: int, data: Any) -> None:
        self._queue.write(whole, offset, data.data)

    def read(self, whole: Any, offset: int, into: Any) -> None:
        self._queue.read(whole, offset, into.data)

    def launch(self, program: Any, name: str, arguments: Sequence[Any], sizes: Geometry) -> None:
        bundle, kernels = program
        self._queue.run(bundle, kernels[name], arguments, sizes)
