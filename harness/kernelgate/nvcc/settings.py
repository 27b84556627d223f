"""An llvm target's settings, as they reach the stand-in and the programs that it builds."""

import dataclasses
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from kernelgate.backends.llvm import Options
from kernelgate.backends.llvm.gpu import Gpu
from kernelgate.backends.protocol import Check
from kernelgate.config.model import Target
from kernelgate.errors import ConfigError

VARIABLE = "KERNELGATE_LLVM"
#: Its value on the targets of other backends. No program was built for that.
OTHER_BACKEND = "none"


@dataclass(frozen=True)
class Settings:
    """The target's keys of the same names. The defaults are those of a plain llvm target."""

    arch: str | None = None
    checks: tuple[Check, ...] = tuple(Check)
    sanitize: bool = False
    limits: Mapping[str, int] = field(default_factory=dict)
    compiler: str | None = None
    build_options: tuple[str, ...] = ()

    @classmethod
    def of(cls, target: Target) -> Self:
        options = target.options or Options()
        return cls(
            arch=next(iter(options.arch), None),
            checks=tuple(each for each in Check if each in options.checks),
            sanitize=target.sanitize,
            limits=dict(target.limits),
            compiler=options.compiler,
            build_options=target.build_options,
        )

    @property
    def gpu(self) -> Gpu | None:
        return Gpu.named(self.arch) if self.arch else None

    def to_json(self) -> str:
        """Equal settings give equal text, so native code can compare them without parsing."""
        return json.dumps(dataclasses.asdict(self), sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """A key that is left out has its default. Raises `ConfigError`."""
        if text == OTHER_BACKEND:
            raise ConfigError(
                "the stand-in for nvcc was called on a target that is not llvm: give each target"
                " a build folder of its own, as in `build-{target}`. A CUDA project is built as"
                " one of the config's `systems`, not after `kernelgate run --`"
            )
        try:
            given = cls(**json.loads(text))
            checks = {Check(each) for each in given.checks}
            return dataclasses.replace(
                given,
                arch=given.gpu.name if given.gpu else None,
                checks=tuple(each for each in Check if each in checks),
                limits={name: int(value) for name, value in given.limits.items()},
                build_options=tuple(given.build_options),
            )
        except (ValueError, TypeError, AttributeError) as error:
            raise ConfigError(f"${VARIABLE} holds no settings of an llvm target: {error}") from None

    def to_environment(self) -> dict[str, str]:
        return {VARIABLE: self.to_json()}

    @classmethod
    def from_environment(cls, environ: Mapping[str, str] = os.environ) -> Self:
        return cls.from_json(environ.get(VARIABLE) or "{}")
