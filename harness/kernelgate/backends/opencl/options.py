"""How a target says which OpenCL device it wants: its keys, and PyOpenCL's two variables."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from kernelgate.config.model import Target
from kernelgate.errors import ConfigError, MissingTool

VENDORS_FOLDER = Path("/etc/OpenCL/vendors")
TEST = "PYOPENCL_TEST"
CTX = "PYOPENCL_CTX"
#: `${NAME}` or `${NAME:-default}`, whose default may hold a `${NAME}`.
_VARIABLE = re.compile(r"\$\{(\w+)(?::-((?:\$\{\w+\}|[^{}])*))?\}")
_PYTHON_PREFIX = "PYTHON_PREFIX"


@dataclass(frozen=True)
class Options:
    #: Each is an index, or part of a name in any letter case.
    platform: int | str | None = None
    #: With no platform, an index counts across platforms.
    device: int | str | None = None
    driver: int | str | None = None
    #: Parts of the names of platforms and devices never to take.
    exclude: tuple[str, ...] = ()
    #: The only driver to load. `select_library` expands its variables.
    library: str | None = field(default=None, metadata={"path": True, "variables": True})


@dataclass(frozen=True)
class Selector:
    """One platform and device, as a PyOpenCL variable spells them."""

    platform: str
    #: None stands for all of the platform's devices.
    device: str | None


@dataclass(frozen=True)
class VariableOptions(Options):
    """The options of a target whose device PYOPENCL_TEST or PYOPENCL_CTX chooses."""

    variable: str = ""
    value: str = ""
    named: tuple[Selector, ...] = ()
    #: Which of the named devices that suit the target this one takes, from 0.
    position: int = 0


def apply_environment(target: Target, environ: Mapping[str, str]) -> tuple[list[Target], list[str]]:
    """Gives one target for each device that PYOPENCL_TEST or PYOPENCL_CTX names."""
    variables = [name for name in (TEST, CTX) if environ.get(name, "").strip()]
    if not variables:
        return [target], []
    variable, value = variables[0], environ[variables[0]].strip()
    if target.sanitize:
        return [target], [f"{variable} does not apply to {target.name}, which runs on Oclgrind."]
    options: Options = target.options or Options()
    if (options.platform, options.device, options.driver, options.library) != (None,) * 4:
        return [target], [f"{variable} does not apply to {target.name}, which names its device."]

    named = _parse_test(value) if variable == TEST else _parse_ctx(value)
    chosen = VariableOptions(exclude=options.exclude, variable=variable, value=value, named=named)
    # Only discovery can tell how many of the devices suit the target, so the further ones are
    # optional. A name that matches nothing still fails the first.
    further = [
        replace(
            target,
            name=f"{target.name}-{position + 1}",
            options=replace(chosen, position=position),
            optional=True,
        )
        for position in range(1, len(named))
    ]
    notes = [f"{variable}={value} chooses the device of {target.name}."]
    if further:
        names = ", ".join(each.name for each in further)
        notes.append(f"{variable} names {len(named)} devices, so it adds {names}.")
    if len(variables) > 1:
        notes.append(f"{TEST} overrides {CTX}.")
    return [replace(target, options=chosen), *further], notes


def _parse_test(value: str) -> tuple[Selector, ...]:
    named: list[Selector] = []
    for entry in filter(str.strip, value.split(";")):
        # PyOpenCL's manual has an example with "=", though its parser takes only ":".
        platform, colon, devices = entry.partition(":" if ":" in entry else "=")
        if ":" in devices:
            raise _malformed_test(value)
        if colon:
            named += [Selector(platform.strip(), device.strip()) for device in devices.split(",")]
        else:
            named.append(Selector(platform.strip(), None))
    if not named:
        raise _malformed_test(value)
    return tuple(dict.fromkeys(named))


def _malformed_test(value: str) -> ConfigError:
    return ConfigError(
        f"{TEST}={value} is malformed: write PLATFORM or PLATFORM:DEVICE,DEVICE, "
        "with ';' between platforms"
    )


def _parse_ctx(value: str) -> tuple[Selector, ...]:
    platform, _, devices = value.partition(":")
    if ":" in devices:
        raise ConfigError(f"{CTX}={value} is malformed: write PLATFORM or PLATFORM:DEVICE,DEVICE")
    named = [Selector(platform.strip() or "0", each.strip() or "0") for each in devices.split(",")]
    return tuple(dict.fromkeys(named))


def select_library(target: Target) -> Target:
    """Makes `library` the only driver that loads. Each machine resolves the path for itself."""
    written = target.options.library if target.options else None
    if written is None or target.sanitize:
        return target
    path = _expand(written, {**os.environ, **target.env, _PYTHON_PREFIX: sys.prefix})
    if not os.path.isfile(path):  # noqa: PTH113 - Path's raises for a folder that is not ours.
        names = [name for name, _ in _VARIABLE.findall(written) if name != _PYTHON_PREFIX]
        other = f"set {' and '.join(names)} to where it is" if names else "correct `library`"
        raise MissingTool(
            f"the OpenCL driver {path} does not exist",
            f"install the runtime there (see docs/targets.md), or {other}",
        )
    # Given a library and not a folder, the loader opens no other driver.
    vendors = os.path.abspath(path)  # noqa: PTH100
    return replace(target, env={**target.env, "OCL_ICD_VENDORS": vendors})


def _expand(text: str, variables: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        name, default = match.groups()
        if variables.get(name):
            return os.path.expanduser(variables[name])  # noqa: PTH111
        if default is None:
            raise MissingTool(f"`library` needs the variable {name}, which is unset", f"set {name}")
        return _expand(default, variables)

    return _VARIABLE.sub(value, text)
