"""Suites of kernel files, which are built and not launched."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from kernelgate.config.compile_commands import NAME, CompileCommands, find_database
from kernelgate.config.model import KERNEL_SUFFIXES, BuildFlags, BuildRequest, KernelFile, Suite
from kernelgate.config.suites import named_within, suite_at
from kernelgate.errors import ConfigError

_TEST_FILE = re.compile(r"test_.*|.*_test|conftest")
_TEST_FUNCTION = re.compile(rb"^\s*(?:async )?def (?:test|\w+\([^)]*\bdevice\b)", re.MULTILINE)


def files_under(path: Path) -> Iterator[Path]:
    """But for hidden folders, environments, and CMake's own probes."""
    if not path.is_dir():
        yield path
        return

    def refuse(error: OSError) -> None:
        raise ConfigError(f"{error.filename}: {error.strerror}")

    for folder, inner, names in os.walk(path, onerror=refuse):
        if "pyvenv.cfg" in names or "conda-meta" in inner:
            inner.clear()
        inner[:] = sorted(
            n for n in inner if n[0] != "." and n not in ("CMakeFiles", "node_modules")
        )
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def is_kernel_file(path: Path) -> bool:
    return path.suffix.lower() in KERNEL_SUFFIXES and path.is_file()


def may_hold_tests(path: Path) -> bool:
    """Also under a name that pytest passes over: building must not stand in for those tests."""
    if path.suffix != ".py":
        return False
    with suppress(OSError):
        return bool(_TEST_FILE.fullmatch(path.stem) or _TEST_FUNCTION.search(path.read_bytes()))
    return True


def suites_to_build(words: Sequence[str], cwd: Path, configured: Sequence[Suite]) -> list[Suite]:
    """A suite for each path. A compile_commands.json stands for the kernel files that it lists."""
    paths = []
    for word in words:
        path = Path(os.path.realpath(cwd / word))
        if not (word and os.path.exists(path)):  # noqa: PTH110 - Path's raises for a long name.
            raise ConfigError(f"{word}: no such file or folder")
        listed = CompileCommands(path).files if path.name == NAME else [path]
        if not (found := [each for each in listed if any(map(is_kernel_file, files_under(each)))]):
            raise ConfigError(f"{word}: found no kernel file ({', '.join(KERNEL_SUFFIXES)})")
        paths += found
    suites = [named_within(configured, suite_at(path)) for path in paths]
    if len({each.name for each in suites}) == len({each.folder for each in suites}):
        return suites
    top = Path(os.path.commonpath([each.folder for each in suites]))
    return [
        replace(each, name=each.folder.relative_to(top.parent).as_posix(), bundled=False)
        for each in suites
    ]


def with_kernel_files(suites: Sequence[Suite], request: BuildRequest, cwd: Path) -> list[Suite]:
    """Each suite with its kernel files, and their flags."""
    read, find = cache(CompileCommands), cache(find_database)
    given = cwd / request.compile_commands if request.compile_commands else None
    if given and given.is_dir():
        given /= NAME
    folders = [Path(os.path.realpath(cwd / each)) for each in request.include_dirs]
    for word, folder in zip(request.include_dirs, folders, strict=True):
        if not folder.is_dir():
            raise ConfigError(f"-I {word}: no such folder")
    parts = (each.partition("=") for each in request.defines)
    defines = {name: value if equals else "1" for name, equals, value in parts}

    def described(path: Path) -> KernelFile:
        database = given or find(path.parent)
        own = read(database).flags_of(path) if database else BuildFlags()
        searched = [each for each in (*folders, *own.include_dirs) if not _is_toolkit(each)]
        macros = dict(own.defines) | defines
        return KernelFile(path, BuildFlags(tuple(searched), tuple(macros.items()), own.options))

    return [
        replace(each, kernels=tuple(map(described, filter(is_kernel_file, files_under(each.path)))))
        for each in suites
    ]


@cache
def _is_toolkit(folder: Path) -> bool:
    """Each target brings the CUDA headers that go with its compiler."""
    top = folder.parent if folder.name == "cccl" else folder
    return os.path.isfile(top / "crt" / "host_config.h")  # noqa: PTH113
