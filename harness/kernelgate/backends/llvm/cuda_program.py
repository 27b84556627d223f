"""A compiled CUDA source, loaded into this process."""

import _ctypes
import ctypes
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kernelgate.backends.groups import Limits, check_local_memory, plan_grid
from kernelgate.backends.llvm.elf import read_symbols
from kernelgate.backends.llvm.findings import Finding
from kernelgate.backends.llvm.program import LOCAL_TAG, load_library
from kernelgate.backends.llvm.scheduler import MAX_GROUP_SIZE, KernelEntry, Scheduler, Span
from kernelgate.backends.protocol import Geometry
from kernelgate.errors import LaunchError
from kernelgate.toolchain.source import Parameter, ParameterKind

#: The bytes of `kg_dynamic_shared` in blocks.cpp.
DYNAMIC_SHARED = 256 * 1024
#: CUDA's own, so that a launch which no GPU takes does not pass here.
_LIMITS = Limits(MAX_GROUP_SIZE, (1024, 1024, 64), (2**31 - 1, 65535, 65535))
_UNTOUCHED = b"\xff" * DYNAMIC_SHARED


class CudaProgram:
    """`kernels` has each one's `symbol`, `parameters`, and the `copies` that blocks.cpp makes."""

    def __init__(
        self,
        name: str,
        image: bytes,
        kernels: Mapping[str, Any],
        log: str,
        has_variables: bool = True,
    ) -> None:
        self.has_variables = has_variables
        self.log = log
        self.image = image
        self.native = load_library(name, image)
        weakref.finalize(self, _ctypes.dlclose, self.native._handle)
        symbols = list(read_symbols(image))
        self._offsets = {each.name.decode(errors="replace"): each.offset for each in symbols}
        #: Where the image was loaded.
        self.base = ctypes.addressof(ctypes.c_char.in_dll(self.native, "kg_run"))
        self.base -= self._offsets["kg_run"]
        self._described = kernels
        self.kernels = {
            kernel: tuple(
                Parameter(**{**each, "kind": ParameterKind(each["kind"])})
                for each in described["parameters"]
            )
            for kernel, described in kernels.items()
        }
        prefixes = {kernel: _prefix_of_locals(each["symbol"]) for kernel, each in kernels.items()}
        #: The `__shared__` variables of each kernel. Under None are those that any may use.
        self._shared: dict[str | None, list[Span]] = {each: [] for each in (None, *kernels)}
        for each in symbols:
            if LOCAL_TAG in each.name:
                owner = next((k for k in kernels if each.name.startswith(prefixes[k])), None)
                self._shared[owner].append((self.base + each.offset, each.size))

    def launch(
        self,
        scheduler: Scheduler,
        kernel: str,
        values: Sequence[bytes],
        geometry: Geometry,
        shuffled: bool,
        locate: Callable[[Finding], tuple[str, int]] = lambda finding: finding.place,
    ) -> None:
        grid = plan_grid(kernel, geometry, _LIMITS, None)
        asked = geometry.shared_bytes
        static = sum(size for _, size in self._shared[kernel])
        check_local_memory(kernel, static + asked, DYNAMIC_SHARED)
        dynamic = self.base + self._offsets["kg_dynamic_shared"]
        spans = [*self._shared[kernel], *self._shared[None], (dynamic, asked)]
        spare = _UNTOUCHED[asked:]
        ctypes.memmove(dynamic + asked, spare, len(spare))

        described = self._described[kernel]
        sizes = (ctypes.c_ulong * (1 + len(values)))(len(values), *described["copies"])
        entry = KernelEntry(self.base + self._offsets[described["symbol"]], None, sizes)
        slots = [each.ljust(8, b"\0") for each in values]
        dimensions = len(geometry.global_size)
        scheduler.run(self.native, kernel, entry, slots, spans, grid, dimensions, shuffled, locate)

        if (found := ctypes.string_at(dynamic + asked, len(spare))) != spare:
            used = asked + len(found.rstrip(b"\xff"))
            raise LaunchError(
                f"kernel {kernel}: it wrote as far as byte {used:,} of its `extern __shared__` "
                f"array, and shared_bytes is {asked:,}"
            )


def _prefix_of_locals(symbol: str) -> bytes:
    """How the mangled names of a function's static variables start."""
    inner = symbol[2:] if symbol.startswith("_Z") else f"{len(symbol)}{symbol}"
    return f"_ZZ{inner}E".encode()
