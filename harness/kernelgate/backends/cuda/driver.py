"""Opens a target's CUDA device, moves bytes and runs kernels. Only device processes load this."""

import atexit
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from kernelgate.backends import groups
from kernelgate.backends.architectures import nvidia
from kernelgate.backends.cuda import discover, libnvrtc
from kernelgate.backends.cuda.compile import compile_source
from kernelgate.backends.cuda.cubin import _NOT_THE_USERS, Compiled, Kernel
from kernelgate.backends.images import ImageArgument, Sampler
from kernelgate.backends.protocol import (
    Argument,
    Connection,
    Geometry,
    LocalMemory,
    StructArgument,
    address_of,
)
from kernelgate.config.model import Target
from kernelgate.errors import ArgumentError, BuildError, DeviceLost, KernelgateError, LaunchError
from kernelgate.toolchain.build_options import keep_architecture
from kernelgate.toolchain.elf import read_symbols
from kernelgate.toolchain.source import Language, Source

# In native/platform.hpp.
_WORK_DIM = "kernelgate_work_dim"
_GLOBAL_OFFSET = "kernelgate_global_offset"
_VARIABLE_SECTIONS = (".nv.global", ".nv.global.init", ".nv.constant3")


def connect(target: Target) -> Connection:
    if target.compile_only:
        arch = target.options.arch[0]
        found = discover.describe_architecture(arch, libnvrtc.load())
        return Connection(found, CudaCompiler(arch) if found.device else None)
    connection = _connect_to_gpu(target)
    if not target.sanitize:
        return connection
    from kernelgate.backends.cuda.sanitizer import driver  # Its pyelftools is slow to import.

    return driver.connect(target, connection)


def _connect_to_gpu(target: Target) -> Connection:
    if fault := discover.driver_fault():
        return Connection(fault)
    try:
        import pycuda.driver as cuda
    except ImportError as error:
        return Connection(discover.without_pycuda(error))
    device, found = discover.find_gpu(cuda, target, libnvrtc.load())
    if found.device is None:
        return Connection(found)
    try:
        return Connection(found, CudaDriver(cuda, device))
    except cuda.Error as error:
        reason = f"{found.device.name} cannot be opened: {error}"
        remedy = "check its free memory and compute mode with nvidia-smi"
        return Connection(replace(found, device=None, reason=reason, remedy=remedy))


class UnloadedModule:
    def __init__(self, source: Source, compiled: Compiled, arch: str) -> None:
        self.compiled, self.portable = compiled, source.language is Language.OPENCL
        self.kernels, self.log = compiled.parameters, compiled.log
        self.needs, self.resources = compiled.needs_on(nvidia(arch)), compiled.resources
        self.has_variables = compiled.has_variables
        self.kernel_symbols = {name: each.symbol for name, each in compiled.kernels.items()}

    @cached_property
    def variable_sizes(self) -> dict[str, int]:
        if self.portable or not self.has_variables:
            return {}
        return {
            each.name: each.size
            for each in read_symbols(self.compiled.cubin)
            if each.size and each.section in _VARIABLE_SECTIONS
            if not _NOT_THE_USERS.match(each.name) and "$" not in each.name
        }

    @property
    def native(self) -> object:
        return self.compiled


@dataclass(frozen=True)
class CudaCompiler:
    """The driver of a compile-only target."""

    arch: str

    def build(self, source: Source) -> UnloadedModule:
        keep_architecture(source.options, self.arch)
        return UnloadedModule(source, compile_source(source, self.arch), self.arch)

    def check_launch(
        self, module: UnloadedModule, kernel: str, arguments: Sequence[object], geometry: Geometry
    ) -> None:
        _, local_bytes = groups.lay_out_local_arguments(arguments)
        nvidia(self.arch).plan_launch(
            kernel, geometry, module.needs[kernel], local_bytes, opt_in=not module.portable
        )


class DevicePointer(int):
    """An array's address. PyCUDA takes it in copies, and as a kernel's argument."""

    @property
    def gpudata(self) -> int:
        return int(self)


