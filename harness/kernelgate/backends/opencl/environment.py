"""PYOPENCL_TEST and PYOPENCL_CTX become targets."""

from collections.abc import Mapping
from dataclasses import replace

from kernelgate.backends.opencl.options import Options, Pick, VariableOptions
from kernelgate.config.model import Target
from kernelgate.errors import ConfigError

TEST = "PYOPENCL_TEST"
CTX = "PYOPENCL_CTX"


def apply_environment(target: Target, environ: Mapping[str, str]) -> tuple[list[Target], list[str]]:
    """Gives one target for each device that the variable names."""
    variables = [name for name in (TEST, CTX) if environ.get(name, "").strip()]
    if not variables:
        return [target], []
    variable, value = variables[0], environ[variables[0]].strip()
    if target.sanitize:
        return [target], [f"{variable} does not apply to {target.name}, which runs on Oclgrind."]
    options: Options = target.options or Options()
    if (options.platform, options.device, options.driver, options.library) != (None,) * 4:
        return [target], [f"{variable} does not apply to {target.name}, which names its device."]

    picks = _parse_test(value) if variable == TEST else _parse_ctx(value)
    chosen = VariableOptions(exclude=options.exclude, variable=variable, value=value, picks=picks)
    # Only discovery can tell how many of the devices suit the target, so the further ones are
    # optional. A name that matches nothing still fails the first.
    further = [
        replace(
            target,
            name=f"{target.name}-{position + 1}",
            options=replace(chosen, position=position),
            optional=True,
        )
        for position in range(1, len(picks))
    ]
    notes = [f"{variable}={value} chooses the device of {target.name}."]
    if further:
        names = ", ".join(each.name for each in further)
        notes.append(f"{variable} names {len(picks)} devices, so it adds {names}.")
    if len(variables) > 1:
        notes.append(f"{TEST} overrides {CTX}.")
    return [replace(target, options=chosen), *further], notes


def _parse_test(value: str) -> tuple[Pick, ...]:
    picks: list[Pick] = []
    for entry in filter(str.strip, value.split(";")):
        # PyOpenCL's manual has an example with "=", though its parser takes only ":".
        platform, colon, devices = entry.partition(":" if ":" in entry else "=")
        if ":" in devices:
            raise _malformed_test(value)
        if colon:
            picks += [Pick(platform.strip(), device.strip()) for device in devices.split(",")]
        else:
            picks.append(Pick(platform.strip(), None))
    if not picks:
        raise _malformed_test(value)
    return tuple(dict.fromkeys(picks))


def _malformed_test(value: str) -> ConfigError:
    return ConfigError(
        f"{TEST}={value} is malformed: write PLATFORM or PLATFORM:DEVICE,DEVICE, "
        "with ';' between platforms"
    )


def _parse_ctx(value: str) -> tuple[Pick, ...]:
    platform, _, devices = value.partition(":")
    if ":" in devices:
        raise ConfigError(f"{CTX}={value} is malformed: write PLATFORM or PLATFORM:DEVICE,DEVICE")
    picks = [Pick(platform.strip() or "0", each.strip() or "0") for each in devices.split(",")]
    return tuple(dict.fromkeys(picks))
