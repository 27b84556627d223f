"""Builds a source with the driver's compiler."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pyopencl as cl
from pyopencl import _cl

from kernelgate.backends.opencl.parameters import parameter, type_aliases
from kernelgate.dialect.includes import fingerprint
from kernelgate.dialect.source import Language, Parameter, ParameterKind, Source
from kernelgate.errors import ArgumentError, BuildError, ToolchainError

_SPACES = {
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


def build(context: cl.Context, device: cl.Device, source: Source, arg_info: bool) -> Module:
    """`arg_info` says whether the device can describe parameters, as it must from OpenCL 1.2."""
    if source.language is not Language.OPENCL:
        raise ArgumentError(f"{source.name} is CUDA source, which an OpenCL target cannot build")
    prelude = _prelude(source)
    # NVIDIA's cache keys on the text alone, and would hide a changed header.
    body = source.text.removeprefix("\ufeff")
    text = f"{prelude}{body}\n\n// {fingerprint(source)}\n"
    # The public Program.build adds a disk cache, options, warnings and text around the log.
    program = _cl._Program(context, text)
    failure = None
    with ExitStack() as stack:
        folders = {_plain_path(each, stack): each for each in source.include_dirs if each.is_dir()}
        options = [*(f"-I{folder}" for folder in folders), *source.options]
        if arg_info:
            options.append("-cl-kernel-arg-info")
        try:
            program._build(options=" ".join(options).encode(), devices=[device])
        except cl.Error as error:
            failure = error
    log = clean_log(_log(program, device), source.name, prelude.count("\n"), folders)
    if failure is not None:
        raise _build_failure(failure, log, source)

    try:
        kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        aliases = type_aliases(source) if "typedef" in source.text else {}
        return Module(
            cl.Program(program),
            {name: _parameters(each, aliases, arg_info) for name, each in kernels.items()},
            log,
            {name: Kernel(each, _local_memory(each, device)) for name, each in kernels.items()},
        )
    except cl.Error as error:
        raise BuildError(f"{source.name} built, but gave no kernels: {error}\n{log}") from None


def _prelude(source: Source) -> str:
    """Defines go in the text, as no way of quoting an option works on every driver."""
    lines = ['#line 1 "<defines>"'] if source.defines else []
    for name, replacement in source.defines:
        # The comment keeps a final backslash from joining the next line.
        lines.append(f"#define {name} {' '.join(replacement.splitlines())} /**/")
    quoted = re.sub(r'["\\]', r"\\\g<0>", source.name).replace("\n", r"\n")
    return "".join(f"{line}\n" for line in [*lines, f'#line 1 "{quoted}"'])


def _plain_path(folder: Path, stack: ExitStack) -> str:
    """A name for the folder that no driver's option splitting can break, until `stack` closes."""
    if re.fullmatch(r"[A-Za-z0-9_./+-]+", str(folder)):
        return str(folder)
    descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    stack.callback(os.close, descriptor)
    return f"/proc/self/fd/{descriptor}"


def _log(program: _cl._Program, device: cl.Device) -> str:
    try:
        return str(program.get_build_info(device, cl.program_build_info.LOG))
    except UnicodeDecodeError as error:
        return error.object.decode(errors="replace")
    except cl.Error as error:
        return f"(the driver gave no log: {error})"


def clean_log(log: str, name: str, prelude_lines: int, folders: Mapping[str, Path]) -> str:
    """Puts the user's names and lines in place of those that the driver was given."""

    def relocate(match: re.Match[str]) -> str:
        line = int(match[1]) - prelude_lines
        return f"{name}:{line}:" if line > 0 else match[0]

    # A compiler that ignores #line counts from the prelude, in a file of its own naming.
    log = re.sub(r"(?:<kernel>|<source>|<stdin>|<program source>):(\d+):", relocate, log)
    log = re.sub(r"/proc/self/fd/\d+", lambda match: str(folders.get(match[0], match[0])), log)
    return log.replace("\0", "").strip()


def _build_failure(error: cl.Error, log: str, source: Source) -> Exception:
    if error.code == cl.status_code.COMPILER_NOT_AVAILABLE:
        return ToolchainError("the OpenCL device has no compiler")
    if error.code == cl.status_code.INVALID_BUILD_OPTIONS:
        return BuildError(f"the driver refused the options {' '.join(source.options)!r}\n{log}")
    if error.code == cl.status_code.BUILD_PROGRAM_FAILURE and log:
        return BuildError(log)
    return BuildError(f"{source.name}: {error}\n{log}".strip())


def _parameters(
    kernel: cl.Kernel, aliases: Mapping[str, str], arg_info: bool
) -> tuple[Parameter, ...]:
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
        return parameter(name, space, type_text, aliases)

    return tuple(map(describe, range(kernel.num_args)))


def _local_memory(kernel: cl.Kernel, device: cl.Device) -> int:
    return int(kernel.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, device))
