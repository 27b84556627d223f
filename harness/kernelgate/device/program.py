"""A built program, and launching its kernels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernelgate.backends.images import ImageArgument, Sampler
from kernelgate.backends.protocol import LocalMemory, Reset
from kernelgate.config.spelling import suggest
from kernelgate.device import arguments, trace
from kernelgate.device.arguments import Extent
from kernelgate.device.array import Array
from kernelgate.device.dependencies import files_of_build
from kernelgate.device.image import Image
from kernelgate.device.messages import ModuleRef
from kernelgate.device.session import Session
from kernelgate.errors import ArgumentError
from kernelgate.toolchain.includes import find_includes
from kernelgate.toolchain.source import Language, Parameter, ParameterKind, Source


class Program:
    """A built program. Its kernels are its attributes, and `program["name"]` is one too."""

    def __init__(self, session: Session, source: Source) -> None:
        self._session = session
        self._source = source
        includes = find_includes(source)
        self._key = includes.fingerprint(source)
        session.evidence.files.update(files_of_build(source, includes))
        if session.trace:
            session.trace.steps.append(trace.Build(self._key, source))
        self._built = session.build(self._key, source)

    def __repr__(self) -> str:
        return f"<Program {self._source.name}>"

    @property
    def kernel_names(self) -> tuple[str, ...]:
        return tuple(self._built.kernels)

    @property
    def build_log(self) -> str:
        return str(self._built.log)

    def __getitem__(self, name: str) -> "Kernel":
        if name not in self._built.kernels:
            hint = suggest(name, self.kernel_names) if self.kernel_names else ", nor any other"
            raise ArgumentError(f"{self._source.name} has no kernel {name!r}{hint}")
        return Kernel(self, name)

    def __getattr__(self, name: str) -> "Kernel":
        if name.startswith("_") and ("_built" not in vars(self) or name not in self.kernel_names):
            raise AttributeError(name)
        return self[name]

    def _reference(self, session: Session) -> ModuleRef:
        session.build(self._key, self._source)  # Anew, if the process was replaced.
        return ModuleRef(self._key)


class Kernel:
    def __init__(self, program: Program, name: str) -> None:
        self._program = program
        self.name = name

    @property
    def parameters(self) -> Sequence[Parameter]:
        return self._program._built.kernels[self.name]

    @property
    def has_variables(self) -> bool:
        """Whether its program may hold memory that outlives a launch."""
        return self._program._built.reset is not Reset.NOTHING

    def __call__(
        self,
        *args: object,
        global_size: Extent | None = None,
        local_size: Extent | None = None,
        shared_bytes: int = 0,
        global_offset: Extent | None = None,
    ) -> None:
        """Run the kernel to its end. Sizes count work-items; a `global_size` of 0 runs none."""
        program, session = self._program, self._program._session
        parameters = self.parameters
        if len(args) != len(parameters):
            names = ", ".join(each.name or "?" for each in parameters)
            raise ArgumentError(
                f"kernel '{self.name}' takes {len(parameters)} arguments ({names}), not {len(args)}"
            )
        if global_size is None:
            raise ArgumentError(f"kernel '{self.name}' needs global_size=")
        sent = [self._marshal(i, parameters[i], value) for i, value in enumerate(args)]
        geometry = arguments.geometry(
            self.name, global_size, local_size, shared_bytes, global_offset
        )
        if geometry.global_offset and program._source.language is not Language.OPENCL:
            raise ArgumentError(f"kernel '{self.name}': only OpenCL C has a global_offset")
        evidence = session.evidence
        geometry = replace(geometry, unchecked=evidence.unchecked, recorded=evidence.recorded)
        compile_only = evidence.compile_only
        if all(geometry.global_size):
            if session.trace:
                session.trace.steps.append(
                    trace.Launch(program._key, self.name, tuple(parameters), tuple(sent), geometry)
                )
            session.build(program._key, program._source)  # Anew, if the process was replaced.
            stage = f"running kernel '{self.name}'"
            method = "check_launch" if compile_only else "launch"
            session.ask(stage, method, program._key, self.name, sent, geometry)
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
            fits = arguments.image_accepts(parameter.type_name, value.layout)
            if unknown or (parameter.kind is ParameterKind.OPAQUE and fits):
                pixels = value.pixels._pointer(self._program._session, f"image {name}")
                return ImageArgument(pixels, value.layout)
            given = f"an {value!r}"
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
