"""Builds a source with the driver's compiler, and puts the user's names and lines in its log.

A driver takes its options as one string, and no way of quoting in it works on every driver. So
macros travel in the text, and include folders under names that need no quotes.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyopencl as cl

from kernelgate.backends.groups import as_triple
from kernelgate.backends.opencl import sanitizer
from kernelgate.backends.opencl.choice import POCL_PLATFORM
from kernelgate.backends.opencl.parameters import parameter, resolve_types
from kernelgate.backends.opencl.pyopencl_private import RawProgram, build_program, create_program
from kernelgate.backends.opencl.workarounds.pocl_cache import full_disk
from kernelgate.backends.protocol import Geometry, KernelNeeds
from kernelgate.errors import ArgumentError, BuildError, ToolchainError
from kernelgate.toolchain.build_options import macro_lines, split_preprocessor_options
from kernelgate.toolchain.cache import lock_file
from kernelgate.toolchain.compiler import machine_fault
from kernelgate.toolchain.includes import fingerprint
from kernelgate.toolchain.locks import first_or_after
from kernelgate.toolchain.source import Language, Parameter, ParameterKind, Source

_SPACES: Mapping[object, str] = {
    cl.kernel_arg_address_qualifier.GLOBAL: "global",
    cl.kernel_arg_address_qualifier.CONSTANT: "constant",
    cl.kernel_arg_address_qualifier.LOCAL: "local",
}
_ACCESS: Mapping[object, str] = {
    cl.kernel_arg_access_qualifier.READ_ONLY: "read_only",
    cl.kernel_arg_access_qualifier.WRITE_ONLY: "write_only",
    cl.kernel_arg_access_qualifier.READ_WRITE: "read_write",
}
#: The platforms that keep built programs on disk, with the settings that turn that off.
_CACHING = {
    POCL_PLATFORM: ("POCL_KERNEL_CACHE", ("0",)),
    "NVIDIA CUDA": ("CUDA_CACHE_DISABLE", ("1",)),
    "rusticl": ("MESA_SHADER_CACHE_DISABLE", ("1", "true")),
}


@dataclass(frozen=True)
class Request:
    """What the driver's compiler is given for a source."""

    text: bytes
    #: How many lines of `text` come before the user's first.
    prelude_lines: int
    folders: tuple[Path, ...]
    #: All but -D, -U and -I.
    options: tuple[str, ...]


@dataclass(frozen=True)
class Module:
    native: cl.Program
    kernels: Mapping[str, Sequence[Parameter]]
    log: str
    handles: Mapping[str, cl.Kernel]
    needs: Mapping[str, KernelNeeds]
    #: The working folder of its build, which relative names of files start from.
    folder: Path | None
    #: Set if the driver compiles again, into its cache, for each kernel and size of group.
    lock: Path | None = None
    _launched: set[object] = field(default_factory=set)

    def launching(self, kernel: str, geometry: Geometry) -> AbstractContextManager[None]:
        variant = kernel, geometry.local_size or geometry.global_size
        if not self.lock or variant in self._launched:
            return nullcontext()
        self._launched.add(variant)
        return first_or_after(lock_file(self.lock.name, variant))


def build(context: cl.Context, device: cl.Device, source: Source, arg_info: bool) -> Module:
    """`arg_info` says whether the device can describe parameters, as it must from OpenCL 1.2."""
    if source.language is not Language.OPENCL:
        raise ArgumentError(
            f"{source.name} is {source.language.name} source, which an OpenCL target cannot build"
        )
    request = prepare(source)
    program = create_program(context, request.text)
    failure, lock = None, _lock_for(device, request)
    with first_or_after(lock) if lock else nullcontext(), reachable(request.folders) as folders:
        options = [*(f"-I{name}" for name in folders), *request.options]
        if arg_info:
            options.append("-cl-kernel-arg-info")
        try:
            build_program(program, device, " ".join(options))
        except cl.Error as error:
            failure = error
    log = build_log(program, device)
    if device.platform.name == sanitizer.PLATFORM:
        log = sanitizer.without_file_name(log)
    log = clean_log(log, source.name, request.prelude_lines, folders)
    if failure is not None:
        if device.platform.name == POCL_PLATFORM and (reason := full_disk()):
            raise machine_fault(reason, log)
        raise build_failure(failure, log, source.name, " ".join(source.options))

    def group_sizes(probes: str, names: list[str]) -> list[Any]:
        probed = create_program(context, request.text + f"\n{probes}\n".encode())
        with reachable(request.folders) as reopened:
            includes = (f"-I{name}" for name in reopened)
            build_program(probed, device, " ".join([*includes, *request.options, "-w"]))
        query = cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE
        return [cl.Kernel(probed, each).get_work_group_info(query, device) for each in names]

    try:
        kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        described = {name: _parameters(each, arg_info) for name, each in kernels.items()}
        parameters, warning = resolve_types(described, group_sizes)
        return Module(
            cl.Program(program),
            parameters,
            f"{log}\n{warning}".strip(),
            kernels,
            {name: _needs(each, device) for name, each in kernels.items()},
            next(iter(request.folders), None),
            lock if device.platform.name == POCL_PLATFORM else None,
        )
    except cl.Error as error:
        raise BuildError(f"{source.name} built, but gave no kernels: {error}\n{log}") from None


