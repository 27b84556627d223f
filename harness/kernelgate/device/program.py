"""A built program, and launching its kernels."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.backends.images import ImageArgument, Sampler
from kernelgate.backends.protocol import LocalMemory, StructArgument
from kernelgate.config.spelling import suggest
from kernelgate.device import arguments, trace, unwritten
from kernelgate.device.arguments import Extent
from kernelgate.device.array import Array, bytes_of, contiguous, device_dtype, snapshot
from kernelgate.device.image import Image
from kernelgate.device.instances import Build, Instances, keyed
from kernelgate.device.messages import ModuleRef, SymbolRef
from kernelgate.device.session import Session
from kernelgate.device.structs import Struct
from kernelgate.errors import ArgumentError
from kernelgate.toolchain.source import Language, Parameter, ParameterKind, Source


class Program:
    """A built program. Its kernels are its attributes, and `program["name"]` is one too."""

    def __init__(self, session: Session, source: Source) -> None:
        self._session = session
        self._source = source
        self._key = keyed(session, source)
        self._trace(trace.Build(self._key, source))
        self._built = session.build(self._key, source)
        # Two builds of one source share their variables.
        instances = Instances(session, Build(self._key, source, self._built))
        self._instances: Instances = session.programs.setdefault(self._key, instances)

    def __repr__(self) -> str:
        return f"<Program {self._source.name}>"

    @property
    def kernel_names(self) -> tuple[str, ...]:
        return tuple(self._built.kernels)

    @property
    def build_log(self) -> str:
        return str(self._built.log)

    def __getitem__(self, name: str) -> "Kernel":
        """A template is instantiated on demand, as in `program["fill<float, 4>"]`."""
        if name not in self._built.kernels:
            if "<" not in str(name) or self._source.language is Language.OPENCL:
                hint = suggest(name, self.kernel_names) if self.kernel_names else ", nor any other"
                if self._source.language is not Language.OPENCL:
                    hint += f"\na template needs its arguments, as in program['{name}<float>']"
                raise ArgumentError(f"{self._source.name} has no kernel {name!r}{hint}")
            with self._attempt(trace.Instantiate(self._key, name)):
                self._instances.kernel(name)
        return Kernel(self, name)

    def __getattr__(self, name: str) -> "Kernel":
        if name.startswith("_") and ("_built" not in vars(self) or name not in self.kernel_names):
            raise AttributeError(name)
        return self[name]

    def set_symbol(self, name: str, value: Any, *, offset: int | None = None) -> None:
        """Set a `__constant__` or `__device__` variable, until the case ends.

        `value` is a numpy scalar or array, a Struct, or a device array for a pointer. It must fill
        the variable, unless `offset` says at which byte it starts.
        """
        if isinstance(value, int | float | list | tuple) and not isinstance(value, np.generic):
            raise ArgumentError(
                f"set_symbol needs a C type for {name!r}, as in np.float32({value!r:.40})"
            )
        session, held = self._session, []
        sent: StructArgument | bytes
        if isinstance(value, Array):
            pointer = value._pointer(session, f"buffer '{name}'")
            sent, held = StructArgument(bytes(8), ((0, "", pointer),)), [value]
        elif isinstance(value, Struct):
            sent, held = value._argument(session, name), value.arrays
        else:
            sent = bytes(8) if value is None else bytes(bytes_of(contiguous(value)))
        (start,) = arguments.extent("set_symbol's offset", [offset or 0])
        nbytes = len(sent if isinstance(sent, bytes) else sent.data)
        size = self._variable_size(name)
        if start + nbytes > size or (offset is None and nbytes < size):
            where = f" from byte {start:,}" if start else ""
            hint = "; pass offset=0 to set only its start" if start + nbytes < size else ""
            raise ArgumentError(
                f"{name!r} has {size:,} bytes, and the value has {nbytes:,}{where}{hint}"
            )
        self._trace(trace.SetSymbol(SymbolRef(self._key, name), sent, offset))
        self._instances.held += held
        if nbytes and not session.evidence.compile_only:
            session.ask(
                f"setting {name!r}", "set_symbol", self._instances.load(), name, start, sent
            )

    def get_symbol(self, name: str, dtype: npt.DTypeLike) -> npt.NDArray[Any]:
        """A copy of a variable on the host, as a flat array."""
        session, kind = self._session, device_dtype(dtype)
        if (size := self._variable_size(name)) % kind.itemsize:
            raise ArgumentError(f"{name!r} has {size:,} bytes, which is no whole number of {kind}")
        session.need_device(f"reading {name!r}")
        values = np.empty(size // kind.itemsize, kind)
        self._trace(step := trace.Read(SymbolRef(self._key, name), values))
        key = self._instances.load()
        bytes_of(values)[:] = session.ask(f"reading {name!r}", "get_symbol", key, name)
        step.values = snapshot(values)
        unwritten.note_read(values, kind)
        return values

    def _variable_size(self, name: str) -> int:
        with self._attempt(trace.Step()):  # It may cost a build, whose error is no other step's.
            return self._instances.variable_size(name)

    @contextmanager
    def _attempt(self, step: trace.Step) -> Iterator[None]:
        self._trace(step)
        try:
            yield
        except ArgumentError as error:
            step.error = error
            raise

    def _trace(self, step: trace.Step) -> None:
        if self._session.trace:
            self._session.trace.steps.append(step)

    def _reference(self, session: Session) -> ModuleRef:
        current = self._instances.current
        session.build(current.key, current.source)  # Anew, if the process was replaced.
        return ModuleRef(current.key)


class Kernel:
    def __init__(self, program: Program, name: str) -> None:
        self._program = program
        self.name = name
        own = program._instances.kernel(name)
        self.parameters: Sequence[Parameter] = program._instances.current.built.kernels[own]

    @property
    def has_variables(self) -> bool:
        """Whether its program may hold memory that outlives a launch."""
        current: Build = self._program._instances.current
        return current.built.has_variables

    def __call__(
        self,
        *args: object,
        global_size: Extent | None = None,
        local_size: Extent | None = None,
        grid: Extent | None = None,
        block: Extent | None = None,
        shared_bytes: int = 0,
        global_offset: Extent | None = None,
    ) -> None:
        """Run the kernel to its end. `grid` counts blocks, and the other sizes count work-items.

        A `global_size` or a `grid` of 0 runs none.
        """
        program, session = self._program, self._program._session
        parameters = self.parameters
        if len(args) != len(parameters):
            names = ", ".join(each.name or "?" for each in parameters)
            raise ArgumentError(
                f"kernel '{self.name}' takes {len(parameters)} arguments ({names}), not {len(args)}"
            )
        sizes = arguments.launch_sizes(self.name, global_size, local_size, grid, block)
        sent = [self._marshal(i, parameters[i], value) for i, value in enumerate(args)]
        geometry = arguments.geometry(self.name, *sizes, shared_bytes, global_offset)
        if geometry.global_offset and program._source.language is not Language.OPENCL:
            raise ArgumentError(f"kernel '{self.name}': only OpenCL C has a global_offset")
        evidence = session.evidence
        geometry = replace(geometry, unchecked=evidence.unchecked, recorded=evidence.recorded)
        if all(geometry.global_size):
            program._trace(
                trace.Launch(program._key, self.name, tuple(parameters), tuple(sent), geometry)
            )
            own = program._instances.kernel(self.name)
            stage = f"running kernel '{self.name}'"
            method = "check_launch" if evidence.compile_only else "launch"
            session.ask(stage, method, program._instances.load(), own, sent, geometry)
        # After the request, so that a launch which is refused does not end a compile-only case.
        session.need_device(f"the launch of '{self.name}'")

    def _marshal(self, index: int, parameter: Parameter, value: object) -> object:
        name = f"'{parameter.name}'" if parameter.name else f"number {index + 1}"
        unknown = parameter.kind is ParameterKind.UNKNOWN
        if value is None and (unknown or parameter.kind is ParameterKind.BUFFER):
            return None
        if isinstance(value, Array):
            fits = arguments.pointer_accepts(parameter.type_name, value.dtype)
            if unknown or (parameter.kind is ParameterKind.BUFFER and fits):
                return value._pointer(self._program._session, f"buffer {name}")
            given = f"a device array of {value.dtype}"
        elif isinstance(value, Image):
            is_opencl = self._program._source.language is Language.OPENCL
            if is_opencl == bool(value.use):
                need = "the image itself" if is_opencl else "its .texture(sampler) or .surface()"
                raise ArgumentError(f"kernel '{self.name}': argument {name} must be {need}")
            fits = arguments.image_accepts(parameter.type_name, value.layout)
            fits &= parameter.kind is ParameterKind.OPAQUE
            if value.use:
                fits = parameter.kind is ParameterKind.VALUE and parameter.type_name == "ulong"
            if unknown or fits:
                pixels = value.pixels._pointer(self._program._session, f"image {name}")
                return ImageArgument(pixels, value.layout, value.use)
            given = f"{'a' if value.use else 'an'} {value!r}"
        elif isinstance(value, Struct):
            if value.arrays and self._program._source.language is Language.OPENCL:
                raise ArgumentError(
                    f"kernel '{self.name}': argument {name} holds a device array, and in OpenCL "
                    "a struct cannot: pass the array as an argument of its own"
                )
            if arguments.struct_accepts(parameter, value.dtype.itemsize):
                return value._argument(self._program._session, name.strip("'"))
            given = f"a {value!r}"
        elif isinstance(value, Sampler):
            if unknown or parameter.type_name == "sampler_t":
                return value
            given = "a sampler"
        elif isinstance(value, LocalMemory):
            if (unknown or parameter.kind is ParameterKind.LOCAL) and value.nbytes > 0:
                return LocalMemory(int(value.nbytes))
            given = repr(value)
        elif (data := arguments.value_bytes(parameter, value)) is not None:
            return data
        elif isinstance(value, np.ndarray):
            given = f"a numpy array of {value.size} {value.dtype} on the host"
        else:
            given = f"{value!r:.60}"
        wanted = arguments.describe(parameter)
        raise ArgumentError(f"kernel '{self.name}': argument {name} must be {wanted}, not {given}")
