"""A piglit file becomes a `ProgramTest`."""

import errno
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from kernelgate.config import limits
from kernelgate.config.regexes import checked_regex
from kernelgate.config.spelling import suggest
from kernelgate.config.textfile import read_kernel
from kernelgate.piglit.arguments import flag, parse_argument, unsigned
from kernelgate.piglit.model import (
    Argument,
    Buffer,
    HeaderError,
    Image,
    KernelRange,
    KernelTest,
    ProgramTest,
    Requirements,
    Tolerance,
    original_bytes,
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
    return tuple(map(unsigned, words))


def _optional_sizes(text: str) -> tuple[int, ...] | None:
    return None if text in _NULL else _sizes(text)


def _dimensions(text: str) -> int:
    if (count := unsigned(text)) not in (1, 2, 3):
        raise ValueError(f"it is 1, 2 or 3, not {count}")
    return count


def _regex(text: str) -> str:
    if re.search(r"\[[:=.]\w+[:=.]\]", text):
        raise ValueError("classes such as [:digit:] are not supported; write a range")
    return checked_regex(text)


_Readers = Mapping[str, Callable[[str], Any]]
_TEST_KEYS: _Readers = {
    # A name goes into reports, which hold valid text only.
    "name": lambda text: original_bytes(text).decode(errors="replace"),
    "kernel_name": lambda text: "" if text in _NULL else text,
    "expect_test_fail": flag,
    "dimensions": _dimensions,
    "global_size": _sizes,
    "local_size": _optional_sizes,
    "global_offset": _optional_sizes,
}
_CONFIG_KEYS: _Readers = {
    **_TEST_KEYS,
    "clc_version_min": unsigned,
    "clc_version_max": unsigned,
    "platform_regex": _regex,
    "device_regex": _regex,
    "require_platform_extensions": str.split,
    "require_device_extensions": str.split,
    "need_image_support": flag,
    "program_source_file": str,
    "program_binary_file": str,
    "build_options": str,
    "expect_build_fail": flag,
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
    """A `.cl` file counts only if it has a header. Without one it is an ordinary kernel."""
    if (suffix := path.suffix.lower()) != ".cl":
        return suffix == ".program_test"
    try:
        # Without its zero bytes a header in UTF-16 is seen too, so the file is not passed over.
        ascii_part = _read_bytes(path).replace(b"\0", b"").replace(b"\r", b"\n")
        return find_header(ascii_part.decode("latin-1")) is not None
    except OSError:  # It may be one, so let reading it report the cause.
        return True


def read_program_test(path: Path) -> ProgramTest:
    try:
        return parse_program_test(read_kernel(path), path)
    except OSError as error:
        raise HeaderError(f"{path}: {error.strerror}") from None


def _read_bytes(path: Path) -> bytes:
    if path.stat().st_size > limits.SOURCE_MEGABYTES * limits.MEGABYTE:
        cause = f"the file is too large: the limit is {limits.SOURCE_MEGABYTES:,} MB"
        raise OSError(errno.EFBIG, cause)
    return path.read_bytes()


def parse_program_test(text: str, path: Path) -> ProgramTest:
    """Raises HeaderError."""
    try:
        if path.suffix.lower() == ".cl":
            return _program_test(sections_of_comment(text), path, [text])
        return _program_test(split_sections(text), path, [])
    except LineError as error:
        raise HeaderError(f"{path}:{error.line}: {error}") from None


@contextmanager
def _at_line_of(entry: Entry) -> Iterator[None]:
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
    keys = settings.keys() & {each.name for each in fields(Requirements)}
    wanted = Requirements(**{key: settings[key] for key in keys})
    if 0 < (highest := wanted.clc_version_max) < (lowest := wanted.clc_version_min):
        raise LineError(config.line, f"clc_version_max {highest} is below clc_version_min {lowest}")
    named = settings.get("program_source_file") or settings.get("program_binary_file")
    return ProgramTest(
        path,
        programs[0],
        settings.get("build_options", ""),
        settings["kernel_name"],
        must_not_build,
        wanted,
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
        with _at_line_of(entry):
            settings[entry.key] = readers[entry.key](entry.value)
    return settings


def _programs(sections: list[Section], config: Section, folder: Path) -> Iterator[str | bytes]:
    for section in sections:
        if section.name in PROGRAM_SECTIONS:
            body = "\n".join(section.body)
            yield body if section.name == "program source" else original_bytes(body)
    for entry in config.entries:
        if entry.key in ("program_source_file", "program_binary_file"):
            read = read_kernel if entry.key == "program_source_file" else _read_bytes
            with _at_line_of(entry):
                program = read(folder / entry.value)
            yield program


def _test(section: Section, number: int, defaults: Mapping[str, Any]) -> KernelTest:
    inputs: dict[int, Argument] = {}
    outputs: dict[int, Buffer | Image] = {}
    others = []
    for entry in section.entries:
        if entry.key in ("arg_in", "arg_out"):
            with _at_line_of(entry):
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
    launch = KernelRange(settings["kernel_name"], global_size, local_size, offset)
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
