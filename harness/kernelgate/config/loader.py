"""A config file, the flags and the environment become a `Matrix`. No hardware is consulted."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kernelgate.config.bundled import CONFIGS, bundled_config_names
from kernelgate.config.document import Document
from kernelgate.config.gates import Gates
from kernelgate.config.known_file import load_known
from kernelgate.config.model import Descriptor, Matrix, Suite, Target
from kernelgate.config.schema import ConfigFile, TargetSection, check_version
from kernelgate.config.selection import Selection, select_targets
from kernelgate.config.spelling import find, name_key, nearest
from kernelgate.config.suites import bundled_suites, distinct, find_suites, named_within
from kernelgate.config.systems import check_ids_apart, pick_systems, read_systems
from kernelgate.config.targets import TargetReader
from kernelgate.errors import ConfigError

_DEFAULT = CONFIGS / "default.yaml"
_PROJECT_FILES = ("kernelgate.yaml", "kernelgate.yml")

#: The file's targets by name, each with what the file said of it.
_Declared = dict[str, tuple[Target, TargetSection]]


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
    origin = "the default config" if path == _DEFAULT else path.name

    gates = Gates(document, config.gates, descriptors)
    reader = TargetReader(document, descriptors, gates.names, config.timeout, path.parent)
    declared = _declared_targets(config, reader)
    added = _added_names(declared, reader, environ)
    groups = _groups(declared)
    if selection := select_targets(targets, environ, [*declared, *groups, *descriptors, *added]):
        names = (name for word in selection.names for name in groups.get(word, [word]))
        selection = replace(selection, names=tuple(dict.fromkeys(names)))
        chosen, notes = _selected_targets(selection, declared, added, reader, environ)
        notes = [*_selection_notes(selection, declared, origin), *notes]
    else:
        chosen, notes = [], []
        for target, _ in declared.values():
            became, hook_notes = _apply_environment(target, reader, environ)
            chosen += became
            notes += hook_notes
    final = [
        target
        if target.unavailable
        else replace(
            target,
            gates=gates.for_backend(descriptors[target.backend], target.expects, target.sanitize),
        )
        for target in chosen
    ]
    _check_unique(final)

    if suites and config.suites:
        notes.append(f"--suite overrides the suites of {origin} ({', '.join(config.suites)}).")
    families = {name: groups.get(name, []) for name in [*declared, *groups, *descriptors, *added]}
    for name, source in added.items():
        families[source] = [*families[source], name]
    systems = read_systems(document, config.systems or (), final, families, gates.names)
    if suites:
        systems, words = pick_systems(systems, suites)
        chosen_suites = _flag_suites(words, cwd, config, document)
    else:
        chosen_suites = _file_suites(config, document)
    check_ids_apart(document, systems, chosen_suites)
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
            targets=[*declared, *descriptors, *added],
        ),
        path=None if path == _DEFAULT else path,
        notes=tuple(dict.fromkeys(notes)),
        digest=_digest(config, [target for target, _ in declared.values()]),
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
        return found[0] if found else _DEFAULT
    full, bundled = cwd / path, bundled_config_names()
    if not os.path.isfile(full) and (name := find(str(path), bundled)):  # noqa: PTH113
        return CONFIGS / f"{name}.yaml"
    if not os.path.lexists(full) and os.path.isdir(full.parent):  # noqa: PTH112
        beside = [str(path.with_name(each.name)) for each in full.parent.glob("*.y*ml")]
        if meant := nearest(str(path), [*beside, *bundled]):
            raise ConfigError(f"{full}: no such file; did you mean {meant!r}?")
    return full


def _known_files(config: ConfigFile, document: Document) -> list[Path]:
    files = [_file(document.path.parent, word) for word in config.known]
    for index, file in enumerate(files):
        if not os.path.lexists(file):
            meant = nearest(file.name, (each.name for each in file.parent.glob("*.y*ml")), 0.8)
            hint = f"; did you mean {meant!r}?" if meant else "; an empty one will do to start"
            raise document.error(("known", index), f"{file}: no such file{hint}")
    return files


def _file(folder: Path, word: str) -> Path:
    return folder / os.path.expanduser(word)  # noqa: PTH111 - Path's raises for an unknown user.


def _declared_targets(config: ConfigFile, reader: TargetReader) -> _Declared:
    document = reader.document
    # The default targets are all optional, so they must not stand in for a list that got lost.
    if config.targets is None and find("targets", document.data):
        message = "'targets' is empty; give at least one, or leave the key out"
        raise document.error(("targets",), message)
    sections = config.targets or Document(_DEFAULT).validate(ConfigFile).targets or []
    declared: _Declared = {}
    indices: dict[str, int] = {}
    for index, section in enumerate(sections):
        for target in reader.read_all(section, ("targets", index)):
            if (key := name_key(target.name)) in indices:
                first = document.line(("targets", indices[key]))
                message = f"duplicate target {target.name!r}, first given on line {first}"
                raise document.error(("targets", index), f"{message}; give each its own name")
            indices[key] = index
            declared[target.name] = (target, section)
    return declared


def _groups(declared: _Declared) -> dict[str, list[str]]:
    """The name of an item that became several targets stands for them all."""
    groups: dict[str, list[str]] = {}
    for name, (_, section) in declared.items():
        if section.name and not find(section.name, declared):
            groups.setdefault(section.name, []).append(name)
    return groups


def _named_target(name: str, declared: _Declared, reader: TargetReader) -> Target:
    """Whoever names a target wants it to run, and on the kind of device that it is for."""
    if name in declared:
        target, section = declared[name]
        return replace(target, optional=False, fallback=section.fallback is True)
    if name in reader.descriptors:
        return reader.read(TargetSection.model_validate({"name": name, "fallback": False}), ())
    why = f"Kernelgate has no {name} backend (it has {', '.join(reader.descriptors)})"
    return Target(name, backend=name, optional=True, unavailable=why)


def _apply_environment(
    target: Target, reader: TargetReader, environ: Mapping[str, str]
) -> tuple[list[Target], list[str]]:
    hook = None if target.unavailable else reader.descriptors[target.backend].apply_environment
    return hook(target, environ) if hook else ([target], [])


def _added_names(
    declared: _Declared, reader: TargetReader, environ: Mapping[str, str]
) -> dict[str, str]:
    """Targets that only the environment makes, each with the one it is made from.

    A report's rerun command names them, so they can be selected.
    """
    names = dict.fromkeys([*declared, *reader.descriptors])
    added: dict[str, str] = {}
    for name in names:
        # A malformed variable is reported only if a target that reads it is selected.
        with suppress(ConfigError):
            became, _ = _apply_environment(_named_target(name, declared, reader), reader, environ)
            added |= {each.name: name for each in became if each.name not in names}
    return added


def _selected_targets(
    selection: Selection,
    declared: _Declared,
    added: Mapping[str, str],
    reader: TargetReader,
    environ: Mapping[str, str],
) -> tuple[list[Target], list[str]]:
    chosen: list[Target] = []
    notes: list[str] = []
    for name in dict.fromkeys(added.get(each, each) for each in selection.names):
        target = _named_target(name, declared, reader)
        became, hook_notes = _apply_environment(target, reader, environ)
        notes += hook_notes
        for each in became:
            if each.name in added and each.name in selection.names:
                chosen.append(replace(each, optional=False))
            elif name in selection.names:
                chosen.append(each)
    return chosen, notes


def _selection_notes(selection: Selection, declared: _Declared, origin: str) -> list[str]:
    return [
        f"{selection.source} ({', '.join(selection.names)}) overrides the targets of {origin}"
        f" ({', '.join(declared)}).",
        *selection.notes,
    ]


def _check_unique(targets: Sequence[Target]) -> None:
    """A backend may make several targets of one, and so take a name that the file uses."""
    seen: set[str] = set()
    for target in targets:
        if name_key(target.name) in seen:
            raise ConfigError(
                f"the environment makes a second target named {target.name!r};"
                " rename the one in the config"
            )
        seen.add(name_key(target.name))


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
    suites: tuple[Suite, ...] = ()
    for index, word in enumerate(config.suites):
        try:
            suites = distinct([*suites, *find_suites(word, document.path.parent)])
        except ValueError as error:
            raise document.error(("suites", index), str(error)) from None
    return suites
