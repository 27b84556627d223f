"""A config's `systems`, which are existing test suites, become `System`s."""

import mmap
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import TypeVar

from kernelgate.config.document import Document, Location
from kernelgate.config.loader import LoadedConfig
from kernelgate.config.model import Descriptor, Suite, System, Target
from kernelgate.config.schema import DEFAULT, SAFE_NAME, SystemSection
from kernelgate.config.spelling import find, name_key, suggest
from kernelgate.errors import ConfigError
from kernelgate.known.patterns import BraceBudget
from kernelgate.recording.counts import STAND_IN_API
from kernelgate.systems.launches import api_of

T = TypeVar("T")

_INTERPRETER = re.compile(r"python[\d.]*|(?:ba)?sh")
_NEEDS_OPENCL = "launches are recorded on an OpenCL target, such as opencl-cpu"
#: In the name of the runtime library that the stand-in for nvcc links a program with.
_STAND_IN_RUNTIME = b"libkernelgate-cudart"


def read_systems(loaded: LoadedConfig, descriptors: Mapping[str, Descriptor]) -> tuple[System, ...]:
    document, sections = loaded.document, loaded.file.systems or ()
    _check_patterns(document, sections)
    systems: dict[str, System] = {}
    for index, section in enumerate(sections):
        at = ("systems", index)
        if name_key(section.name) in systems:
            raise document.error(at, f"duplicate system {section.name!r}; give each its own name")
        systems[name_key(section.name)] = _read(loaded, descriptors, section, at)
    return tuple(systems.values())


def command_system(
    command: Sequence[str], loaded: LoadedConfig, descriptors: Mapping[str, Descriptor], cwd: Path
) -> System:
    """What `kernelgate run -- COMMAND` runs: it is recorded on one target, for all the others.

    A program that the stand-in for nvcc built runs on the llvm targets instead.
    """
    if _is_from_stand_in(command[0], cwd):
        names = tuple(each.name for each in loaded.targets if api_of(each) == STAND_IN_API)
        if not names:
            raise ConfigError(
                f"{command[0]} was built by `kernelgate nvcc`, so it runs only on llvm;"
                " add --target llvm"
            )
        return System(
            name=command_name(command),
            folder=cwd,
            command=tuple(command),
            targets=names,
            env={name: {} for name in names},
            min_launches=dict.fromkeys(names, 1),
        )
    record_on = _recording_targets(loaded, descriptors, [*loaded.targets, *loaded.unselected], ())
    if not record_on:
        raise ConfigError(f"{_NEEDS_OPENCL}, and {loaded.origin} has none; add one to 'targets'")
    return System(
        name=command_name(command),
        folder=cwd,
        command=tuple(command),
        record_on=record_on,
        replay=tuple(target.name for target in loaded.targets),
        env={target.name: {} for target in record_on},
        min_launches={target.name: 1 for target in record_on},
    )


