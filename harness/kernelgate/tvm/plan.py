"""What TVM would do on a GPU, as plain data that needs no TVM."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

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

from kernelgate.errors import ArgumentError, ConfigError, KernelgateError

Values = npt.NDArray[Any]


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


class Buffer(_Record):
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


class Launch(_Record):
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
    inputs: tuple[Buffer, ...]
    outputs: tuple[Buffer, ...]
    temporaries: tuple[Buffer, ...] = ()
    launches: tuple[Launch, ...]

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


def check_inputs(wanted: Sequence[Buffer], given: Sequence[Buffer]) -> None:
    if list(wanted) != list(given):
        takes, got = (", ".join(map(str, each)) for each in (wanted, given))
        raise ArgumentError(f"the function's inputs are ({takes}), not ({got})")
