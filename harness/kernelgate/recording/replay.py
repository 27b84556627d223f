"""Running a recorded launch again on a device, and judging what comes of it."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from kernelgate.backends import images
from kernelgate.backends.protocol import LocalMemory
from kernelgate.device.api import Array, Device, Kernel
from kernelgate.device.arguments import pointer_accepts, split_type
from kernelgate.device.image import Image as DeviceImage
from kernelgate.errors import (
    ArgumentError,
    BuildError,
    DeviceCrash,
    DeviceTimeout,
    KernelgateError,
    LaunchError,
    SanitizerFinding,
)
from kernelgate.recording.format import (
    Argument,
    Buffer,
    Image,
    Launch,
    Local,
    Program,
    Recording,
    Sampler,
)
from kernelgate.recording.replay_compare import SPREAD_FACTOR, Differences
from kernelgate.recording.replay_fields import Memories, fields_of
from kernelgate.recording.replay_outline import outline_of
from kernelgate.recording.replay_skips import why_not_built, why_not_launched
from kernelgate.recording.replay_source import ReplaySource, restore_program
from kernelgate.recording.replay_tolerance import Tolerance, tolerance_of
from kernelgate.toolchain.source import Parameter, ParameterKind

_RELAXED = re.compile(
    r"\b(?:(?:native|half)_(?:cos|divide|exp|log|powr|recip|r?sqrt|sin|tan)|fast_[dln])"
)
#: A sampler's settings, after its name unless they are in a macro.
_SAMPLER = re.compile(r"(?:sampler_t\s+(\w+)\s*=[\s(]*)?((?:\bCLK_\w+[\s|()\\]*)+)")
_JITTERED_RUNS = 4
#: OpenCL leaves the linear filter's precision open. A GPU's weights have 8 fractional bits.
_FILTER_STEP = 2**-8
#: A further run may hang, as when groups wait for each other in order. PoCL compiles as it starts.
_LEAST_PATIENCE = 10.0


class CannotReplayError(KernelgateError):
    """The target lacks something that the launch needs."""


@dataclass(frozen=True)
class ProgramReplayer:
    """Replays the launches of one recorded program."""

    recording: Recording
    program: Program
    tolerances: Sequence[Tolerance]
    #: The name of the target that recorded, if it is known.
    recorded_on: str

    @cached_property
    def source(self) -> ReplaySource:
        return restore_program(self.recording, self.program)

    def replay(self, device: Device, launch: Launch) -> str:
        """Raises for a fault or a difference. Returns what could not be compared, if anything."""
        try:
            return _Replay(self, device, launch).run()
        except BuildError as error:
            if why := why_not_built(error, self.source, device.features):
                raise CannotReplayError(f"{device.target} cannot build it: {why}") from None
            error.add_note(self.origin(launch))
            raise
        except (LaunchError, DeviceCrash, DeviceTimeout) as error:
            if isinstance(error, LaunchError) and (why := why_not_launched(error)):
                raise CannotReplayError(f"{device.target} cannot launch it: {why}") from None
            self._locate(error)
            error.add_note(self.origin(launch))
            raise

    def origin(self, launch: Launch) -> str:
        device = f"{launch.device.name} ({launch.device.platform})"
        where = f"{self.recorded_on}, which is {device}" if self.recorded_on else device
        left = ", with the group size left to the driver" * (launch.local_size is None)
        return f"launched by {launch.test}{left}\nrecorded on {where}"

    def _locate(self, error: KernelgateError) -> None:
        """The source may be in no file, so quote each line that the message only names."""
        lines = self.source.text.encode(errors="replace").decode().split("\n")
        for number in dict.fromkeys(re.findall(r"\bsource\.cl:(\d{1,9})", str(error))):
            text = "".join(lines[int(number) - 1 : int(number)]).strip()[:160]
            if text not in str(error):
                error.add_note(f"  source.cl:{number}  {text}")
        if isinstance(error, SanitizerFinding) and error.place:
            file, line = Path(error.place[0]), error.place[1]
            if file.is_relative_to(self.source.root):
                original = Path("/", file.relative_to(self.source.root))
                error.place = (str(original), line) if original.is_file() else None


class _Replay:
    def __init__(self, replayer: ProgramReplayer, device: Device, launch: Launch) -> None:
        self._replayer, self._source = replayer, replayer.source
        self._device, self._launch = device, launch
        self._patience = _LEAST_PATIENCE

    def run(self) -> str:
        launch, read = self._launch, self._replayer.recording.read
        kernel = self._kernel(self._device, self._source)
        before = [np.frombuffer(read(each.before), np.uint8) for each in launch.memory]
        start = time.monotonic()
        got = _run(self._device, kernel, launch, before)
        self._patience += 10 * (time.monotonic() - start)
        if any(each.after is None for each in launch.memory):
            return "the recorded launch was not seen to end, so no output was compared"
        recorded = [
            np.frombuffer(read(each.after), np.uint8)
            if each.after and each.after != each.before
            else old
            for each, old in zip(launch.memory, before, strict=True)
        ]
        if all(map(np.array_equal, got, recorded)):
            return ""
        with np.errstate(all="ignore"):
            return self._judge(kernel, before, recorded, got)

    def _kernel(self, device: Device, source: ReplaySource) -> Kernel:
        program, name = source.build(device), self._launch.kernel
        if name not in program.kernel_names:
            raise CannotReplayError(
                f"the source has no kernel '{name}' with {device.target}'s macros"
            )
        return program[name]

    def _judge(self, kernel: Kernel, before: Memories, recorded: Memories, got: Memories) -> str:
        """Runs the kernel in other ways until each difference is one that devices may have."""
        launch, source = self._launch, self._source
        outline = outline_of(source, self._device.features)
        code = " ".join(outline.words_of(launch.kernel) if outline else ()) or source.everything
        fields = fields_of(launch, kernel.parameters, source, outline)
        relaxed = bool(_RELAXED.search(code)) or source.mentions(r"-cl-(fast-relaxed|unsafe)-math")
        tolerance = tolerance_of(launch.kernel, self._replayer.tolerances)
        differences = Differences(fields, recorded, got, tolerance, relaxed)
        for other in self._others(source.with_unset_variables() if differences else [], before):
            differences.allow_unset(got, other)
        runs = list(self._others(source.keeping_nans() if differences else [], before))
        if len(runs) == 2:
            differences.allow_unset(*runs)
        cause = []
        if differences and re.search(r"\batom(ic)?_", code):
            differences.allow_reordering(list(self._others(source.in_other_orders(), before)))
            cause.append("the order of atomics")
        if differences and not launch.local_size and re.search(r"get_(local|group|num)_", code):
            sizes = ((1,) * len(launch.global_size), launch.global_size)
            runs = [run for size in sizes for run in self._others([source], before, size)]
            differences.allow_reordering(runs)
            cause.append("the group size, which the driver chooses")
        for other in self._others(self._filtering_otherwise(code) if differences else [], before):
            differences.allow_rounding(other, same_inputs=True)
        if differences and source.mentions(r"\b(float|double|half)|\d\.|\.\d"):
            self._allow_rounding(differences, before, any(each.is_float for each in fields))
        if differences and self._has_variables(kernel):
            raise CannotReplayError("its program has variables, whose values are not recorded")
        if differences and source.mentions(r"sub_group"):
            raise CannotReplayError("its results may depend on the device's size of a sub-group")
        if differences:
            heading = (
                f"kernel '{launch.kernel}' on {self._device.target} differs from the recording"
            )
            raise differences.mismatch(heading, self._replayer.origin(launch))
        names = ", ".join(f"'{name}'" for name in differences.uncompared)
        return names and f"not compared, as it depends on {' or '.join(cause)}: {names}"

    def _filtering_otherwise(self, code: str) -> list[ReplaySource]:
        """Variants whose linear filters have other weights, as far as a device's may."""
        source, arguments = self._source, self._launch.arguments
        extents = [each.extents for each in arguments if isinstance(each, Image)]
        given = [images.Sampler.from_bits(a.bits) for a in arguments if isinstance(a, Sampler)]
        normalised = {each.normalized_coords for each in given if each.filter == "linear"}
        for name, settings in _SAMPLER.findall(source.everything):
            if "CLK_FILTER_LINEAR" in settings and (not name or re.search(rf"\b{name}\b", code)):
                normalised.add("CLK_NORMALIZED_COORDS_TRUE" in settings)
        if not extents:
            return []
        steps = [_FILTER_STEP / (max(map(max, extents)) if each else 1) for each in normalised]
        axes = max(map(len, extents))
        return [each for step in steps for each in source.with_coordinates_moved(step, axes)]

    def _allow_rounding(self, differences: Differences, before: Memories, jitter: bool) -> None:
        rng = np.random.default_rng(0)
        for source in (self._source, *self._source.with_other_rounding()):
            if differences and source is not self._source:
                for other in self._others([source], before):
                    differences.allow_rounding(other, same_inputs=True)
            for _ in range(_JITTERED_RUNS * jitter):
                if not differences:
                    return
                if not (runs := list(self._others([source], differences.jittered(before, rng)))):
                    break
                differences.allow_rounding(runs[0], same_inputs=False)
        # The rounding of a later sum can hide one ULP, so its whole multiple is run too.
        far = self._source.with_built_ins_off_by(SPREAD_FACTOR) if differences else []
        for other in self._others(far, before):
            differences.allow_rounding(other, same_inputs=False, factor=1)

    def _has_variables(self, kernel: Kernel) -> bool:
        """OpenCL C has them from 2.0 on."""
        return kernel.has_variables and self._source.mentions(r"-cl-std=CL[23]")

    def _others(
        self,
        sources: Iterable[ReplaySource],
        before: Memories,
        local_size: tuple[int, ...] | None = None,
    ) -> Iterator[Memories]:
        """The outputs of those that run. One that does not explains nothing."""
        launch = replace(self._launch, local_size=local_size or self._launch.local_size)
        for source in sources:
            with (
                suppress(BuildError, LaunchError, DeviceCrash, DeviceTimeout, CannotReplayError),
                self._device.trial(launch_timeout=self._patience) as device,
            ):
                yield _run(device, self._kernel(device, source), launch, before)


