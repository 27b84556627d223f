"""Opening an llvm target, and its programs, buffers and launches."""

import _ctypes
import ctypes
import itertools
import platform
import re
import sys
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import c_ulong
from functools import cached_property
from typing import Any

from kernelgate.backends.groups import Grid, Limits, check_local_memory, plan_launch
from kernelgate.backends.images import ImageArgument, Sampler
from kernelgate.backends.llvm import counters
from kernelgate.backends.llvm.checks import Checker, Memory
from kernelgate.backends.llvm.compile import Compiler
from kernelgate.backends.llvm.compiled import Compiled, is_users_file
from kernelgate.backends.llvm.discover import (
    LOCAL_MEMORY,
    MINIMUM_CLANG,
    Toolchain,
    describe,
    find_toolchain,
    max_allocation,
)
from kernelgate.backends.llvm.gpu import Gpu
from kernelgate.backends.llvm.instrument import VARIABLES
from kernelgate.backends.llvm.ir import LOCAL_TAG
from kernelgate.backends.llvm.memory import HostBuffer, Region, Variable
from kernelgate.backends.llvm.places import LaunchNames, Place, source_lines
from kernelgate.backends.llvm.scheduler import (
    MAX_GROUP_SIZE,
    MOST_ITEMS,
    KernelEntry,
    Launch,
    Scheduler,
    Span,
)
from kernelgate.backends.protocol import (
    Argument,
    Check,
    Connection,
    Discovery,
    Geometry,
    KernelNeeds,
    LocalMemory,
    Slice,
    StructArgument,
    pointers_in,
)
from kernelgate.config.model import Target
from kernelgate.errors import BuildError, DeviceCrash, LaunchError, ToolchainError
from kernelgate.toolchain.compiler import (
    INSTALL_CLANG,
    MemoryFile,
)
from kernelgate.toolchain.elf import hash_loaded, read_symbols
from kernelgate.toolchain.scalars import SCALAR_SIZES, VECTOR_SIZES
from kernelgate.toolchain.source import Language, Parameter, Source, with_sizes

_LIMITS = {
    Language.OPENCL: Limits(MAX_GROUP_SIZE, (MAX_GROUP_SIZE,) * 3, (sys.maxsize,) * 3),
    # These are CUDA's own, so that a launch which no GPU takes does not pass here.
    Language.CUDA: Limits(MAX_GROUP_SIZE, (1024, 1024, 64), (2**31 - 1, 65535, 65535)),
}
_RECORDED_LIMITS = Limits(MOST_ITEMS, (MOST_ITEMS,) * 3, (sys.maxsize,) * 3)
TYPE_SIZES = SCALAR_SIZES | VECTOR_SIZES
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
    gpu = next(map(Gpu.named, target.options.arch), None)
    note = _SHUFFLED if target.sanitize else ""
    driver = HostDriver(toolchain, target.sanitize, target.options.checks, gpu, target.coverage)
    return Connection(Discovery(describe(toolchain, gpu), failure_note=note), driver)


