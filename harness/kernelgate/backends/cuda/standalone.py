"""Every CUDA call that a repro folder makes."""

import ctypes
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cuda.bindings import driver as cuda

from kernelgate.backends.cuda.headers import include_folders, places
from kernelgate.backends.cuda.libnvrtc import Nvrtc
from kernelgate.backends.groups import LOCAL_ALIGNMENT, Limits, as_triple, plan_grid, round_up
from kernelgate.backends.protocol import Geometry, LocalMemory
from kernelgate.errors import LaunchError, ToolchainError

_DEVICE, _FUNCTION = cuda.CUdevice_attribute, cuda.CUfunction_attribute


class Runtime:
    faults: tuple[type[Exception], ...] = ()

    @staticmethod
    def add_options(parser: ArgumentParser) -> None:
        parser.add_argument("--device", type=int, help="an index; default: by the recorded name")

    def __init__(self, recorded: Mapping[str, str], options: Namespace) -> None:
        self._compile_only = recorded.get("mode") == "compile-only"
        if self._compile_only:
            self._nvrtc = Nvrtc()
            self.name = self._arch = recorded["name"]
            self.version = f"NVRTC {self._nvrtc.version}"
            return
        _call("cuInit", 0)
        devices = [_call("cuDeviceGet", index) for index in range(_call("cuDeviceGetCount"))]
        names = [_call("cuDeviceGetName", 256, d).partition(b"\0")[0].decode() for d in devices]
        index = options.device
        if index is None:
            index = names.index(recorded["name"]) if recorded["name"] in names else 0
        if index not in range(len(devices)):
            raise ToolchainError(f"there is no device {index}, only {names}")
        self._nvrtc = Nvrtc()
        self.name = names[index]
        self.version = f"CUDA {_call('cuDriverGetVersion')}, NVRTC {self._nvrtc.version}"
        _call("cuCtxSetCurrent", _call("cuDevicePrimaryCtxRetain", devices[index]))

        def ask(name: str) -> Any:
            attribute = getattr(_DEVICE, f"CU_DEVICE_ATTRIBUTE_{name}")
            return _call("cuDeviceGetAttribute", attribute, devices[index])

        self._arch = f"sm_{ask('COMPUTE_CAPABILITY_MAJOR')}{ask('COMPUTE_CAPABILITY_MINOR')}"
        self._block = as_triple([ask(f"MAX_BLOCK_DIM_{axis}") for axis in "XYZ"])
        self._grid = as_triple([ask(f"MAX_GRID_DIM_{axis}") for axis in "XYZ"])

    def build(self, folder: Path, recipe: Mapping[str, Any]) -> Any:
        folders = [folder / name for name in recipe["include"]]
        folders += include_folders(places(self._nvrtc.version.major))
        options = [f"-arch={self._arch}", *recipe["options"], *(f"-I{each}" for each in folders)]
        file = folder / recipe["source"]
        output = self._nvrtc.compile(file.read_text("utf-8", "replace"), str(file), options)
        return None if self._compile_only else (_call("cuModuleLoadData", output.cubin), recipe)

    def allocate(self, size: int, start: int) -> tuple[Any, Any]:
        address = int(_call("cuMemAlloc", size))
        return address, (address + start).to_bytes(8, "little")

    def write(self, whole: Any, offset: int, data: Any) -> None:
        _call("cuMemcpyHtoD", whole + offset, data.ctypes.data, data.nbytes)

    def read(self, whole: Any, offset: int, into: Any) -> None:
        _call("cuMemcpyDtoH", into.ctypes.data, whole + offset, into.nbytes)

    def launch(self, program: Any, name: str, arguments: Sequence[Any], sizes: Geometry) -> None:
        module, recipe = program
        kernel = recipe["kernels"][name]
        function = _call("cuModuleGetFunction", module, kernel["symbol"].encode())
        most = _FUNCTION.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
        limits = Limits(_call("cuFuncGetAttribute", most, function), self._block, self._grid)
        required = kernel["required_group_size"]
        grid = plan_grid(name, sizes, limits, required and as_triple(required))
        values: list[bytes] = []
        shared = 0
        for each in arguments:
            if isinstance(each, LocalMemory):  # The kernel gets its offset in shared memory.
                offset = round_up(shared, LOCAL_ALIGNMENT)
                shared = offset + each.nbytes
                each = offset.to_bytes(4, "little")
            values.append(each)
        shared += sizes.shared_bytes
        if recipe["portable"]:
            address = _call("cuModuleGetGlobal", module, b"kernelgate_work_dim")
            _call("cuMemsetD32", address, len(sizes.global_size), 1)
        elif shared:
            opt_in = _FUNCTION.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            _call("cuFuncSetAttribute", function, opt_in, shared)
        pointers = (ctypes.c_char_p * len(values))(*values)
        shape = (*grid.groups, *grid.local_size)
        _call("cuLaunchKernel", function, *shape, shared, 0, ctypes.addressof(pointers), 0)
        _call("cuCtxSynchronize")


def _call(function: str, *args: object) -> Any:
    status, *results = getattr(cuda, function)(*args)
    if status:
        raise LaunchError(f"{function}: {status.name}")
    return results[0] if results else None