def _lock_for(device: cl.Device, request: Request) -> Path | None:
    """None if the driver has no cache, so that waiting for another's build would gain nothing."""
    if (platform := device.platform.name) not in _CACHING:
        return None
    variable, off = _CACHING[platform]
    if os.environ.get(variable) in off:
        return None
    return lock_file(device.platform.version, device.name, request)


def build_log(program: RawProgram, device: cl.Device) -> str:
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
            access = _ACCESS.get(kernel.get_arg_info(index, info.ACCESS_QUALIFIER), "")
        except cl.Error:
            return unknown
        return parameter(str(name), space, str(type_text), access)

    return tuple(map(describe, range(kernel.num_args)))


def _needs(kernel: cl.Kernel, device: cl.Device) -> KernelNeeds:
    info = cl.kernel_work_group_info
    declared = int(kernel.get_work_group_info(info.LOCAL_MEM_SIZE, device))
    try:
        required = kernel.get_work_group_info(info.COMPILE_WORK_GROUP_SIZE, device)
        most = int(kernel.get_work_group_info(info.WORK_GROUP_SIZE, device))
    except cl.Error:  # Only `limits` uses these two, so they must not cost the build.
        return KernelNeeds(declared)
    return KernelNeeds(
        declared, as_triple(required) if any(required) else None, most, "the driver's limit for it"
    )


def prepare(source: Source) -> Request:
    preprocessor, options = split_preprocessor_options(source.options)
    included = (Path(each[2:]).absolute() for each in preprocessor if each.startswith("-I"))
    folders = [*source.include_dirs, *included]
    # The comment keeps a final backslash from joining the next line.
    macros = [f"{' '.join(each.splitlines())} /**/" for each in macro_lines(source, preprocessor)]
    prelude = ['#line 1 "<defines>"', *macros, *source.opening.split("\n")]
    # A NUL would end the text early.
    body = source.text.removeprefix("\ufeff").replace("\0", " ")
    # NVIDIA's cache keys on the text alone, and would hide a changed header.
    text = "\n".join([*prelude, body, "", f"// {fingerprint(source)}", ""])
    data = text.encode(errors="surrogateescape")
    return Request(data, len(prelude), tuple(filter(os.path.isdir, folders)), tuple(options))


@contextmanager
def reachable(folders: Sequence[Path]) -> Iterator[dict[str, Path]]:
    """The folders, by names that no driver's option splitting can break."""
    with ExitStack() as stack:

        def hold(folder: Path) -> int:
            descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            return descriptor

        def plain_name(folder: Path) -> str:
            is_plain = re.fullmatch(r"[A-Za-z0-9_./+-]+", str(folder))
            return str(folder) if is_plain else f"/proc/self/fd/{hold(folder)}"

        names = {plain_name(folder): folder for folder in folders}
        if folders:
            # PoCL searches the working folder first, so a header there would replace the right one.
            stack.callback(os.fchdir, hold(Path()))
            os.chdir(folders[0])
        yield names


def clean_log(log: str, name: str, prelude_lines: int, folders: Mapping[str, Path]) -> str:
    """Puts the user's names and lines in place of those that the driver was given."""

    def relocate(match: re.Match[str]) -> str:
        line = int(match[1]) - prelude_lines
        return f"{name}:{line}:" if line > 0 else match[0]

    # A compiler that ignores #line counts from the prelude, in a file of its own naming.
    log = re.sub(r"(?:<kernel>|<source>|<stdin>|<program source>):(\d+):", relocate, log)
    if working_folder := next(iter(folders.values()), None):
        log = re.sub(r"(?<![^\s=])\./(?=[^:\n]+:\d)", lambda _: f"{working_folder}/", log)
    log = re.sub(r"/proc/self/fd/\d+", lambda match: str(folders.get(match[0], match[0])), log)
    return log.replace("\0", "").strip()
