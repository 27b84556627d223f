"""A piglit file becomes a `ProgramTest`."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kernelgate.config import limits
from kernelgate.config.regexes import checked_regex
from kernelgate.config.spelling import suggest
from kernelgate.config.textfile import decode, read_bytes, read_source
from kernelgate.piglit import literals
from kernelgate.piglit.arguments import parse_argument
from kernelgate.piglit.model import (
    Argument,
    Buffer,
    HeaderError,
    Image,
    KernelTest,
    Launch,
    ProgramTest,
    Requirements,
    Tolerance,
)
from kernelgate.piglit.sections import (
    PROGRAM_SECTIONS,
    Entry,
    LineError,
    Section,
    find_header,
    sections_of_comment,
    split_sections,
)

_NULL = ("NULL", "null")


def _sizes(text: str) -> tuple[int, ...]:
    if len(words := text.split()) != 3:
        raise ValueError(f"it takes 3 numbers, not {len(words)}")
    return tuple(map(literals.unsigned, words))


def _optional_sizes(text: str) -> tuple[int, ...] | None:
    return None if text in _NULL else _sizes(text)


def _dimensions(text: str) -> int:
    if (count := literals.unsigned(text)) not in (1, 2, 3):
        raise ValueError(f"it is 1, 2 or 3, not {count}")
    return count


def _regex(text: str) -> str:
    if re.search(r"\[[:=.]\w+[:=.]\]", text):
        raise ValueError("classes such as [:digit:] are not supported; write a range")
    return checked_regex(text)


_Readers = Mapping[str, Callable[[str], Any]]
_TEST_KEYS: _Readers = {
    "name": str,
    "kernel_name": lambda text: "" if text in _NULL else text,
    "expect_test_fail": literals.flag,
    "dimensions": _dimensions,
    "global_size": _sizes,
    "local_size": _optional_sizes,
    "global_offset": _optional_sizes,
}
_CONFIG_KEYS: _Readers = {
    **_TEST_KEYS,
    "clc_version_min": literals.unsigned,
    "clc_version_max": literals.unsigned,
    "platform_regex": _regex,
    "device_regex": _regex,
    "require_platform_extensions": str.split,
    "require_device_extensions": str.split,
    "need_image_support": literals.flag,
    "program_source_file": str,
    "program_binary_file": str,
    "build_options": str,
    "expect_build_fail": literals.flag,
}
_DEFAULTS: dict[str, Any] = {
    "kernel_name": "",
    "expect_test_fail": False,
    "dimensions": 1,
    "global_size": (1, 1, 1),
    "local_size": (1, 1, 1),
    "global_offset": None,
}


def is_piglit_file(path: Path) -> bool:
    """A `.cl` file without a header is somebody's kernel."""
    if (suffix := path.suffix.lower()) != ".cl":
        return suffix == ".program_test"
    try:
        return find_header(decode(read_bytes(path, limits.SOURCE_MEGABYTES))) is not None
    except OSError:  # It may be one, so let reading it report the cause.
        return True


def read_program_test(path: Path) -> ProgramTest:
    try:
        return parse_program_test(read_source(path, limits.SOURCE_MEGABYTES), path)
    except OSError as error:
        raise HeaderError(f"{path}: {error.strerror}") from None


def parse_program_test(text: str, path: Path) -> ProgramTest:
    """Raises HeaderError."""
    try:
        if path.suffix.lower() == ".cl":
            return _program_test(sections_of_comment(text), path, [text])
        return _program_test(split_sections(text), path, [])
    except LineError as error:
        raise HeaderError(f"{path}:{error.line}: {error}") from None


@contextmanager
def _blaming(entry: Entry) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise LineError(entry.line, f"{entry.key}: {error}") from None
    except OSError as error:
        raise LineError(entry.line, f"{entry.key}: {entry.value}: {error.strerror}") from None


def _program_test(sections: list[Section], path: Path, programs: list[str | bytes]) -> ProgramTest:
    config, test_sections = _config_and_tests(sections)
    settings = _DEFAULTS | _settings(config.entries, _CONFIG_KEYS)
    must_not_build = settings.get("expect_build_fail", False)
    if must_not_build and (test_sections or settings["kernel_name"]):
        line = (test_sections or [config])[0].line
        raise LineError(line, "with expect_build_fail there can be no [test] and no kernel_name")
    tests = tuple(_test(each, n, settings) for n, each in enumerate(test_sections, 1))
    programs = [*programs, *_programs(sections, config, path.parent)]
    if len(programs) != 1:
        raise LineError(
            config.line,
            f"there are {len(programs)} programs; give one: a .cl file's own text,"
            " [program source], [program binary], program_source_file or program_binary_file",
        )
    if not programs[0].strip():
        raise LineError(config.line, "the program is empty")
    named = settings.get("program_source_file") or settings.get("program_binary_file")
    return ProgramTest(
        path,
        programs[0],
        settings.get("build_options", ""),
        settings["kernel_name"],
        must_not_build,
        _requirements(settings, config.line),
        tests,
        path.parent / named if named else None,
    )