@dataclass(frozen=True)
class Handles:
    """What `device.call` passes first."""

    #: A `pycuda.driver.Device`.
    device: Any
    #: Its primary context, which is current. `cuda.bindings` and CuPy work in it too.
    context: Any
    #: Such as "sm_90".
    arch: str
    #: `pycuda.driver`, which a test's own module cannot import on a machine with no GPU.
    driver: Any

    def compile(self, text: str, options: Sequence[str] = ()) -> Compiled:
        """CUDA source text, compiled for this device and not loaded."""
        return compile_source(Source(text, Language.CUDA, options=tuple(options)), self.arch)


@dataclass(frozen=True)
class CudaBuffer:
    allocation: Any
    start: int

    @property
    def native(self) -> DevicePointer:
        return DevicePointer(int(self.allocation) + self.start)


class CudaModule(UnloadedModule):
    """A loaded program. It is also what `device.call` passes for one."""

    def __init__(self, module: Any, source: Source, compiled: Compiled, arch: str) -> None:
        super().__init__(source, compiled, arch)
        #: A `pycuda.driver.Module`.
        self.module = module
        #: The values that its variables `_WORK_DIM` and `_GLOBAL_OFFSET` were last given.
        self.work_dim = 0
        self.origin: tuple[int, ...] = (0, 0, 0)
        self._functions: dict[str, Any] = {}

    @property
    def native(self) -> Self:
        return self

    def function(self, name: str) -> Any:
        """A kernel's `pycuda.driver.Function`, by the name that tests know it by."""
        if name not in self._functions:
            self._functions[name] = self.module.get_function(self.compiled.kernels[name].symbol)
        return self._functions[name]


