"""Opening an llvm target, and its programs, buffers and launches."""

import _ctypes
import ctypes
import itertools
import platform
import re
import sys
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kernelgate.backends.groups import Limits, check_local_memory, plan_grid
from kernelgate.backends.llvm.compile import NATIVE, Compiled, Compiler
from kernelgate.backends.llvm.discover import (
    LOCAL_MEMORY,
    MINIMUM_CLANG,
    Toolchain,
    describe,
    find_toolchain,
    max_allocation,
)
from kernelgate.backends.llvm.findings import Finding, source_lines
from kernelgate.backends.llvm.memory import HostBuffer
from kernelgate.backends.llvm.scheduler import MAX_GROUP_SIZE, KernelEntry, Scheduler, Span
from kernelgate.backends.protocol import (
    Argument,
    Connection,
    Discovery,
    Geometry,
    LocalMemory,
)
from kernelgate.config.model import Target
from kernelgate.errors import BuildError, DeviceCrash, LaunchError, ToolchainError
from kernelgate.toolchain.compiler import (
    INSTALL_CLANG,
    MemoryFile,
)
from kernelgate.toolchain.dialect.translate import INCLUDE_DIR
from kernelgate.toolchain.source import Language, Source, with_sizes

_LIMITS = {
    Language.OPENCL: Limits(MAX_GROUP_SIZE, (MAX_GROUP_SIZE,) * 3, (sys.maxsize,) * 3),
    # These are CUDA's own, so that a launch which no GPU takes does not pass here.
    Language.CUDA: Limits(MAX_GROUP_SIZE, (1024, 1024, 64), (2**31 - 1, 65535, 65535)),
}
_UNTOUCHED = b"\xff" * LOCAL_MEMORY
_UNDEFINED = re.compile(r"undefined symbol: (?:_ZN2kg4userL?(\d+))?(\w+)")
_SHUFFLED = (
    "Work-items and groups ran in a shuffled order, the same in every run."
    " A value that is wrong only here points to a race."
)

_serials = itertools.count()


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
    discovery = Discovery(describe(toolchain), failure_note=_SHUFFLED if target.sanitize else "")
    return Connection(discovery, HostDriver(toolchain, target.sanitize))


class Program:
    """A compiled source, loaded into this process."""

    def __init__(self, source: Source, compiled: Compiled) -> None:
        self.compiled = compiled
        self.has_variables = compiled.has_variables
        self.log = compiled.log
        self.limits = _LIMITS[source.language]
        self.native = _load_library(source.name, compiled.image)
        weakref.finalize(self, _ctypes.dlclose, self.native._handle)
        run = ctypes.addressof(ctypes.c_char.in_dll(self.native, "kg_run"))
        #: The address at which the image was loaded.
        self.base = run - compiled.offsets["kg_run"]
        self.kernels = {name: kernel.parameters for name, kernel in compiled.kernels.items()}
        self.entries: dict[str, KernelEntry] = {}
        for index, (name, kernel) in enumerate(compiled.kernels.items()):
            count = len(kernel.parameters)
            if kernel.offset is None:
                entry = (KernelEntry * len(self.kernels)).in_dll(self.native, "kg_kernels")[index]
                self.kernels[name] = with_sizes(kernel.parameters, entry.parameter_sizes[:count])
            else:
                copies = (ctypes.c_ulong * (1 + count))(count, *kernel.copies)
                entry = KernelEntry(self.base + kernel.offset, None, copies)
            self.entries[name] = entry

    @contextmanager
    def dynamic_shared(self, kernel: str, size: int) -> Iterator[list[Span]]:
        """Yields the span of CUDA's `extern __shared__` array, and checks for writes past it."""
        if (offset := self.compiled.offsets.get("kg_dynamic_shared")) is None:
            yield []
            return
        start, rest = self.base + offset, _UNTOUCHED[size:]
        ctypes.memmove(start + size, rest, len(rest))
        yield [(start, size)]
        if (found := ctypes.string_at(start + size, len(rest))) != rest:
            used = size + len(found.rstrip(b"\xff"))
            raise LaunchError(
                f"kernel {kernel}: it wrote as far as byte {used:,} of its `extern __shared__` "
                f"array, and shared_bytes is {size:,}"
            )

    def locate(self, finding: Finding) -> tuple[str, int]:
        """The user's file and line. For a check in our headers, it is the line that called them."""

        def is_users(place: tuple[str, int]) -> bool:
            return not any(map(Path("/", place[0]).is_relative_to, (NATIVE, INCLUDE_DIR)))

        if is_users(finding.place):
            return finding.place
        offsets = [each - self.base for each in finding.callers if each]
        return next(filter(is_users, source_lines(self.compiled.image, offsets)), finding.place)


class HostDriver:
    def __init__(self, toolchain: Toolchain, sanitize: bool = False) -> None:
        #: What `device.call` passes first.
        self.native = toolchain
        self._compiler = Compiler(toolchain, sanitize)
        self._sanitize = sanitize
        self._scheduler = Scheduler()
        # Programs are linked without libraries, and find the math functions here.
        self._libm = ctypes.CDLL("libm.so.6", ctypes.RTLD_GLOBAL)

    def build(self, source: Source) -> Program:
        return Program(source, self._compiler.compile(source))

    def allocate(self, size: int, start: int) -> HostBuffer:
        if size - 2 * start > (limit := max_allocation()):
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
        self, module: Program, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        described = module.compiled.kernels[kernel]
        grid = plan_grid(kernel, geometry, module.limits, described.required_group_size)
        asked = sum(each.nbytes for each in arguments if isinstance(each, LocalMemory))
        if described.offset is not None:  # Only a CUDA kernel has a use for it.
            asked += geometry.shared_bytes
        declared = sum(size for _, size in described.local_variables)
        check_local_memory(kernel, declared + asked, LOCAL_MEMORY)

        variables = (*described.local_variables, *module.compiled.local_variables)
        spans = [(module.base + offset, size) for offset, size in variables]
        blocks: list[HostBuffer] = []  # This holds local memory until the kernel has ended.
        values = []
        for argument in arguments:
            if isinstance(argument, LocalMemory):
                blocks.append(HostBuffer(argument.nbytes))
                spans.append((blocks[-1].native, argument.nbytes))
                argument = blocks[-1]
            if not isinstance(argument, bytes):
                argument = argument.native.to_bytes(8, sys.byteorder)
            values.append(argument.ljust(8, b"\0"))  # blocks.cpp reads whole slots.
        entry, dimensions = module.entries[kernel], len(geometry.global_size)
        with module.dynamic_shared(kernel, geometry.shared_bytes) as dynamic:
            spans += dynamic
            self._scheduler.run(
                module.native,
                kernel,
                entry,
                values,
                spans,
                grid,
                dimensions,
                self._sanitize,
                module.locate,
            )


def _load_library(name: str, image: bytes) -> ctypes.CDLL:
    file = MemoryFile(image)
    # The loader takes a path that it has seen for the library that it has seen, and descriptors
    # are used again. So each load spells the path differently.
    padding = f"{next(_serials):b}".replace("0", "/").replace("1", "./")
    try:
        return ctypes.CDLL(f"{file.path.parent}/{padding}{file.path.name}")
    except OSError as error:
        if missing := _UNDEFINED.search(str(error)):
            symbol = missing[2][: int(missing[1])] if missing[1] else missing[2]
            raise BuildError(f"{name}: error: '{symbol}' is used but never defined") from None
        raise ToolchainError(f"cannot load the code compiled from {name}: {error}") from None