def _is_from_stand_in(program: str, cwd: Path) -> bool:
    path = shutil.which(cwd / program if "/" in program else program)
    with (
        suppress(OSError, ValueError),  # The second is for an empty file.
        Path(path or "").open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.find(_STAND_IN_RUNTIME) >= 0
    return False


def command_name(command: Sequence[str]) -> str:
    """Its program's name or, after an interpreter, its script's: `train` for `python train.py`."""
    program, *arguments = command
    if _INTERPRETER.fullmatch(PurePath(program).name) and arguments and arguments[0][:1] != "-":
        program = arguments[0]
    name = PurePath(program).stem
    return name if SAFE_NAME.fullmatch(name) else "command"


def pick_systems(
    systems: Sequence[System], words: Sequence[str]
) -> tuple[tuple[System, ...], list[str]]:
    """The systems that `--suite` names, and its other words."""
    names = [system.name for system in systems]
    parts: list[str] = []
    for word in words:
        listed = [part.strip() for part in word.split(",") if part.strip()]
        parts += listed if any(find(part, names) for part in listed) else [word]
    picked = tuple(system for system in systems if find(system.name, parts))
    return picked, [part for part in parts if not find(part, names)]


def check_ids_apart(document: Document, systems: Sequence[System], suites: Sequence[Suite]) -> None:
    taken = {suite.name.partition("/")[0] for suite in suites}
    for system in systems:
        if system.name in taken:
            message = f"a suite and a system are both named {system.name!r}; rename the system"
            raise document.error(("systems",), message)


def _read(
    loaded: LoadedConfig,
    descriptors: Mapping[str, Descriptor],
    section: SystemSection,
    at: Location,
) -> System:
    every = [*loaded.targets, *loaded.unselected]
    replay = _named(loaded, section.replay, (*at, "replay"))
    if section.targets:
        runs_on = allowed = _named(loaded, section.targets, (*at, "targets"))
    else:
        allowed = [t for t in every if t in replay or t.name not in loaded.catalog.joined]
        runs_on = [each for each in allowed if each not in replay]
    record_on = _recording_targets(loaded, descriptors, allowed, replay)
    if replay and not record_on:
        message = f"nothing to replay: {_NEEDS_OPENCL}, and {section.name} runs on none"
        raise loaded.document.error((*at, "replay"), message)
    replayed_on = tuple(each.name for each in loaded.targets if each in replay)
    env = _by_target(loaded, section.env, (*at, "env"))
    least = _by_target(loaded, section.min_launches, (*at, "min_launches"))
    return System(
        name=section.name,
        folder=loaded.document.path.parent.resolve(),
        build=tuple(section.build or ()),
        pytest=None if section.pytest is None else tuple(section.pytest),
        python=section.python or "",
        command=tuple(section.command or ()),
        junit=section.junit or "",
        targets=tuple(each.name for each in loaded.targets if each in runs_on),
        record_on=record_on if replayed_on else (),
        replay=replayed_on,
        env={
            target: {name: value for variables in entries for name, value in variables.items()}
            for target, entries in env.items()
        },
        gates=_gates(loaded.document, section, at, loaded.gate_names),
        min_passed=section.min_passed,
        min_launches={target: entries[-1] if entries else 1 for target, entries in least.items()},
        must_launch=tuple(section.must_launch),
        timeout=section.timeout,
        build_timeout=section.build_timeout,
    )


def _recording_targets(
    loaded: LoadedConfig,
    descriptors: Mapping[str, Descriptor],
    targets: Sequence[Target],
    replay: Sequence[Target],
) -> tuple[Target, ...]:
    """Best first. A sanitizer is slow, and a target that is to replay should be left to do so."""
    able = [
        target
        for target in targets
        if not (target.unavailable or target.compile_only)
        if descriptors[target.backend].family == "opencl"
    ]
    return tuple(sorted(able, key=lambda t: (t.sanitize, t in replay, t in loaded.unselected)))


def _key(loaded: LoadedConfig, word: str, at: Location, *others: str) -> str:
    valid = [*loaded.catalog.families, *others]
    if (key := find(word, valid)) is None:
        raise loaded.document.error(at, f"unknown target {word!r}{suggest(word, valid)}")
    return key


def _named(loaded: LoadedConfig, words: Sequence[str], at: Location) -> list[Target]:
    """A backend's name stands for its targets, unless a target has that name."""
    every, named = [*loaded.targets, *loaded.unselected], []
    for index, word in enumerate(words):
        key = _key(loaded, word, (*at, index))
        own = [each for each in every if each.name in (key, *loaded.catalog.families[key])]
        named += own or [each for each in every if each.backend == key]
    return named


def _by_target(loaded: LoadedConfig, given: Mapping[str, T], at: Location) -> dict[str, list[T]]:
    """The values that apply to each target, from that of the widest key to the narrowest."""
    values: dict[str, T] = {}
    for word, value in given.items():
        if (key := _key(loaded, word, (*at, word), DEFAULT)) in values:
            raise loaded.document.error((*at, word), f"duplicate key {word!r}")
        values[key] = value

    def keys_of(target: Target) -> list[str]:
        wider = [key for key in values if target.name in loaded.catalog.families.get(key, ())]
        return [DEFAULT, target.backend, *wider, target.name]

    return {
        target.name: [values[key] for key in keys_of(target) if key in values]
        for target in (*loaded.targets, *loaded.unselected)
    }


def _check_patterns(document: Document, sections: Sequence[SystemSection]) -> None:
    budget = BraceBudget()
    for index, section in enumerate(sections):
        places: list[tuple[Location, str]] = [(("gates", text), text) for text in section.gates]
        places += [(("must_launch", n), text) for n, text in enumerate(section.must_launch)]
        for place, text in places:
            try:
                budget.spend(text)
            except ValueError as error:
                raise document.error(("systems", index, *place), str(error)) from None


def _gates(
    document: Document, section: SystemSection, at: Location, gate_names: frozenset[str]
) -> tuple[tuple[str, str], ...]:
    gates = []
    for text, names in section.gates.items():
        place = (*at, "gates", text)
        if not names:
            raise document.error(place, f"{text!r} has no gate; name at least one")
        for name in names:
            if name_key(name) not in gate_names:
                raise document.error(place, f"unknown gate {name!r}{suggest(name, gate_names)}")
            gates.append((text, name_key(name)))
    return tuple(gates)