class Program:
    """A compiled source, loaded into this process."""

    def __init__(self, source: Source, compiled: Compiled) -> None:
        self.source = source
        self.compiled = compiled
        self.has_variables = bool(compiled.symbols)
        self.log = compiled.log
        self.counters = compiled.counters
        self.native = _load_library(source.name, compiled.image)
        weakref.finalize(self, _ctypes.dlclose, self.native._handle)
        run = ctypes.addressof(ctypes.c_char.in_dll(self.native, "kg_run"))
        #: The address at which the image was loaded.
        self.base = run - compiled.offsets["kg_run"]
        self.kernels = {name: kernel.parameters for name, kernel in compiled.kernels.items()}
        self.needs = {
            name: KernelNeeds(each.local_bytes, each.required_group_size, each.max_group_size)
            for name, each in compiled.kernels.items()
        }
        table = (KernelEntry * len(self.kernels)).in_dll(self.native, "kg_kernels")
        self.entries = dict(zip(self.kernels, table, strict=True))
        for name, parameters in self.kernels.items():
            sizes = self.entries[name].parameter_sizes[: len(parameters)]
            self.kernels[name] = with_sizes(parameters, sizes)

    def count_in(self, memory: memoryview) -> None:
        start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        ctypes.c_void_p.in_dll(self.native, counters.POINTER).value = start

    @cached_property
    def kernel_symbols(self) -> dict[str, str]:
        at = {self.base + s.offset: s.name for s in read_symbols(self.compiled.image) if s.size}
        return {name: at[entry.function] for name, entry in self.entries.items()}

    @property
    def code_hash(self) -> str:
        return hash_loaded(self.compiled.image)

    @property
    def variable_sizes(self) -> dict[str, int]:
        symbols = self.compiled.symbols if self.source.language is not Language.OPENCL else {}
        return {symbol: size for symbol, (_, size) in symbols.items()}

    @contextmanager
    def dynamic_shared(self, kernel: str, size: int) -> Iterator[list[Span]]:
        """Yields the span of CUDA's `extern __shared__` array, and checks for writes past it."""
        if (offset := self.compiled.offsets.get("kg_dynamic_shared")) is None:
            yield []
            return
        start, count = self.base + offset, max(LOCAL_MEMORY - size, 0)
        rest = (ctypes.c_char * count).from_address(start + size)
        ctypes.memset(rest, 0xFF, count)
        yield [(start, size)]
        if not _UNTOUCHED.startswith(memoryview(rest)):
            used = size + len(rest.raw.rstrip(b"\xff"))
            raise LaunchError(
                f"kernel {kernel}: it wrote as far as byte {used:,} of its `extern __shared__` "
                f"array, and shared_bytes is {size:,}"
            )

    def locate(self, return_addresses: Sequence[int]) -> Place:
        """The user's lines. For one in our headers, the first is the line that called them."""
        lines = source_lines(self.compiled.image, [each - self.base for each in return_addresses])
        folders = self.compiled.system_folders
        return [each for each, _ in itertools.groupby(lines) if is_users_file(folders, each[0])]

    @cached_property
    def variables(self) -> list[Memory]:
        symbols, found = self.compiled.variables, []
        table = (ctypes.c_ulong * 3 * len(symbols)).in_dll(self.native, VARIABLES)
        for symbol, (start, size, element_size) in zip(symbols, table, strict=True):
            local = LOCAL_TAG in symbol
            region = Region(start, size, space=Region.LOCAL if local else Region.GLOBAL)
            kind = self.local_word if local else "variable"
            found.append(Memory(region, f"{kind} '{_unmangled(symbol)}'", element_size))
        return found

    @property
    def local_word(self) -> str:
        return "local memory" if self.source.language is Language.OPENCL else "shared memory"