class CudaDriver:
    def __init__(self, cuda: Any, device: Any) -> None:
        """`cuda` is `pycuda.driver`, which can be imported only where there is a driver."""
        self._cuda = cuda
        context = device.retain_primary_context()
        context.push()
        atexit.register(self._leave, context)
        major, minor = device.compute_capability()
        self.native = Handles(device, context, f"sm_{major}{minor}", cuda)
        self._block_limits = device.max_block_dim_x, device.max_block_dim_y, device.max_block_dim_z
        self._grid_limits = device.max_grid_dim_x, device.max_grid_dim_y, device.max_grid_dim_z
        self._shared_limit: int = device.max_shared_memory_per_block
        self._opt_in_limit = max(self._shared_limit, device.max_shared_memory_per_block_optin)

    def build(self, source: Source) -> CudaModule:
        arch = self.native.arch
        keep_architecture(source.options, arch, (f"{arch}a", f"{arch}f"))
        compiled = compile_source(source, arch)
        with self._checked(f"loading {source.name}", BuildError):
            module = self._cuda.module_from_buffer(compiled.cubin)
        return CudaModule(module, source, compiled, arch)

    def allocate(self, size: int, start: int) -> CudaBuffer:
        if size >= 1 << 63:  # PyCUDA would raise OverflowError.
            raise LaunchError(f"allocating {size:,} bytes: out of memory")
        with self._checked(f"allocating {size:,} bytes"):
            return CudaBuffer(self._cuda.mem_alloc(size), start)

    def variable(self, module: CudaModule, symbol: str) -> CudaBuffer:
        with self._checked(f"finding the variable {symbol}"):
            return CudaBuffer(module.module.get_global(symbol)[0], 0)

    def free(self, buffer: CudaBuffer) -> None:
        with self._checked("freeing a buffer"):
            buffer.allocation.free()

    def write(self, buffer: CudaBuffer, offset: int, data: memoryview) -> None:
        with self._checked("copying to the device"):
            self._cuda.memcpy_htod(int(buffer.allocation) + offset, data)

    def read(self, buffer: CudaBuffer, offset: int, into: memoryview) -> None:
        with self._checked("copying from the device"):
            self._cuda.memcpy_dtoh(into, int(buffer.allocation) + offset)

    def finish(self) -> None:
        self._wait("waiting for the device")

    def launch(
        self, module: CudaModule, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        if not any(isinstance(each, ImageArgument) and each.use for each in arguments):
            return self._launch(module, kernel, arguments, geometry)
        from kernelgate.backends.cuda.textures import with_objects  # It is slow to import.

        with with_objects(arguments) as given:
            return self._launch(module, kernel, given, geometry)

    def _launch(
        self, module: CudaModule, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        described = module.compiled.kernels[kernel]
        arguments = list(map(self._describe_image, arguments))  # These outlive the launch.
        packed, local_bytes = _pack(kernel, described, arguments)
        dynamic_bytes = local_bytes + geometry.shared_bytes
        with self._checked(f"kernel '{kernel}'"):
            function = module.function(kernel)
            # The kernel's own limit is lower than the device's if it needs many registers.
            most, needs = function.max_threads_per_block, module.needs[kernel]
            limits = groups.Limits(most, self._block_limits, self._grid_limits)
            if most == needs.max_group_size:
                limits = replace(limits, origin=needs.max_group_size_origin)
            grid = groups.plan_grid(kernel, geometry, limits, described.required_group_size)
            shared_bytes = function.shared_size_bytes + dynamic_bytes
            limit = self._shared_limit if module.portable else self._opt_in_limit
            groups.check_local_memory(kernel, shared_bytes, limit)
            if shared_bytes > self._shared_limit:
                opt_in = self._cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES
                function.set_attribute(opt_in, dynamic_bytes)
            self._set_work_dim(module, len(geometry.global_size))
            self._set_origin(module, geometry.origin)
            # Calling the function would lay the arguments out by numpy's types, not the kernel's.
            function._launch_kernel(grid.groups, grid.local_size, packed, dynamic_bytes, None)
        self._wait(f"kernel '{kernel}'")

    def _describe_image(self, argument: Argument) -> Argument:
        """A kernel takes an image as a pointer to its description. PyCUDA frees that in time."""
        if not isinstance(argument, ImageArgument):
            return argument
        data = argument.descriptor(address_of(argument.pixels))
        self.write(buffer := self.allocate(len(data), 0), 0, memoryview(data))
        return buffer

    def _set_work_dim(self, module: CudaModule, work_dim: int) -> None:
        if module.portable and work_dim != module.work_dim:
            address, _ = module.module.get_global(_WORK_DIM)
            self._cuda.memset_d32(address, work_dim, 1)
            module.work_dim = work_dim

    def _set_origin(self, module: CudaModule, origin: tuple[int, ...]) -> None:
        if origin != module.origin:
            address, _ = module.module.get_global(_GLOBAL_OFFSET)
            self._cuda.memcpy_htod(address, struct.pack("<3Q", *origin))
            module.origin = origin

    @contextmanager
    def _checked(self, doing: str, refusal: type[KernelgateError] = LaunchError) -> Iterator[None]:
        try:
            yield
        except self._cuda.Error as error:
            # PyCUDA hides error codes. A sticky error shows itself by failing the next call too.
            self._wait(doing)
            raise refusal(f"{doing}: {error}") from None

    def _wait(self, doing: str) -> None:
        try:
            self._cuda.Context.synchronize()
        except self._cuda.Error as error:
            cause = str(error).removeprefix("cuCtxSynchronize failed: ")
            raise DeviceLost(f"{doing}: {cause}") from None

    def _leave(self, context: Any) -> None:
        """PyCUDA aborts a process that ends with a context still current."""
        with suppress(self._cuda.Error):
            context.pop()


def _pack(name: str, kernel: Kernel, arguments: Sequence[Argument]) -> tuple[bytes, int]:
    """The parameter buffer, and the bytes of shared memory that `__local` arguments take."""
    packed = b""
    offsets, local_bytes = groups.lay_out_local_arguments(arguments)
    for number, (slot, argument) in enumerate(zip(kernel.slots, arguments, strict=True), 1):
        if isinstance(argument, LocalMemory):
            # One that wraps is refused before the launch.
            data = struct.pack("<I", offsets.pop(0) % 2**32)
        elif isinstance(argument, bytes | Sampler):
            data = bytes(argument)
        elif isinstance(argument, StructArgument):
            data = argument.filled(address_of)
        else:
            assert not isinstance(argument, ImageArgument)
            data = struct.pack("<Q", address_of(argument))
        if len(data) != slot.size:
            raise ArgumentError(
                f"kernel '{name}': argument number {number} "
                f"must have {slot.size} bytes, not {len(data)}"
            )
        packed = packed.ljust(slot.offset, b"\0") + data
    return packed, local_bytes
