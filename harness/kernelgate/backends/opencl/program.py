"""Builds a source with the driver's compiler."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyopencl as cl
from pyopencl import _cl

from kernelgate.backends.opencl import oclgrind
from kernelgate.backends.opencl.folders import full_disk
from kernelgate.backends.opencl.parameters import parameter
from kernelgate.backends.opencl.records import POCL_PLATFORM
from kernelgate.backends.opencl.request import clean_log, prepare, reachable
from kernelgate.backends.opencl.typedefs import resolve_types
from kernelgate.errors import ArgumentError, BuildError, ToolchainError
from kernelgate.toolchain.source import Language, Parameter, ParameterKind, Source
from kernelgate.toolchain.tools import machine_fault

_SPACES: Mapping[object, str] = {
    cl.kernel_arg_address_qualifier.GLOBAL: "global",
    cl.kernel_arg_address_qualifier.CONSTANT: "constant",
    cl.kernel_arg_address_qualifier.LOCAL: "local",
}


@dataclass(frozen=True)
class Kernel:
    native: cl.Kernel
    #: The bytes of local memory that its body declares.
    local_memory: int


@dataclass(frozen=True)
class Module:
    native: cl.Program
    kernels: Mapping[str, Sequence[Parameter]]
    log: str
    handles: Mapping[str, Kernel]
    #: The working folder of its build, which relative names of files start from.
    folder: Path | None


def build(context: cl.Context, device: cl.Device, source: Source, arg_info: bool) -> Module:
    """`arg_info` says whether the device can describe parameters, as it must from OpenCL 1.2."""
    if source.language is not Language.OPENCL:
        raise ArgumentError(
            f"{source.name} is {source.language.name} source, which an OpenCL target cannot build"
        )
    request = prepare(source)
    # The public Program.build adds a disk cache, options, warnings and text around the log.
    program = _cl._Program(context, request.text)
    failure = None
    with reachable(request.folders) as folders:
        options = [*(f"-I{name}" for name in folders), *request.options]
        if arg_info:
            options.append("-cl-kernel-arg-info")
        try:
            program._build(options=" ".join(options).encode(), devices=[device])
        except cl.Error as error:
            failure = error
    log = build_log(program, device)
    if device.platform.name == oclgrind.PLATFORM:
        log = oclgrind.without_file_name(log)
    log = clean_log(log, source.name, request.prelude_lines, folders)
    if failure is not None:
        if device.platform.name == POCL_PLATFORM and (reason := full_disk()):
            raise machine_fault(reason, log)
        raise build_failure(failure, log, source.name, " ".join(source.options))

    try:
        kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        described = {name: _parameters(each, arg_info) for name, each in kernels.items()}
        parameters, warning = resolve_types(described, context, device, request)
        return Module(
            cl.Program(program),
            parameters,
            f"{log}\n{warning}".strip(),
            {name: Kernel(each, _local_memory(each, device)) for name, each in kernels.items()},
            next(iter(request.folders), None),
        )
    except cl.Error as error:
        raise BuildError(f"{source.name} built, but gave no kernels: {error}\n{log}") from None


def build_log(program: _cl._Program, device: cl.Device) -> str:
    try:
        return str(program.get_build_info(device, cl.program_build_info.LOG))
    except UnicodeDecodeError as error:
        return error.object.decode(errors="replace")
    except cl.Error as error:
        return f"(the driver gave no log: {error})"


def build_failure(error: cl.Error, log: str, name: str, options: str) -> Exception:
    if error.code == cl.status_code.COMPILER_NOT_AVAILABLE:
        return ToolchainError("the OpenCL device has no compiler")
    if error.code == cl.status_code.OUT_OF_HOST_MEMORY:
        return machine_fault("the compiler ran out of memory (CL_OUT_OF_HOST_MEMORY)", log)
    if error.code == cl.status_code.INVALID_BUILD_OPTIONS:
        return BuildError(f"the driver refused the options {options!r}\n{log}")
    if error.code == cl.status_code.BUILD_PROGRAM_FAILURE and log:
        return BuildError(log)
    return BuildError(f"{name}: {error}\n{log}".strip())


def _parameters(kernel: cl.Kernel, arg_info: bool) -> tuple[Parameter, ...]:
    def describe(index: int) -> Parameter:
        unknown = Parameter(f"arg{index}", ParameterKind.UNKNOWN)
        if not arg_info:
            return unknown
        info = cl.kernel_arg_info
        try:
            name = kernel.get_arg_info(index, info.NAME)
            space = _SPACES.get(kernel.get_arg_info(index, info.ADDRESS_QUALIFIER), "private")
            type_text = kernel.get_arg_info(index, info.TYPE_NAME)
        except cl.Error:
            return unknown
        return parameter(str(name), space, str(type_text))

    return tuple(map(describe, range(kernel.num_args)))


def _local_memory(kernel: cl.Kernel, device: cl.Device) -> int:
    return int(kernel.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, device))