def _run(device: Device, kernel: Kernel, launch: Launch, before: Memories) -> Memories:
    parameters = kernel.parameters
    if len(parameters) != len(launch.arguments):
        raise CannotReplayError(f"the kernel has other parameters with {device.target}'s macros")
    # Messages about a buffer count its elements.
    types = {
        each.memory: known[0]
        for parameter, each in zip(parameters, launch.arguments, strict=True)
        if isinstance(each, Buffer) and (known := split_type(parameter.type_name))
        if before[each.memory].size % known[0].itemsize == 0
    }
    arrays = [device.array(each.view(types.get(i, np.uint8))) for i, each in enumerate(before)]
    try:
        kernel(
            *(_argument(*pair, arrays) for pair in zip(parameters, launch.arguments, strict=True)),
            global_size=launch.global_size,
            local_size=launch.local_size,
            global_offset=launch.global_offset,
        )
    except ArgumentError as error:  # Such as OpenCL 2.0's groups of unequal sizes.
        raise CannotReplayError(f"{device.target} cannot launch it: {error}") from None
    return [each.get().view(np.uint8) for each in arrays]


def _argument(parameter: Parameter, argument: Argument, arrays: Sequence[Array]) -> object:
    if isinstance(argument, Sampler):
        return images.Sampler.from_bits(argument.bits)
    if isinstance(argument, Image):
        if not (layout := argument.layout):
            raise CannotReplayError(
                f"its image '{parameter.name}' has a format that cannot be replayed: channel order "
                f"{argument.channel_order:#x} and channel type {argument.channel_type:#x}"
            )
        stored = arrays[argument.memory].view("V1")[argument.offset :][: argument.size]
        return DeviceImage(stored.view(layout.channel_type.dtype), layout)
    if isinstance(argument, Buffer):
        whole = arrays[argument.memory]
        if not argument.offset and pointer_accepts(parameter.type_name, whole.dtype):
            return whole
        return whole.view("V1")[argument.offset :]  # Bytes suit any pointer.
    is_pointer = parameter.kind is ParameterKind.BUFFER
    if isinstance(argument, Local):
        return None if is_pointer else LocalMemory(argument.size)
    if is_pointer and any(argument.data):
        raise CannotReplayError(f"its argument '{parameter.name}' is an address, and no buffer")
    size = parameter.size or len(argument.data)
    if not is_pointer and size != len(argument.data):
        raise CannotReplayError(
            f"its argument '{parameter.name}' has {len(argument.data)} bytes, and here {size}"
        )
    return None if is_pointer else np.void(argument.data)
