"""Suite names and paths become `Suite`s."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from kernelgate.config import bundled
from kernelgate.config.model import KERNEL_SUFFIXES, Suite
from kernelgate.config.spelling import find, neighbours, suggest

PIGLIT_SUFFIXES = (".cl", ".program_test")


def bundled_suites() -> list[Suite]:
    """Those that run when none is named."""
    return [suite_at(bundled.SUITES.resolve() / name) for name in bundled.default_suite_names()]


def find_suites(word: str, folder: Path) -> list[Suite]:
    """The suites that a bundled name, or a path from `folder`, stands for. Raises ValueError."""
    names = bundled.bundled_suite_names()
    if not word.strip():
        raise ValueError(f"a suite's name is empty{suggest(word, names)}")
    if name := find(word, names):
        return [suite_at(bundled.SUITES.resolve() / name)]
    path = _existing(word, folder) or _existing(word.replace("\\", "/"), folder)
    if path == bundled.SUITES.resolve():
        return bundled_suites()
    if path:
        if not path.is_dir() and not (
            path.suffix == ".py" or path.suffix.lower() in (*PIGLIT_SUFFIXES, *KERNEL_SUFFIXES)
        ):
            raise ValueError(
                f"the suite {word!r} is neither a folder nor a Python, piglit or kernel file"
            )
        return [suite_at(path)]
    if "," in word:
        parts = [part.strip() for part in word.split(",") if part.strip()] or [""]
        return [suite for part in parts for suite in find_suites(part, folder)]
    missing = folder / word
    if "/" in word:
        names = [n.rstrip("/") for n in neighbours(missing, "[!_]*/") + neighbours(missing, "*.py")]
    hint = suggest(missing.name, names)
    raise ValueError(f"unknown suite {word!r}: it is not bundled, and there is no {missing}{hint}")


def distinct(suites: Iterable[Suite]) -> tuple[Suite, ...]:
    """Drops the suites that others hold already. Raises ValueError if case ids would clash."""
    unique = dict.fromkeys(suites)
    paths = {suite.path for suite in unique}
    kept = tuple(suite for suite in unique if paths.isdisjoint(suite.path.parents))
    folders: dict[str, Path] = {}
    for suite in kept:
        folder = suite.folder
        if folders.setdefault(suite.name, folder) != folder:
            raise ValueError(
                f"two suites are named {suite.name!r}: {folders[suite.name]} and {folder};"
                " rename one, or give a folder that holds both"
            )
    return kept


def named_within(configured: Iterable[Suite], part: Suite) -> Suite:
    """A part of one of the config's suites keeps the ids that it has in the whole."""
    for whole in configured:
        if part.folder.is_relative_to(whole.path):
            return replace(part, name=(whole.name / part.folder.relative_to(whole.path)).as_posix())
    return part


def suite_at(path: Path) -> Suite:
    """A file takes its folder's name, so that its cases have the same ids either way."""
    root, folder = bundled.SUITES.resolve(), Suite("", path).folder
    if root in folder.parents:
        return Suite(folder.relative_to(root).as_posix(), path, bundled=True)
    return Suite(folder.name, path)


def _existing(word: str, folder: Path) -> Path | None:
    try:
        return (folder / os.path.expanduser(word)).resolve(strict=True)  # noqa: PTH111
    except PermissionError as error:
        raise ValueError(f"the suite {word!r} cannot be read: {error.strerror}") from None
    except (OSError, RuntimeError):  # The second is a loop of links, before Python 3.13.
        return None
