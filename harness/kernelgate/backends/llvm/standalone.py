"""How a repro folder compiles a kernel with clang, and runs it."""

import ctypes
import shutil
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from kernelgate.backends.groups import as_triple
from kernelgate.backends.llvm.cuda_program import CudaProgram
from kernelgate.backends.llvm.memory import HostBuffer
from kernelgate.backends.llvm.program import KernelInfo, Program, as_pointer
from kernelgate.backends.llvm.scheduler import Scheduler
from kernelgate.backends.llvm.toolchain import find_toolchain
from kernelgate.backends.protocol import Geometry
from kernelgate.errors import BuildError
from kernelgate.toolchain.compiler import run_compiler


class Runtime:
    faults: tuple[type[Exception], ...] = ()

    @staticmethod
    def add_options(parser: ArgumentParser) -> None:
        parser.add_argument("--clang", help="default: the recorded one, else pip's, else PATH's")

    def __init__(self, recorded: Mapping[str, str], options: Namespace) -> None:
        self.name, self.version = "this host", "clang"
        self._named = options.clang and str(Path(shutil.which(options.clang) or "").absolute())
        if options.clang:
            find_toolchain(options.clang)  # It says what is wrong with the name.
        self._scheduler = Scheduler()
        self._libm = ctypes.CDLL("libm.so.6", ctypes.RTLD_GLOBAL)

    def build(self, folder: Path, recipe: Mapping[str, Any]) -> Any:
        tools = find_toolchain(self._named or shutil.which(recipe["clang"]))
        print(f"  with clang {tools.version}, {tools.clang[0]}")
        with tempfile.TemporaryDirectory() as scratch, chdir(folder):
            code, scheduler, library = (f"{scratch}/{name}" for name in ("a.o", "b.o", "c.so"))
            clang = [*tools.clang, *recipe["flags"], "-c"]
            for command in (
                [*clang, *recipe["options"], f"./{recipe['source']}", "-o", code],
                [*clang, *recipe["scheduler_options"], recipe["scheduler"], "-o", scheduler],
                [*tools.linker, "-shared", "-z", "noexecstack", code, scheduler, "-o", library],
            ):
                if not (output := run_compiler(command)).succeeded:
                    raise BuildError(output.log)
            image = Path(library).read_bytes()
        if "cuda_kernels" in recipe:
            return CudaProgram(recipe["source"], image, recipe["cuda_kernels"], ""), recipe
        kernels = {}
        for name, each in recipe["kernels"].items():
            size = each["required_group_size"]
            kernels[name] = KernelInfo(each["cpp_name"], (), size and as_triple(size))
        return Program(recipe["source"], image, kernels, ""), recipe

    def allocate(self, size: int, start: int) -> tuple[Any, Any]:
        buffer = HostBuffer(size, start)
        return buffer, as_pointer(buffer.native)

    def write(self, whole: Any, offset: int, data: Any) -> None:
        whole.view[offset : offset + data.nbytes] = data.data

    def read(self, whole: Any, offset: int, into: Any) -> None:
        into.data[:] = whole.view[offset : offset + into.nbytes]

    def launch(self, program: Any, name: str, arguments: Sequence[Any], sizes: Geometry) -> None:
        module, recipe = program
        module.launch(self._scheduler, name, arguments, sizes, recipe["shuffled"])
