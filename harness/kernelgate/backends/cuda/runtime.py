"""Buffers, programs and launches on one CUDA device."""

import atexit
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pycuda.driver as cuda

from kernelgate.backends import groups
from kernelgate.backends.cuda.compiled import Kernel
from kernelgate.backends.cuda.handles import DevicePointer, Handles, ProgramHandles
from kernelgate.backends.cuda.nvrtc import compile_source
from kernelgate.backends.protocol import Argument, Geometry, LocalMemory
from kernelgate.errors import ArgumentError, BuildError, DeviceLost, KernelgateError, LaunchError
from kernelgate.toolchain.build_options import keep_architecture
from kernelgate.toolchain.source import Language, Parameter, Source

# In native/platform.hpp.
_WORK_DIM = "kernelgate_work_dim"


@dataclass(frozen=True)
class CudaBuffer:
    allocation: Any
    start: int

    @property
    def native(self) -> DevicePointer:
        return DevicePointer(int(self.allocation) + self.start)


@dataclass
class CudaModule:
    native: ProgramHandles
    portable: bool
    _work_dim: int = 0

    @property
    def kernels(self) -> Mapping[str, Sequence[Parameter]]:
        return {name: each.parameters for name, each in self.native.compiled.kernels.items()}

    @property
    def log(self) -> str:
        return self.native.compiled.log

    @property
    def has_variables(self) -> bool:
        return self.native.compiled.has_variables

    def set_work_dim(self, work_dim: int) -> None:
        if self.portable and work_dim != self._work_dim:
            address, _ = self.native.module.get_global(_WORK_DIM)
            cuda.memset_d32(address, work_dim, 1)
            self._work_dim = work_dim


class CudaDriver:
    def __init__(self, device: Any) -> None:
        context = device.retain_primary_context()
        context.push()
        atexit.register(_leave, context)
        major, minor = device.compute_capability()
        self.native = Handles(device, context, f"sm_{major}{minor}")
        self._block_limits = device.max_block_dim_x, device.max_block_dim_y, device.max_block_dim_z
        self._grid_limits = device.max_grid_dim_x, device.max_grid_dim_y, device.max_grid_dim_z
        self._shared_limit: int = device.max_shared_memory_per_block
        self._opt_in_limit = max(self._shared_limit, device.max_shared_memory_per_block_optin)

    def build(self, source: Source) -> CudaModule:
        arch = self.native.arch
        keep_architecture(source.options, arch, (f"{arch}a", f"{arch}f"))
        compiled = compile_source(source, arch)
        with _checked(f"loading {source.name}", BuildError):
            module = cuda.module_from_buffer(compiled.cubin)
        return CudaModule(ProgramHandles(module, compiled), source.language is Language.OPENCL)

    def allocate(self, size: int, start: int) -> CudaBuffer:
        if size >= 1 << 63:  # PyCUDA would raise OverflowError.
            raise LaunchError(f"allocating {size:,} bytes: out of memory")
        with _checked(f"allocating {size:,} bytes"):
            return CudaBuffer(cuda.mem_alloc(size), start)

    def free(self, buffer: CudaBuffer) -> None:
        with _checked("freeing a buffer"):
            buffer.allocation.free()

    def write(self, buffer: CudaBuffer, offset: int, data: memoryview) -> None:
        with _checked("copying to the device"):
            cuda.memcpy_htod(int(buffer.allocation) + offset, data)

    def read(self, buffer: CudaBuffer, offset: int, into: memoryview) -> None:
        with _checked("copying from the device"):
            cuda.memcpy_dtoh(into, int(buffer.allocation) + offset)

    def finish(self) -> None:
        _wait("waiting for the device")

    def launch(
        self, module: CudaModule, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        described = module.native.compiled.kernels[kernel]
        packed, local_bytes = _pack(kernel, described, arguments)
        dynamic_bytes = local_bytes + geometry.shared_bytes
        with _checked(f"kernel '{kernel}'"):
            function = module.native.function(kernel)
            # The kernel's own limit is lower than the device's if it needs many registers.
            limits = groups.Limits(
                function.max_threads_per_block, self._block_limits, self._grid_limits
            )
            grid = groups.plan_grid(kernel, geometry, limits, described.required_group_size)
            shared_bytes = function.shared_size_bytes + dynamic_bytes
            limit = self._shared_limit if module.portable else self._opt_in_limit
            groups.check_local_memory(kernel, shared_bytes, limit)
            if shared_bytes > self._shared_limit:
                opt_in = cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES
                function.set_attribute(opt_in, dynamic_bytes)
            module.set_work_dim(len(geometry.global_size))
            # Calling the function would lay the arguments out by numpy's types, not the kernel's.
            function._launch_kernel(grid.groups, grid.local_size, packed, dynamic_bytes, None)
        _wait(f"kernel '{kernel}'")


def _pack(name: str, kernel: Kernel, arguments: Sequence[Argument]) -> tuple[bytes, int]:
    """The parameter buffer, and the bytes of shared memory that `__local` arguments take."""
    packed = b""
    local_bytes = 0
    for number, (slot, argument) in enumerate(zip(kernel.slots, arguments, strict=True), 1):
        if isinstance(argument, LocalMemory):
            offset = groups.round_up(local_bytes, groups.LOCAL_ALIGNMENT)
            local_bytes = offset + argument.nbytes
            data = struct.pack("<I", offset % 2**32)  # One that wraps is refused before the launch.
        else:
            data = argument if isinstance(argument, bytes) else struct.pack("<Q", argument.native)
        if len(data) != slot.size:
            raise ArgumentError(
                f"kernel '{name}': argument number {number} "
                f"must have {slot.size} bytes, not {len(data)}"
            )
        packed = packed.ljust(slot.offset, b"\0") + data
    return packed, local_bytes


@contextmanager
def _checked(doing: str, refusal: type[KernelgateError] = LaunchError) -> Iterator[None]:
    try:
        yield
    except cuda.Error as error:
        # PyCUDA hides error codes. A sticky error shows itself by failing the next call too.
        _wait(doing)
        raise refusal(f"{doing}: {error}") from None


def _wait(doing: str) -> None:
    try:
        cuda.Context.synchronize()
    except cuda.Error as error:
        cause = str(error).removeprefix("cuCtxSynchronize failed: ")
        raise DeviceLost(f"{doing}: {cause}") from None


def _leave(context: Any) -> None:
    """PyCUDA aborts a process that ends with a context still current."""
    with suppress(cuda.Error):
        context.pop()
