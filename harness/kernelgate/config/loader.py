"""A config file, the flags and the environment become a `Matrix`. No hardware is consulted."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kernelgate.config.bundled import CONFIGS, DEFAULT_CONFIG, bundled_config_names
from kernelgate.config.document import Document, Location
from kernelgate.config.gates import Gates
from kernelgate.config.known_file import load_known
from kernelgate.config.model import Descriptor, Matrix, Suite, Target
from kernelgate.config.roster import choose_targets
from kernelgate.config.schema import ConfigFile, check_version
from kernelgate.config.selection import FLAG
from kernelgate.config.spelling import find, nearest
from kernelgate.config.suites import bundled_suites, distinct, find_suites, named_within
from kernelgate.config.systems import check_ids_apart, pick_systems, read_systems
from kernelgate.config.targets import TargetReader
from kernelgate.errors import ConfigError

_PROJECT_FILES = ("kernelgate.yaml", "kernelgate.yml")


def load_matrix(
    path: Path | None,
    descriptors: Mapping[str, Descriptor],
    *,
    targets: Sequence[str] = (),
    suites: Sequence[str] = (),
    known: Sequence[str] = (),
    bundled_known: bool = True,
    environ: Mapping[str, str],
    cwd: Path,
    target_flag: str = FLAG,
) -> Matrix:
    """`targets` and `suites` are the flags, which beat `environ`, which beats the file.

    The files in `known` are added to those of the config.
    """
    cwd = cwd.absolute()
    path = _locate(path, cwd)
    document = Document(path)
    check_version(document)
    config = document.validate(ConfigFile)
    # The bundled suites must not go green in the place of a list that got lost.
    if config.systems is None and find("systems", document.data):
        message = "'systems' is empty; give at least one, or leave the key out"
        raise document.error(("systems",), message)
    origin = "the default config" if path == DEFAULT_CONFIG else path.name

    gates = Gates(document, config.gates, descriptors)
    reader = TargetReader(document, descriptors, gates.names, config.timeout, path.parent)
    roster = choose_targets(config, reader, targets, environ, origin, target_flag)
    final = [
        target
        if target.unavailable
        else replace(
            target,
            gates=gates.for_backend(descriptors[target.backend], target.expects, target.sanitize),
        )
        for target in roster.chosen
    ]

    notes = list(roster.notes)
    if suites and config.suites:
        notes.append(f"--suite overrides the suites of {origin} ({', '.join(config.suites)}).")
    systems = read_systems(document, config.systems or (), final, roster.families, gates.names)
    if suites:
        systems, words = pick_systems(systems, suites)
        chosen_suites = _flag_suites(words, cwd, config, document)
    else:
        chosen_suites = _file_suites(config, document)
    check_ids_apart(document, systems, chosen_suites)
    names = {target.name for target in final}
    return Matrix(
        targets=tuple(final),
        suites=chosen_suites,
        systems=systems,
        gate_names=gates.names,
        known=load_known(
            [*_known_files(config, document), *(_file(cwd, word) for word in known)],
            bundled=bundled_known,
            cwd=cwd,
            backends=descriptors,
            targets=roster.names,
        ),
        path=None if path == DEFAULT_CONFIG else path,
        notes=tuple(dict.fromkeys(notes)),
        timeout=config.timeout,
        case_timeout=config.case_timeout,
        digest=_digest(config, roster.declared),
        left_out={
            each.name: each.backend
            for each in roster.declared
            if not each.optional and names.isdisjoint([each.name, *roster.families[each.name]])
        },
    )


def _digest(config: ConfigFile, targets: Sequence[Target]) -> str:
    said = ascii(config.model_dump(exclude_defaults=True))
    preludes = "".join(ascii(each.prelude.text) for each in targets if each.prelude)
    return hashlib.sha256((said + preludes).encode()).hexdigest()[:16]


def _locate(path: Path | None, cwd: Path) -> Path:
    # os.path's tests say False where Path's raise; reading the file then names the cause.
    if path is None:
        found = [cwd / name for name in _PROJECT_FILES if os.path.lexists(cwd / name)]
        if len(found) > 1:
            raise ConfigError(f"{cwd} has both {' and '.join(_PROJECT_FILES)}; name or remove one")
        return found[0] if found else DEFAULT_CONFIG
    full, bundled = cwd / path, bundled_config_names()
    if not os.path.isfile(full) and (name := find(str(path), bundled)):  # noqa: PTH113
        return CONFIGS / f"{name}.yaml"
    if not os.path.lexists(full) and os.path.isdir(full.parent):  # noqa: PTH112
        beside = [str(path.with_name(each.name)) for each in _yaml_beside(full)]
        if meant := nearest(str(path), [*beside, *bundled]):
            raise ConfigError(f"{full}: no such file; did you mean {meant!r}?")
    return full


def _known_files(config: ConfigFile, document: Document) -> list[Path]:
    files = [_file(document.path.parent, word) for word in config.known]
    for index, file in enumerate(files):
        if not os.path.lexists(file):
            meant = nearest(file.name, (each.name for each in _yaml_beside(file)), 0.8)
            hint = f"; did you mean {meant!r}?" if meant else "; an empty one will do to start"
            raise document.error(("known", index), f"{file}: no such file{hint}")
    return files


def _yaml_beside(file: Path) -> list[Path]:
    try:
        return list(file.parent.glob("*.y*ml"))
    except OSError:  # Such as a name that is too long.
        return []


def _file(folder: Path, word: str) -> Path:
    return folder / os.path.expanduser(word)  # noqa: PTH111 - Path's raises for an unknown user.


def _flag_suites(
    words: Sequence[str], cwd: Path, config: ConfigFile, document: Document
) -> tuple[Suite, ...]:
    configured: tuple[Suite, ...] = ()
    with suppress(ConfigError):  # The flag overrides them, so they need not exist.
        configured = _file_suites(config, document)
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
