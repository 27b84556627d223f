"""What TVM would do on a GPU, as plain data that a Device carries out without TVM."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import numpy.typing as npt
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from kernelgate.device.api import Device
from kernelgate.device.array import contiguous
from kernelgate.errors import ArgumentError, ConfigError, KernelgateError
from kernelgate.numerics.formats import Values


class HostCode(KernelgateError, AssertionError):
    """Work that was meant for the device is done on the host. The case is a `fail`."""


def _numpy_name(name: str) -> str:
    try:
        if np.dtype(name).kind in "biuf":
            return np.dtype(name).name
    except TypeError:
        pass
    raise ValueError(f"{name!r} is not one of numpy's real types")


TypeName = Annotated[str, AfterValidator(_numpy_name)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")


class TensorType(_Record):
    shape: tuple[NonNegativeInt, ...]
    dtype: TypeName

    def __str__(self) -> str:
        return f"{self.dtype}{list(self.shape)}"

    @classmethod
    def of(cls, shape: Sequence[int], dtype: str) -> Self:
        try:
            return cls(shape=tuple(shape), dtype=dtype)
        except ValidationError as error:
            raise ArgumentError(f"a buffer cannot be made: {error.errors()[0]['msg']}") from None

    @classmethod
    def like(cls, values: Values) -> Self:
        return cls.of(values.shape, values.dtype.name)


class Number(_Record):
    value: int | float
    dtype: TypeName


class PlannedLaunch(_Record):
    kernel: str
    #: A bare integer is a buffer's place among the inputs, outputs and temporaries, in that order.
    arguments: tuple[NonNegativeInt | Number, ...]
    groups: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]
    group_size: tuple[PositiveInt, PositiveInt, PositiveInt]
    shared_bytes: NonNegativeInt = 0


class Plan(_Record):
    version: Literal[1] = 1
    language: Literal["opencl", "cuda"]
    source: str
    inputs: tuple[TensorType, ...]
    outputs: tuple[TensorType, ...]
    temporaries: tuple[TensorType, ...] = ()
    launches: tuple[PlannedLaunch, ...]

    @model_validator(mode="after")
    def _buffers_exist(self) -> Self:
        count = len(self.inputs) + len(self.outputs) + len(self.temporaries)
        for launch in self.launches:
            for argument in launch.arguments:
                if isinstance(argument, int) and argument >= count:
                    raise ValueError(f"{launch.kernel} takes buffer {argument}, of only {count}")
        return self

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            return cls.model_validate_json(Path(path).read_bytes())
        except OSError as error:
            raise ConfigError(f"cannot read the plan {path}: {error.strerror}") from None
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise ConfigError(f"{path} is not a plan: {cause}") from None


def check_inputs(wanted: Sequence[TensorType], given: Sequence[TensorType]) -> None:
    if list(wanted) != list(given):
        takes, got = (", ".join(map(str, each)) for each in (wanted, given))
        raise ArgumentError(f"the function's inputs are ({takes}), not ({got})")


def replay(device: Device, plan: Plan, *inputs: npt.ArrayLike) -> tuple[Values, ...]:
    """Build the plan's source, make its launches, and return the outputs."""
    arrays = [contiguous(each) for each in inputs]
    check_inputs(plan.inputs, [TensorType.like(each) for each in arrays])
    if not any(all(launch.groups) for launch in plan.launches):
        raise HostCode(f"the {plan.language} module launches no kernel")
    program = device.build(plan.source, language=plan.language)
    outputs = [device.empty(each.shape, each.dtype) for each in plan.outputs]
    temporaries = [device.empty(each.shape, each.dtype) for each in plan.temporaries]
    buffers = [*map(device.array, arrays), *outputs, *temporaries]
    for launch in plan.launches:
        arguments = [
            buffers[each] if isinstance(each, int) else np.dtype(each.dtype).type(each.value)
            for each in launch.arguments
        ]
        program[launch.kernel](
            *arguments,
            global_size=[
                n * size for n, size in zip(launch.groups, launch.group_size, strict=True)
            ],
            local_size=launch.group_size,
            shared_bytes=launch.shared_bytes,
        )
    return tuple(each.get() for each in outputs)
