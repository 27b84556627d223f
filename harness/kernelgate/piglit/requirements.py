"""Whether a device can run a file, and the options to build it with."""

import math
from collections.abc import Iterator

from kernelgate.config.regexes import SlowRegex, search
from kernelgate.errors import ArgumentError
from kernelgate.piglit.model import DeviceFacts, Launch, ProgramTest, Requirements


def unmet(wanted: Requirements, launch: Launch | None, facts: DeviceFacts) -> Iterator[str]:
    """Each requirement that fails, with the fact that fails it."""
    if facts.version < wanted.version_min:
        yield (
            f"clc_version_min is {wanted.version_min},"
            f" but the device has OpenCL C {_dotted(facts.version)}"
        )
    for owner, regex, name in (
        ("platform", wanted.platform_regex, facts.platform),
        ("device", wanted.device_regex, facts.device),
    ):
        try:
            found = search(regex, name)
        except SlowRegex as slow:
            raise ArgumentError(f"{owner}_regex {slow}") from None
        if not found:
            yield f"{owner}_regex is {regex}, but the {owner} is {name}"
    for owner, required, offered in (
        ("platform", wanted.platform_extensions, facts.platform_extensions),
        ("device", wanted.device_extensions, facts.device_extensions),
    ):
        if missing := [each for each in required if each not in offered]:
            yield f"require_{owner}_extensions: the {owner} lacks {', '.join(missing)}"
    if wanted.images and not facts.images:
        yield "need_image_support is true, but the device has no images"
    if launch and (sides := launch.local_size):
        too_long = any(a > b for a, b in zip(sides, facts.max_group_sides, strict=False))
        if too_long or math.prod(sides) > facts.max_group_size:
            yield (
                f"local_size is {sides}, but the device's limit is {facts.max_group_size} items,"
                f" and {facts.max_group_sides} by dimension"
            )


def build_options(file: ProgramTest, facts: DeviceFacts, of_target: str) -> str:
    options = f"{of_target} {file.options}" if of_target else file.options
    version = min(facts.version, file.requirements.version_max or facts.version)
    if version <= 10 or "-cl-std" in options:  # OpenCL 1.0 has no such option.
        return options
    return f"{options} -cl-std=CL{_dotted(version)}"


def _dotted(version: int) -> str:
    return f"{version // 10}.{version % 10}"
