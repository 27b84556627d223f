"""Running one file's tests on a device."""

import math
import re
from collections.abc import Iterator
from contextlib import chdir
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.config.regexes import search
from kernelgate.device import unwritten
from kernelgate.device.api import Device
from kernelgate.device.dependencies import files_of_build
from kernelgate.device.poison import poison_pattern
from kernelgate.errors import ArgumentError, BuildError, DeviceCrash, DeviceTimeout, Mismatch
from kernelgate.piglit.compare import difference
from kernelgate.piglit.model import (
    BuildRequest,
    Data,
    DeviceInfo,
    Image,
    KernelRange,
    KernelTest,
    ProgramTest,
    Requirements,
    Sampler,
    Value,
)
from kernelgate.piglit.names import COMPILER_LOST
from kernelgate.toolchain.includes import find_includes
from kernelgate.toolchain.source import Source


class _InDriver:
    """A function of `driver` for `device.call`, whose messages call it `name`."""

    def __init__(self, name: str, function: str, *first: object) -> None:
        self.__name__ = name
        self._function = function
        self._first = first

    def __call__(self, native: object, *rest: object) -> Any:
        from kernelgate.piglit import driver  # Only the device process may load OpenCL.

        return getattr(driver, self._function)(native, *self._first, *rest)


class FileRunner:
    def __init__(self, file: ProgramTest) -> None:
        self._file = file
        self._facts: dict[str, DeviceInfo] = {}
        self._built_on: set[str] = set()
        #: By target: the test in which the compiler crashed or hung.
        self._lost_in: dict[str, KernelTest] = {}

    def why_not(self, device: Device, test: KernelTest | None = None) -> str:
        """The requirements that the device does not meet."""
        launch = test.launch if test else None
        return "; ".join(_unmet(self._file.requirements, launch, self._facts_of(device)))

    def check_build(self, device: Device) -> None:
        request = self._request(device)
        try:
            device.call(_InDriver("the compiler", "build", request, self._file.kernel))
        except BuildError:
            if not self._file.must_not_build:
                raise
        else:
            if self._file.must_not_build:
                raise Mismatch(f"{self._file.path} has expect_build_fail, but it builds")

    def check(self, device: Device, test: KernelTest) -> None:
        where = f"{self._file.path}:{test.line}"
        indices = sorted({*test.inputs, *test.outputs})
        if gaps := set(range(len(indices))).difference(indices):
            raise ArgumentError(f"{where}: the test gives no argument {min(gaps)}")
        _check_sizes(device, test, where)
        self._build_for(device, test)
        try:
            sent = [_argument(device, test, index) for index in indices]
        except MemoryError:
            raise ArgumentError(f"{where}: the arguments do not fit in the host's memory") from None
        images = [index for index, each in test.outputs.items() if isinstance(each, Image)]
        launch = _InDriver(test.launch.kernel, "launch", self._request(device), test.launch, images)
        got = device.call(launch, *sent)
        faults, count = [], 0
        for index, output in test.outputs.items():
            memory = got[index] if index in images else sent[index].get()
            if index in images:
                unwritten.note_read(memory.reshape(-1).view(output.data.dtype), output.data.dtype)
            wrong = difference(memory, output.data, output.tolerance)
            if bool(wrong) != test.must_differ:
                fault = wrong.text if wrong else "it matches, but the test has expect_test_fail"
                count += wrong.wrong_elements if wrong else 0
                faults.append(f"argument {index} of {test.launch.kernel}: {fault}")
        if faults:
            raise Mismatch("\n".join([*faults, f"The test is at {where}"]), None, count or None)

    def _build_for(self, device: Device, test: KernelTest) -> None:
        """A compiler that crashes or hangs does so once, and not for each of a file's tests."""
        if device.target in self._built_on:
            return
        if (first := self._lost_in.get(device.target, test)) is not test:
            raise BuildError(f"{COMPILER_LOST}, in test[{first.name}]")
        try:
            self.check_build(device)
        except (DeviceCrash, DeviceTimeout):
            self._lost_in[device.target] = test
            raise
        self._built_on.add(device.target)

    def _facts_of(self, device: Device) -> DeviceInfo:
        if device.target not in self._facts:
            self._facts[device.target] = device.call(_InDriver("clGetDeviceInfo", "describe"))
        return self._facts[device.target]

    def _request(self, device: Device) -> BuildRequest:
        options = _build_options(self._file, self._facts_of(device), " ".join(device.build_options))
        program = self._file.program
        if isinstance(program, str):  # A binary can take no prelude.
            program = device.prelude + program
        request = BuildRequest(program, options, str(self._file.path.parent))
        device._session.evidence.files.update(self._files_of(request))
        return request

    def _files_of(self, request: BuildRequest) -> dict[str, str]:
        """For the dependency record, which cannot see what `device.call` reads."""
        text = request.program if isinstance(request.program, str) else ""
        words = (each.replace('"', "") for each in re.findall(r'(?:"[^"]*"|\S)+', request.options))
        source = Source(text, path=self._file.program_path or self._file.path, options=tuple(words))
        with chdir(request.folder):  # As the driver's build does.
            return files_of_build(source, find_includes(source))