class HostDriver:
    def __init__(
        self,
        toolchain: Toolchain,
        sanitize: bool,
        checks: Iterable[Check],
        gpu: Gpu | None,
        coverage: bool = False,
    ) -> None:
        #: What `device.call` passes first.
        self.native = toolchain
        self._checks = frozenset(checks)
        self._compiler = Compiler(toolchain, sanitize, bool(self._checks), gpu, coverage)
        self._gpu = gpu
        self._warp_size = gpu.architecture.warp_size if gpu else None
        #: Each live one, as a launch that was not given it sees it.
        self._buffers: dict[HostBuffer, Memory] = {}
        self._sanitize = sanitize
        self._scheduler = Scheduler()
        # Programs are linked without libraries, and find the math functions here.
        self._libm = ctypes.CDLL("libm.so.6", ctypes.RTLD_GLOBAL)

    def build(self, source: Source) -> Program:
        return Program(source, self._compiler.compile(source))

    def allocate(self, size: int, start: int) -> HostBuffer:
        if size - 2 * start > (limit := max_allocation()):
            raise LaunchError(f"cannot allocate {size:,} bytes: the limit is {limit:,}")
        buffer = HostBuffer(size, start)
        self._buffers[buffer] = Memory(buffer.region, "a buffer that is no argument", None)
        return buffer

    def variable(self, module: Program, symbol: str) -> Variable:
        offset, size = module.compiled.symbols[symbol]
        return Variable(module.base + offset, size)

    def free(self, buffer: HostBuffer) -> None:
        del self._buffers[buffer]
        buffer.view.release()

    def write(self, buffer: HostBuffer, offset: int, data: memoryview) -> None:
        buffer.view[offset : offset + data.nbytes] = data.cast("B")
        buffer.mark_written()  # The host sets whole arrays.

    def read(self, buffer: HostBuffer, offset: int, into: memoryview) -> None:
        into.cast("B")[:] = buffer.view[offset : offset + into.nbytes]

    def finish(self) -> None:
        """Copies are done when they return."""

    def launch(
        self, module: Program, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        described = module.compiled.kernels[kernel]
        grid = self._plan(module, kernel, arguments, geometry)
        variables = (*described.local_variables, *module.compiled.local_variables)
        spans = [(module.base + offset, size) for offset, size in variables]
        given = list(map(_in_memory, arguments))  # These last until the kernel has ended.
        regions = [each.region for each in given if isinstance(each, HostBuffer)]
        spans += [(each.start, each.size) for each in regions if each.space == Region.LOCAL]
        values = list(map(_slot, given))
        dimensions = len(geometry.global_size)
        names = LaunchNames(module.source, kernel, grid, dimensions, module.compiled.sites)
        with module.dynamic_shared(kernel, geometry.shared_bytes) as dynamic:
            checker = None
            if self._checks:
                memories = self._memories(module, described.parameters, arguments, given, dynamic)
                checker = Checker(self._checks - geometry.unchecked, memories, names)
            self._scheduler.run(
                Launch(
                    module.native,
                    module.entries[kernel],
                    values,
                    [*spans, *dynamic],
                    names,
                    module.locate,
                    checker,
                    shuffled=self._sanitize,
                    global_offset=geometry.origin,
                    warp_size=described.sub_group_size or self._warp_size,
                )
            )

    def _plan(
        self, module: Program, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> Grid:
        needs, language = module.needs[kernel], module.source.language
        if self._gpu:
            return self._gpu.plan_launch(kernel, arguments, geometry, needs, language)
        limits = _RECORDED_LIMITS if geometry.recorded else _LIMITS[language]
        grid = plan_launch(kernel, geometry, limits, needs)
        asked = sum(each.nbytes for each in arguments if isinstance(each, LocalMemory))
        if language is not Language.OPENCL:
            asked += geometry.shared_bytes
        check_local_memory(kernel, needs.local_memory + asked, LOCAL_MEMORY)
        return grid

    def _memories(
        self,
        module: Program,
        parameters: Sequence[Parameter],
        arguments: Sequence[Argument],
        given: Sequence[object],
        dynamic: Sequence[Span],
    ) -> list[Memory]:
        """All that a kernel may touch. Of two names for one buffer, the first is used."""
        named: list[tuple[object, str, int | None]] = []
        for parameter, argument, passed in zip(parameters, arguments, given, strict=True):
            name, size = parameter.name, TYPE_SIZES.get(parameter.type_name)
            if isinstance(argument, ImageArgument):
                named.append((argument.pixels, f"image '{name}'", argument.layout.pixel_bytes))
                named.append((passed, f"the description of image '{name}'", None))
            elif isinstance(argument, LocalMemory):
                named.append((passed, f"{module.local_word} '{name}'", size))
            else:
                named += [(p, f"buffer '{name}{field}'", size) for field, p in pointers_in(passed)]
        owners = [each.buffer if isinstance(each, Slice) else each for each, _, _ in named]
        images = {
            f"image '{parameter.name}'": (each.layout, _address(each.pixels))
            for parameter, each in zip(parameters, arguments, strict=True)
            if isinstance(each, ImageArgument)
        }
        found = []
        for buffer, (_, name, size) in zip(owners, named, strict=True):
            if isinstance(buffer, HostBuffer):
                buffer.region.aliased = owners.count(buffer) > 1
                found.append(Memory(buffer.region, name, size, images.get(name)))
        for start, size in dynamic:
            region = Region(start, size, space=Region.LOCAL)
            found.append(Memory(region, "dynamic shared memory", None))
        # An earlier launch may have stored a pointer to any of them.
        return [*found, *module.variables, *self._buffers.values()]


def _in_memory(argument: Argument) -> Any:
    """Gives local memory, and an image's description, a buffer for one launch."""
    if isinstance(argument, LocalMemory):
        return HostBuffer(argument.nbytes, space=Region.LOCAL)
    if isinstance(argument, ImageArgument):
        data = argument.descriptor(_address(argument.pixels))
        buffer = HostBuffer(len(data))
        buffer.view[:] = data
        return buffer
    return argument


def _slot(argument: HostBuffer | Slice | StructArgument | Sampler | bytes | None) -> bytes:
    if isinstance(argument, StructArgument):
        return argument.filled(_address)
    if isinstance(argument, bytes | Sampler):
        return bytes(argument)
    return bytes(c_ulong(_address(argument)))


def _address(pointer: HostBuffer | Slice | None) -> int:
    """`address_of` will not do: it asks for `native`, which counts a buffer as written."""
    if isinstance(pointer, Slice):
        return _address(pointer.buffer) + pointer.offset
    return int(pointer.region.start) if pointer else 0


def _unmangled(symbol: str) -> str:
    """A mangled name ends with its variable's own, after that one's length."""
    stem = re.sub(rf"({LOCAL_TAG})?(E|_\d|__\d+_)?$", "", symbol, count=1)
    for cut in range(len(stem) - 1, 0, -1):
        if symbol.startswith("_Z") and stem[:cut].endswith(str(len(stem) - cut)):
            return stem[cut:]
    return symbol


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