def _config_and_tests(sections: list[Section]) -> tuple[Section, list[Section]]:
    ours = [each for each in sections if each.name not in PROGRAM_SECTIONS]
    if not ours:
        raise LineError(1, "there is no [config] section")
    for position, section in enumerate(ours):
        if section.name != (expected := "test" if position else "config"):
            raise LineError(section.line, f"expected [{expected}], not [{section.name}]")
    return ours[0], ours[1:]


def _settings(entries: list[Entry], readers: _Readers) -> dict[str, Any]:
    settings = {}
    for entry in entries:
        if entry.key not in readers:
            hint = suggest(entry.key, list(readers))
            raise LineError(entry.line, f"{entry.key!r} is not a key of this section{hint}")
        with _blaming(entry):
            settings[entry.key] = readers[entry.key](entry.value)
    return settings


def _programs(sections: list[Section], config: Section, folder: Path) -> Iterator[str | bytes]:
    for section in sections:
        if section.name in PROGRAM_SECTIONS:
            body = "\n".join(section.body)
            yield body if section.name == "program source" else body.encode()
    for entry in config.entries:
        if entry.key in ("program_source_file", "program_binary_file"):
            read = read_source if entry.key == "program_source_file" else read_bytes
            with _blaming(entry):
                program = read(folder / entry.value, limits.SOURCE_MEGABYTES)
            yield program


def _requirements(settings: Mapping[str, Any], line: int) -> Requirements:
    lowest, highest = settings.get("clc_version_min", 10), settings.get("clc_version_max", 0)
    if 0 < highest < lowest:
        raise LineError(line, f"clc_version_max {highest} is below clc_version_min {lowest}")
    return Requirements(
        lowest,
        highest,
        settings.get("platform_regex", ""),
        settings.get("device_regex", ""),
        tuple(settings.get("require_platform_extensions", ())),
        tuple(settings.get("require_device_extensions", ())),
        settings.get("need_image_support", False),
    )


def _test(section: Section, number: int, defaults: Mapping[str, Any]) -> KernelTest:
    inputs: dict[int, Argument] = {}
    outputs: dict[int, Buffer | Image] = {}
    others = []
    for entry in section.entries:
        if entry.key in ("arg_in", "arg_out"):
            with _blaming(entry):
                _add_argument(entry, inputs, outputs)
        else:
            others.append(entry)
    settings = {**defaults, "name": str(number), **_settings(others, _TEST_KEYS)}
    if not settings["kernel_name"]:
        raise LineError(section.line, "neither this [test] nor [config] has a kernel_name")
    if settings["expect_test_fail"] and not outputs:
        raise LineError(section.line, "with expect_test_fail a [test] needs an arg_out to differ")
    global_size, local_size, offset = (
        settings[key] and settings[key][: settings["dimensions"]]
        for key in ("global_size", "local_size", "global_offset")
    )
    launch = Launch(settings["kernel_name"], global_size, local_size, offset)
    return KernelTest(
        settings["name"], section.line, launch, inputs, outputs, settings["expect_test_fail"]
    )


def _add_argument(
    entry: Entry, inputs: dict[int, Argument], outputs: dict[int, Buffer | Image]
) -> None:
    index, argument = parse_argument(entry.value)
    if index in (inputs if entry.key == "arg_in" else outputs):
        raise ValueError(f"argument {index} is given twice")
    if entry.key == "arg_in":
        if isinstance(argument, Buffer | Image) and argument.tolerance != Tolerance():
            raise ValueError("an input has no tolerance")
        inputs[index] = argument
    elif isinstance(argument, Buffer | Image) and argument.data.numbers is not None:
        outputs[index] = argument
    else:
        raise ValueError("an output is a buffer or an image, with the numbers to expect")
    if index in inputs and index in outputs:
        before, after = inputs[index], outputs[index]
        if not (isinstance(before, Buffer) and isinstance(after, Buffer)) or before.data.is_null:
            raise ValueError(f"argument {index} goes in and out, so it must be a buffer with data")
        if before.data.nbytes != after.data.nbytes:
            raise ValueError(
                f"argument {index} has {before.data.nbytes} bytes in and {after.data.nbytes} out"
            )