def _check_sizes(device: Device, test: KernelTest, where: str) -> None:
    """Before the data is made: with `repeat` or `random`, one line can ask for any amount."""
    limit = device.facts.get("max_allocation")
    for index, argument in (*test.inputs.items(), *test.outputs.items()):
        if isinstance(argument, Sampler) or argument.data.is_null:
            continue
        if isinstance(limit, int) and argument.data.nbytes > limit:
            raise ArgumentError(
                f"{where}: argument {index} has {argument.data.nbytes:,} bytes,"
                f" and the device's limit is {limit:,}"
            )


def _argument(device: Device, test: KernelTest, index: int) -> Any:
    """In the form that `driver.launch` takes."""
    is_input = index in test.inputs
    argument = test.inputs[index] if is_input else test.outputs[index]
    if isinstance(argument, Sampler):
        return argument
    data = argument.data
    if isinstance(argument, Value):
        return data.nbytes if data.is_null else data.laid_out().tobytes()
    if isinstance(argument, Image):
        return argument, _contents(data) if is_input else _poison(data)
    if data.is_null:
        return np.dtype(np.uintp).itemsize
    return device.array(_contents(data)) if is_input else device.empty(data.shape, data.dtype)


def _contents(data: Data) -> npt.NDArray[Any]:
    if data.random:
        return np.frombuffer(np.random.default_rng(0).bytes(data.nbytes), data.dtype)
    return data.laid_out()


def _poison(data: Data) -> npt.NDArray[Any]:
    if (values := unwritten.begin_output(data.shape, data.dtype)) is not None:
        return values.reshape(-1)
    pattern = poison_pattern(data.dtype)
    return np.frombuffer(pattern * (data.nbytes // len(pattern)), data.dtype)


def _unmet(wanted: Requirements, launch: KernelRange | None, facts: DeviceInfo) -> Iterator[str]:
    """Each requirement that fails, with the fact that fails it."""
    if facts.version < wanted.clc_version_min:
        yield (
            f"clc_version_min is {wanted.clc_version_min},"
            f" but the device has OpenCL C {_dotted(facts.version)}"
        )
    for owner, regex, name in (
        ("platform", wanted.platform_regex, facts.platform),
        ("device", wanted.device_regex, facts.device),
    ):
        try:
            found = search(regex, name)
        except TimeoutError as slow:
            raise ArgumentError(f"{owner}_regex {slow}") from None
        if not found:
            yield f"{owner}_regex is {regex}, but the {owner} is {name}"
    for owner, required, offered in (
        ("platform", wanted.require_platform_extensions, facts.platform_extensions),
        ("device", wanted.require_device_extensions, facts.device_extensions),
    ):
        if missing := [each for each in required if each not in offered]:
            yield f"require_{owner}_extensions: the {owner} lacks {', '.join(missing)}"
    if wanted.need_image_support and not facts.images:
        yield "need_image_support is true, but the device has no images"
    if launch and (sides := launch.local_size):
        too_long = any(a > b for a, b in zip(sides, facts.max_group_sides, strict=False))
        if too_long or math.prod(sides) > facts.max_group_size:
            yield (
                f"local_size is {sides}, but the device's limit is {facts.max_group_size} items,"
                f" and {facts.max_group_sides} by dimension"
            )


def _build_options(file: ProgramTest, facts: DeviceInfo, of_target: str) -> str:
    options = f"{of_target} {file.options}" if of_target else file.options
    version = min(facts.version, file.requirements.clc_version_max or facts.version)
    if version <= 10 or "-cl-std" in options:  # OpenCL 1.0 has no such option.
        return options
    return f"{options} -cl-std=CL{_dotted(version)}"


def _dotted(version: int) -> str:
    return f"{version // 10}.{version % 10}"
