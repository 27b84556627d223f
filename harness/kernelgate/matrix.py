"""A config and the flags become all that a run covers: targets, suites, systems, known failures."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kernelgate.config.bundled import DEFAULT_CONFIG
from kernelgate.config.document import Document, Location
from kernelgate.config.kernel_files import (
    files_under,
    may_hold_tests,
    suites_to_build,
    with_kernel_files,
)
from kernelgate.config.loader import load_config
from kernelgate.config.model import BuildRequest, Descriptor, Suite
from kernelgate.config.schema import ConfigFile
from kernelgate.config.spelling import nearest, neighbours
from kernelgate.config.suites import bundled_suites, distinct, find_suites, named_within
from kernelgate.config.targets import FLAG
from kernelgate.errors import ConfigError
from kernelgate.known.file import load_known
from kernelgate.recording.folder import INDEX
from kernelgate.recording.replay_tolerance import Tolerance
from kernelgate.run.plan import Matrix
from kernelgate.systems.config import check_ids_apart, command_system, pick_systems, read_systems


def load_matrix(
    path: Path | None,
    descriptors: Mapping[str, Descriptor],
    *,
    targets: Sequence[str] = (),
    suites: Sequence[str] = (),
    command: Sequence[str] = (),
    build: BuildRequest | None = None,
    known: Sequence[str] = (),
    bundled_known: bool = True,
    environ: Mapping[str, str],
    cwd: Path,
    target_flag: str = FLAG,
) -> Matrix:
    """`targets` and `suites` are flags, which beat the file. `known` adds to the file's list.

    A `command` takes the place of all suites and systems. With `build`, `suites` are the paths of
    kernel files, and do the same.
    """
    cwd = cwd.absolute()
    loaded = load_config(
        path, descriptors, targets=targets, environ=environ, cwd=cwd, target_flag=target_flag
    )
    document, config, catalog = loaded.document, loaded.file, loaded.catalog
    notes = list(loaded.notes)
    if suites and config.suites and not build:
        listed = ", ".join(config.suites)
        notes.append(f"--suite overrides the suites of {loaded.origin} ({listed}).")
    systems = read_systems(loaded, descriptors)
    chosen_suites: tuple[Suite, ...] = ()
    if command and suites:
        raise ConfigError("a command after -- takes the place of the suites; leave out --suite")
    if command:
        systems = (command_system(command, loaded, descriptors, cwd),)
        if only := systems[0].targets:
            loaded = replace(loaded, targets=tuple(t for t in loaded.targets if t.name in only))
            notes.append(f"{command[0]} was built by `kernelgate nvcc`, so it runs only on llvm.")
    elif build:
        systems, chosen_suites = (), _built_suites(suites, build, cwd, config, document)
    elif suites:
        systems, words = pick_systems(systems, suites)
        chosen_suites = _flag_suites(words, cwd, config, document)
    else:
        chosen_suites = _file_suites(config, document)
    if not build:
        chosen_suites = tuple(_built_if_untested(each, cwd) for each in chosen_suites)
    check_ids_apart(document, systems, chosen_suites)
    names = {target.name for target in loaded.targets}
    return Matrix(
        targets=loaded.targets,
        suites=chosen_suites,
        systems=systems,
        gate_names=loaded.gate_names,
        known=load_known(
            [*_known_files(config, document), *(_file(cwd, word) for word in known)],
            bundled=bundled_known,
            cwd=cwd,
            backends=descriptors,
            targets=catalog.names,
        ),
        path=None if document.path == DEFAULT_CONFIG else document.path,
        notes=tuple(dict.fromkeys(notes)),
        timeout=config.timeout,
        case_timeout=config.case_timeout,
        tolerances=tuple(
            Tolerance(kernels, each.rtol, each.atol)
            for kernels, each in config.replay_tolerances.items()
        ),
        digest=loaded.digest,
        left_out={
            each.name: each.backend
            for each in catalog.declared.values()
            if not each.optional and names.isdisjoint([each.name, *catalog.families[each.name]])
        },
    )


def _known_files(config: ConfigFile, document: Document) -> list[Path]:
    files = [_file(document.path.parent, word) for word in config.known]
    for index, file in enumerate(files):
        if not os.path.lexists(file):
            meant = nearest(file.name, neighbours(file, "*.y*ml"), 0.8)
            hint = f"; did you mean {meant!r}?" if meant else "; an empty one will do to start"
            raise document.error(("known", index), f"{file}: no such file{hint}")
    return files


def _file(folder: Path, word: str) -> Path:
    return folder / os.path.expanduser(word)  # noqa: PTH111 - Path's raises for an unknown user.


def _built_suites(
    words: Sequence[str], request: BuildRequest, cwd: Path, config: ConfigFile, document: Document
) -> tuple[Suite, ...]:
    suites = distinct(suites_to_build(words, cwd, _overridden_suites(config, document)))
    return tuple(with_kernel_files(suites, request, cwd))


def _built_if_untested(suite: Suite, cwd: Path) -> Suite:
    """Beside tests, kernel files are what those tests build, and no cases of their own."""
    if suite.bundled:
        return suite
    try:
        files = list(files_under(suite.path))
        if any(each.name == INDEX or may_hold_tests(each) for each in files):
            return suite
        from kernelgate.piglit.header import is_piglit_file  # It loads numpy.

        if any(map(is_piglit_file, files)):
            return suite
    except ConfigError:  # pytest reports a folder that cannot be read.
        return suite
    return with_kernel_files([suite], BuildRequest(), cwd)[0]


def _overridden_suites(config: ConfigFile, document: Document) -> tuple[Suite, ...]:
    with suppress(ConfigError):  # They need not exist.
        return _file_suites(config, document)
    return ()


def _flag_suites(
    words: Sequence[str], cwd: Path, config: ConfigFile, document: Document
) -> tuple[Suite, ...]:
    configured = _overridden_suites(config, document)
    try:
        found = (suite for word in words for suite in find_suites(word, cwd))
        return distinct(named_within(configured, suite) for suite in found)
    except ValueError as error:
        names = ", ".join(system.name for system in config.systems or ())
        hint = f"\nThe config's systems are {names}." if names else ""
        raise ConfigError(f"--suite: {error}{hint}") from None


def _file_suites(config: ConfigFile, document: Document) -> tuple[Suite, ...]:
    if config.suites is None:
        return () if config.systems else tuple(bundled_suites())
    suites: list[Suite] = []
    at: Location = ()
    try:
        for index, word in enumerate(config.suites):
            at = ("suites", index)
            suites += find_suites(word, document.path.parent)
        at = ("suites",)
        return distinct(suites)
    except ValueError as error:
        raise document.error(at, str(error)) from None
