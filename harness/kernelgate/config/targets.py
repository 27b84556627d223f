"""Which targets a run has: the file's, as the flags and the environment narrow or add to them."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from kernelgate.config import limits
from kernelgate.config.bundled import DEFAULT_CONFIG
from kernelgate.config.document import Document
from kernelgate.config.model import Target
from kernelgate.config.schema import SAFE_NAME, ConfigFile, TargetSection
from kernelgate.config.spelling import find, name_key, nearest, suggest
from kernelgate.config.target_section import TargetReader
from kernelgate.errors import ConfigError

FLAG = "--target"
_VARIABLES = ("KERNELGATE_TARGETS", "TVM_TEST_TARGETS", "RELAY_TEST_TARGETS")
#: Real kinds elsewhere, so never slips, however like a valid name they are (opengl, opencl).
_FOREIGN_KINDS = (
    *("aocl", "aocl_sw_emu", "c", "cublas", "cudnn", "hexagon", "metal", "nvptx"),
    *("opengl", "openmp", "rocm", "sdaccel", "stackvm", "vulkan", "webgpu"),
)
_SLIP_LIKENESS = 0.7


@dataclass(frozen=True)
class TargetRequest:
    #: The flag, or the variable's name.
    source: str
    #: Each once: a valid name in its own spelling, or a kind that Kernelgate lacks.
    names: tuple[str, ...]
    notes: tuple[str, ...]


def select_targets(
    flags: Sequence[str], environ: Mapping[str, str], valid: Collection[str], flag: str = FLAG
) -> TargetRequest | None:
    """None if the choice is left to the file. An empty variable counts as unset."""
    variables = [name for name in _VARIABLES if _unquoted(environ.get(name, ""))]
    if flags:
        source, overridden = flag, variables
        asked = [(word, "") for value in flags for word in _words(value)]
    elif variables:
        source, *overridden = variables
        asked = list(_entries(source, environ[source]))
    else:
        return None
    if not asked:
        raise ConfigError(f"{source} names no target{suggest('', valid)}")
    notes = [f"{source} overrides {name}={environ[name]!r}." for name in overridden]
    names = []
    for word, options in asked:
        names.append(_resolve(source, word, valid))
        if options and names[-1] in valid:
            notes.append(
                f"{source}: the options {options!r} are not applied; {names[-1]} runs once,"
                " as configured."
            )
    return TargetRequest(source, tuple(dict.fromkeys(names)), tuple(dict.fromkeys(notes)))


def _resolve(source: str, word: str, valid: Collection[str]) -> str:
    if name := find(word, valid):
        return name
    is_slip = name_key(word) not in _FOREIGN_KINDS and nearest(word, valid, _SLIP_LIKENESS)
    if source not in _VARIABLES or is_slip or not SAFE_NAME.fullmatch(word):
        raise ConfigError(f"{source}: unknown target {word!r}{suggest(word, valid)}")
    return word.lower()


def _unquoted(value: str) -> str:
    """Docker's env files keep the quotes around a value."""
    value = value.strip()
    return value[1:-1].strip() if re.fullmatch(r"(?s)(['\"]).*\1", value) else value


def _words(text: str) -> list[str]:
    return re.findall(r"[^,;\s]+", text)


def _entries(variable: str, text: str) -> Iterator[tuple[str, str]]:
    """Each target's kind and options, from `cuda; llvm -mcpu=x; {"kind": "opencl"}`."""
    rest = _unquoted(text)
    # A comma with no space after it is part of an option's value, except in the one variable
    # that is split on commas.
    option = r"[^,;\n]" if variable == "RELAY_TEST_TARGETS" else r"(?:[^,;\n]|,(?=\S))"
    plain = re.compile(rf"([^,;\s]+)(?:[ \t]+(-{option}*))?")
    while rest := re.sub(r"^[,;\s]+", "", rest):
        if rest.startswith("{"):
            kind, options, end = _json_target(variable, rest)
        else:
            match = plain.match(rest)
            assert match  # `rest` starts with no separator
            kind, options, end = match[1], (match[2] or "").strip(), match.end()
        yield kind, options
        rest = rest[end:]


def _json_target(variable: str, text: str) -> tuple[str, str, int]:
    try:
        target, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{variable}: bad JSON target in {text[:200]!r}: {error}") from None
    kind = target.pop("kind", None)
    if not isinstance(kind, str):
        raise ConfigError(f'{variable}: the JSON target {text[:end]} needs a "kind" that is text')
    return kind, json.dumps(target) if target else "", end


#: The file's targets by name, each with what the file said of it.
_Declared = dict[str, tuple[Target, TargetSection]]


@dataclass(frozen=True)
class TargetChoice:
    #: Those that will run, still without their gates.
    chosen: list[Target]
    #: Those of the file.
    declared: list[Target]
    #: Of every target that could be chosen.
    names: list[str]
    #: Each word that can be selected, with the other targets that it stands for.
    families: dict[str, list[str]]
    #: What overrode what.
    notes: list[str]


def choose_targets(
    config: ConfigFile,
    reader: TargetReader,
    flags: Sequence[str],
    environ: Mapping[str, str],
    origin: str,
    flag: str = FLAG,
) -> TargetChoice:
    """`origin` is what the notes call the file, and `flag` the option that gave `flags`."""
    descriptors = reader.descriptors
    declared = _declared_targets(config, reader)
    added = _added_names(declared, reader, environ)
    groups = _groups(declared)
    families = {name: groups.get(name, []) for name in [*declared, *groups, *descriptors, *added]}
    for name, source in added.items():
        families[source] = [*families[source], name]
    if selection := select_targets(flags, environ, list(families), flag):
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
    _check_unique(chosen)
    own = [target for target, _ in declared.values()]
    return TargetChoice(chosen, own, [*declared, *descriptors, *added], families, notes)


def _declared_targets(config: ConfigFile, reader: TargetReader) -> _Declared:
    document = reader.document
    # The default targets are all optional, so they must not stand in for a list that got lost.
    if config.targets is None and find("targets", document.data):
        message = "'targets' is empty; give at least one, or leave the key out"
        raise document.error(("targets",), message)
    sections = config.targets or Document(DEFAULT_CONFIG).validate(ConfigFile).targets or []
    declared: _Declared = {}
    indices: dict[str, int] = {}
    for index, section in enumerate(sections):
        for target in reader.read_all(section, ("targets", index)):
            if (key := name_key(target.name)) in indices:
                first = document.line(("targets", indices[key]))
                message = f"duplicate target {target.name!r}, first given on line {first}"
                raise document.error(("targets", index), f"{message}; give each its own name")
            if len(declared) == limits.CONFIG_ITEMS:
                message = f"this makes too many targets: the limit is {limits.CONFIG_ITEMS:,}"
                raise document.error(("targets", index), message)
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
    """Whoever names a target wants it to run."""
    if name in declared:
        target, _ = declared[name]
        return replace(target, optional=False)
    if name in reader.descriptors:
        return reader.read(TargetSection.model_validate({"name": name}), ())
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
    selection: TargetRequest,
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


def _selection_notes(selection: TargetRequest, declared: _Declared, origin: str) -> list[str]:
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
