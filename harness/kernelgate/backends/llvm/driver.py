"""The llvm backend's part of the device process."""

import ctypes
import platform
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kernelgate.backends.llvm import machine
from kernelgate.backends.llvm.builder import NATIVE, Builder
from kernelgate.backends.llvm.cuda_builder import CudaBuilder
from kernelgate.backends.llvm.cuda_program import CudaProgram
from kernelgate.backends.llvm.findings import Finding
from kernelgate.backends.llvm.memory import HostBuffer
from kernelgate.backends.llvm.program import LOCAL_MEMORY, Program, as_pointer
from kernelgate.backends.llvm.scheduler import MAX_GROUP_SIZE, Scheduler
from kernelgate.backends.llvm.toolchain import MINIMUM_CLANG, Toolchain, find_toolchain
from kernelgate.backends.protocol import (
    Argument,
    Connection,
    DeviceInfo,
    Discovery,
    Geometry,
    LocalMemory,
)
from kernelgate.config.facts import Facts
from kernelgate.config.model import Target
from kernelgate.errors import BuildError, DeviceCrash, LaunchError, ToolchainError
from kernelgate.toolchain.compiler import INSTALL_CLANG
from kernelgate.toolchain.dialect.translate import INCLUDE_DIR
from kernelgate.toolchain.source import Language, Source

FEATURES = frozenset(
    {
        "cl_khr_byte_addressable_store",
        "cl_khr_fp16",
        "cl_khr_fp64",
        "cl_khr_global_int32_base_atomics",
        "cl_khr_global_int32_extended_atomics",
        "cl_khr_int64_base_atomics",
        "cl_khr_int64_extended_atomics",
        "cl_khr_local_int32_base_atomics",
        "cl_khr_local_int32_extended_atomics",
    }
)
_SHUFFLED = (
    "Work-items and groups ran in a shuffled order, the same in every run."
    " A value that is wrong only here points to a race."
)


def connect(target: Target) -> Connection:
    if (machine := platform.machine()) != "x86_64":
        reason = f"the llvm backend runs on x86-64, and this machine is {machine}"
        return Connection(Discovery(None, reason, "use the opencl-cpu target"))
    compiler = target.options.compiler
    try:
        toolchain = find_toolchain(compiler)
    except (ToolchainError, DeviceCrash) as error:
        choose = f"set `compiler:` to clang {MINIMUM_CLANG.major} or later, or remove it and run "
        return Connection(Discovery(None, str(error), (choose if compiler else "") + INSTALL_CLANG))
    if target.sanitize and not find_spec("elftools"):
        reason = "`sanitize` needs pyelftools to find source lines, and it is not installed"
        return Connection(Discovery(None, reason, "pip install 'kernelgate[llvm]'"))
    discovery = Discovery(_describe(toolchain), failure_note=_SHUFFLED if target.sanitize else "")
    return Connection(discovery, HostDriver(toolchain, target.sanitize))


def _describe(toolchain: Toolchain) -> DeviceInfo:
    version = ".".join(map(str, toolchain.version))
    facts = Facts(
        {
            "name": machine.cpu_name(),
            "type": "cpu",
            "vendor": machine.cpu_vendor(),
            "max_group_size": MAX_GROUP_SIZE,
            "local_memory": LOCAL_MEMORY,
            "max_allocation": _max_allocation(),
            "denormals": True,
            "half_denormals": True,
            "clang": toolchain.version,
        },
        FEATURES,
    )
    return DeviceInfo(machine.cpu_name(), "cpu", f"clang {version}", "host", version, facts)


def _max_allocation() -> int:
    # Linux would grant more, and kill some process once the pages are filled.
    return machine.physical_memory() // 4


class HostDriver:
    def __init__(self, toolchain: Toolchain, sanitize: bool = False) -> None:
        #: What `device.call` passes first.
        self.native = toolchain
        self._builder = Builder(toolchain, FEATURES, sanitize)
        self._sanitize = sanitize
        self._scheduler = Scheduler()
        # Programs are linked without libraries, and find the math functions here.
        self._libm = ctypes.CDLL("libm.so.6", ctypes.RTLD_GLOBAL)

    def build(self, source: Source) -> Program | CudaProgram:
        if source.language is Language.CUDA:
            return CudaBuilder(self._builder).build(source)
        if source.language is not Language.OPENCL:
            raise BuildError(
                f"{source.name} is {source.language.name} source, which the llvm backend does not "
                f"build: write the kernel in portable OpenCL C, or use a {source.language} target"
            )
        return self._builder.build(source)

    def allocate(self, size: int, start: int) -> HostBuffer:
        if size - 2 * start > (limit := _max_allocation()):
            raise LaunchError(f"cannot allocate {size:,} bytes: the limit is {limit:,}")
        return HostBuffer(size, start)

    def free(self, buffer: HostBuffer) -> None:
        buffer.view.release()

    def write(self, buffer: HostBuffer, offset: int, data: memoryview) -> None:
        buffer.view[offset : offset + data.nbytes] = data.cast("B")

    def read(self, buffer: HostBuffer, offset: int, into: memoryview) -> None:
        into.cast("B")[:] = buffer.view[offset : offset + into.nbytes]

    def finish(self) -> None:
        """Copies are done when they return."""

    def launch(
        self,
        module: Program | CudaProgram,
        kernel: str,
        arguments: Sequence[Argument],
        geometry: Geometry,
    ) -> None:
        # The device layer gives a CUDA source no `LocalMemory`.
        values: list[Any] = [
            each if isinstance(each, bytes | LocalMemory) else as_pointer(each.native)
            for each in arguments
        ]
        locate = partial(_users_line, module)
        module.launch(self._scheduler, kernel, values, geometry, self._sanitize, locate)


def _users_line(program: Program | CudaProgram, finding: Finding) -> tuple[str, int]:
    """For a check in our headers, that is the line which called them."""
    from kernelgate.backends.llvm.callers import source_lines

    def is_users(place: tuple[str, int]) -> bool:
        return not any(map(Path("/", place[0]).is_relative_to, (NATIVE, INCLUDE_DIR)))

    if is_users(finding.place):
        return finding.place
    offsets = [each - program.base for each in finding.callers if each]
    return next(filter(is_users, source_lines(program.image, offsets)), finding.place)
