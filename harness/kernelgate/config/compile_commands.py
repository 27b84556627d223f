"""The flags of kernel files, from the compile_commands.json that a build system writes."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from kernelgate.config.model import NVCC_SWITCHES, BuildFlags
from kernelgate.config.textfile import read_kernel
from kernelgate.errors import ConfigError

NAME = "compile_commands.json"
_MEGABYTES = 500
_MOST_NESTING = 8

#: The options that take a value, as gcc, clang and nvcc spell them.
_VALUED = {
    **dict.fromkeys(("-I", "--include-path", "-iquote"), "folder"),
    **dict.fromkeys(("-isystem", "--system-include", "-idirafter"), "system"),
    **dict.fromkeys(("-D", "--define-macro"), "define"),
    **dict.fromkeys(("-U", "--undefine-macro"), "undefine"),
    **dict.fromkeys(("-include", "--pre-include"), "include"),
    **dict.fromkeys(("-std", "--std", "-cl-std"), "standard"),
    **dict.fromkeys(("-rdc", "--relocatable-device-code"), "rdc"),
    **dict.fromkeys(("-Xcompiler", "--compiler-options"), "host"),
    **dict.fromkeys(("@", "-optf", "--options-file"), "file"),
}
_JOINED = ("-I", "-D", "-U", "-isystem", "-iquote", "-idirafter", "@")
_SWITCHES = {
    **{each: each for each in (*NVCC_SWITCHES, "--use_fast_math")},
    **dict.fromkeys(("-dc", "--device-c"), "-rdc=true"),
    **dict.fromkeys(
        ("-extended-lambda", "-expt-extended-lambda", "--expt-extended-lambda"), "--extended-lambda"
    ),
    "-expt-relaxed-constexpr": "--expt-relaxed-constexpr",
    "-use_fast_math": "--use_fast_math",
}


class _Entry(BaseModel):
    directory: str
    file: str
    arguments: list[str] | None = None
    command: str | None = None


@dataclass(frozen=True)
class _Command:
    folder: Path
    words: Sequence[str] | str


class CompileCommands:
    def __init__(self, path: Path) -> None:
        """Raises `ConfigError`."""
        self._path = path
        self._commands: dict[Path, _Command] = {}
        for number, entry in enumerate(_read_entries(path), 1):
            if not (words := entry.arguments or entry.command):
                raise ConfigError(f"{path}: entry {number} has no 'command' and no 'arguments'")
            folder = path.parent / entry.directory
            file = Path(os.path.realpath(folder / entry.file))
            self._commands.setdefault(file, _Command(folder, words))

    @property
    def files(self) -> list[Path]:
        return list(self._commands)

    def flags_of(self, file: Path) -> BuildFlags:
        """A header has no entry, so an unlisted file gets the flags of the nearest of its kind."""
        if (file := file.resolve()) not in self._commands:
            suffix = file.suffix.removesuffix("h")
            alike = [each for each in self._commands if each.suffix == suffix]
            if not alike:
                return BuildFlags()
            file = max(alike, key=lambda each: len(os.path.commonpath([each, file])))
        try:
            return _flags(self._commands[file])
        except OSError as error:
            cause = f"{error.filename or 'its options file'}: {error.strerror}"
        except ValueError as error:
            cause = str(error).lower()
        raise ConfigError(f"{self._path}: the command for {file}: {cause}")


def find_database(folder: Path) -> Path | None:
    """Where clangd looks: in each folder upwards, and in its `build`."""
    places = (each / name for each in (folder, *folder.parents) for name in (NAME, f"build/{NAME}"))
    return next(filter(os.path.isfile, places), None)


def _read_entries(path: Path) -> list[_Entry]:
    try:
        return TypeAdapter(list[_Entry]).validate_python(json.loads(read_kernel(path, _MEGABYTES)))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise ConfigError(f"{path}: it must hold a list of commands") from None
        index, *keys = first["loc"]
        where = " ".join([f"entry {int(index) + 1}", *map(repr, keys[:1])])
        cause = first["msg"].lower() if keys else "it must be an object"
        raise ConfigError(f"{path}: {where}: {cause}") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: it is not JSON: {error}") from None


def _flags(command: _Command) -> BuildFlags:
    words = shlex.split(command.words) if isinstance(command.words, str) else command.words
    by_nvcc = any(Path(word).name == "nvcc" for word in words[:2])  # A launcher may come first.
    folders: dict[str, list[Path]] = {"folder": [], "system": []}
    defines: dict[str, str] = {}
    options: list[str] = []
    for kind, value in _options(words, command.folder, by_nvcc):
        if kind in folders:
            folders[kind].append(Path(os.path.realpath(command.folder / value)))
        elif kind == "define":
            name, equals, replacement = value.partition("=")
            defines[name] = replacement if equals else "1"
        elif kind == "undefine":
            defines.pop(value, None)
        elif kind == "include":
            beside = command.folder / value
            options += ["-include", str(beside) if beside.is_file() else value]
        elif kind == "standard":
            options = [each for each in options if not each.startswith(("-std=", "-cl-std="))]
            flag = "-cl-std" if value.upper().startswith("CL") else "-std"
            options.append(f"{flag}={value.replace('gnu', 'c')}")
        elif kind == "switch" or (kind, value) == ("rdc", "true"):
            options.append("-rdc=true" if kind == "rdc" else value)
    searched = (*folders["folder"], *folders["system"])
    return BuildFlags(searched, tuple(defines.items()), tuple(options))


def _options(
    words: Sequence[str], folder: Path, by_nvcc: bool, depth: int = 0
) -> Iterator[tuple[str, str]]:
    """The kind and value of each option that decides whether a file builds."""
    if depth > _MOST_NESTING:
        raise ValueError("its options files include each other")
    remaining = iter(words)
    for word in remaining:
        flag, _, value = word.partition("=")
        if word in _SWITCHES:
            yield "switch", _SWITCHES[word]
            continue
        if flag not in _VALUED:
            if not (flag := next(filter(word.startswith, _JOINED), "")):
                continue
            value = word.removeprefix(flag)
        value = value or next(remaining, "")
        for each in _items(value) if by_nvcc else [value]:
            if _VALUED[flag] == "file":
                inner = shlex.split(read_kernel(folder / each))
                yield from _options(inner, folder, by_nvcc, depth + 1)
            elif _VALUED[flag] == "host":
                yield from _options(shlex.split(each), folder, False, depth + 1)
            else:
                yield _VALUED[flag], each


def _items(value: str) -> list[str]:
    """nvcc takes a list with commas, but for one that is quoted or follows a backslash."""
    items = re.findall(r'(?:"[^"]*"|\\,|[^,])+', value)
    return [each.replace("\\,", ",") for each in items]
