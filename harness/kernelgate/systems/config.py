"""A config's `systems`, which are existing test suites, become `System`s."""

from collections.abc import Collection, Mapping, Sequence

from kernelgate.config.document import Document, Location
from kernelgate.config.model import Suite, System, Target
from kernelgate.config.schema import DEFAULT, SystemSection
from kernelgate.config.spelling import find, name_key, suggest
from kernelgate.known.patterns import BraceBudget


def read_systems(
    document: Document,
    sections: Sequence[SystemSection],
    targets: Sequence[Target],
    families: Mapping[str, Collection[str]],
    gate_names: frozenset[str],
) -> tuple[System, ...]:
    """`families` has each word that may key `env`, with the other targets that it stands for."""
    _check_patterns(document, sections)
    systems: dict[str, System] = {}
    for index, section in enumerate(sections):
        at = ("systems", index)
        if name_key(section.name) in systems:
            raise document.error(at, f"duplicate system {section.name!r}; give each its own name")
        env = _env_by_key(document, section, at, [*families, DEFAULT])
        systems[name_key(section.name)] = System(
            name=section.name,
            folder=document.path.parent.resolve(),
            build=tuple(section.build or ()),
            pytest=None if section.pytest is None else tuple(section.pytest),
            python=section.python or "",
            command=tuple(section.command or ()),
            junit=section.junit or "",
            env={target.name: _env_of(target, env, families) for target in targets},
            gates=_gates(document, section, at, gate_names),
            min_passed=section.min_passed,
            timeout=section.timeout,
            build_timeout=section.build_timeout,
        )
    return tuple(systems.values())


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


def _env_by_key(
    document: Document, section: SystemSection, at: Location, valid: Sequence[str]
) -> dict[str, dict[str, str]]:
    env = {}
    for word, variables in section.env.items():
        if (key := find(word, valid)) is None:
            raise document.error(
                (*at, "env", word), f"unknown target {word!r}{suggest(word, valid)}"
            )
        if key in env:
            raise document.error((*at, "env", word), f"duplicate key {word!r}")
        env[key] = variables
    return env


def _env_of(
    target: Target, env: Mapping[str, Mapping[str, str]], families: Mapping[str, Collection[str]]
) -> dict[str, str]:
    """The narrower key wins."""
    wider = [key for key in env if target.name in families.get(key, ())]
    keys = [DEFAULT, target.backend, *wider, target.name]
    return {name: value for key in keys for name, value in env.get(key, {}).items()}


def _check_patterns(document: Document, sections: Sequence[SystemSection]) -> None:
    budget = BraceBudget()
    for index, section in enumerate(sections):
        for text in section.gates:
            try:
                budget.spend(text)
            except ValueError as error:
                raise document.error(("systems", index, "gates", text), str(error)) from None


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
