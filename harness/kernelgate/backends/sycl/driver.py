"""The sycl backend's part of the device process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kernelgate.backends.protocol import Argument, Connection, Discovery, Geometry
from kernelgate.backends.sycl import Options
from kernelgate.backends.sycl.builder import Compiled, compile_program, compile_runtime
from kernelgate.backends.sycl.devices import Device, choose, parse_device
from kernelgate.backends.sycl.library import Library, SyclError
from kernelgate.backends.sycl.queue import Bundle, Queue
from kernelgate.backends.sycl.toolchain import INSTALL_DPCPP, Toolchain, find_toolchain
from kernelgate.config.model import Target
from kernelgate.errors import BuildError, DeviceCrash, ToolchainError
from kernelgate.toolchain.source import Language, Source


def connect(target: Target) -> Connection:
    try:
        toolchain = find_toolchain((target.options or Options()).compiler)
        library = Library(compile_runtime(toolchain))
        devices = [_describe(library, i, toolchain) for i in range(library.fetch("count_devices"))]
    except (ToolchainError, DeviceCrash, SyclError) as error:
        remedy = f"use DPC++ 2025.3 or later, with g++ installed: {INSTALL_DPCPP}"
        return Connection(Discovery(None, str(error), remedy))
    index, discovery = choose(devices, target)
    if index is None or discovery.device is None:
        return Connection(discovery)
    try:
        driver = SyclDriver(library, index, toolchain, discovery.device.facts.features)
    except SyclError as error:
        reason = f"{discovery.device.name} cannot be opened: {error}"
        remedy = "check its driver with sycl-ls --verbose, or add it to `exclude`"
        return Connection(replace(discovery, device=None, reason=reason, remedy=remedy))
    return Connection(discovery, driver)


def _describe(library: Library, index: int, toolchain: Toolchain) -> Device | str:
    try:
        return parse_device(library.describe(index), toolchain.version)
    except SyclError as error:
        return str(error)


@dataclass
class Program:
    compiled: Compiled
    #: None if it has no kernel.
    bundle: Bundle | None

    def __post_init__(self) -> None:
        self.native = self.bundle.address if self.bundle else None
        self.kernels = self.compiled.parameters
        self.log = self.compiled.log


class SyclDriver(Queue):
    def __init__(
        self, library: Library, index: int, toolchain: Toolchain, features: frozenset[str]
    ) -> None:
        super().__init__(library, index)
        self._toolchain = toolchain
        self._features = features

    def build(self, source: Source) -> Program:
        if source.language is not Language.OPENCL:
            raise BuildError(
                f"{source.name} is {source.language.name} source, which the sycl backend does not "
                "build: write the kernel in portable OpenCL C"
            )
        compiled = compile_program(source, self._toolchain, self._features)
        bundle = self.load(source.name, compiled.spirv) if compiled.kernels else None
        return Program(compiled, bundle)

    def finish(self) -> None:
        """Copies are done when they return."""

    def launch(
        self, module: Program, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        assert module.bundle
        self.run(module.bundle, module.compiled.kernels[kernel], arguments, geometry)
