"""Which targets a run has: the file's, as the flags and the environment narrow or add to them."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from kernelgate.config.bundled import DEFAULT_CONFIG
from kernelgate.config.document import Document
from kernelgate.config.model import Target
from kernelgate.config.schema import SAFE_NAME, ConfigFile, SystemSection, TargetSection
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


class TargetCatalog:
    """The targets of a config, and the others that a flag or variable may name."""

    def __init__(
        self, config: ConfigFile, reader: TargetReader, environ: Mapping[str, str]
    ) -> None:
        self._reader = reader
        self._environ = environ
        #: Those of the file, by name.
        self.declared: dict[str, Target] = {}
        #: The name of an item that became several targets stands for them all.
        self._groups: dict[str, list[str]] = {}
        self._declare(config.targets or Document(DEFAULT_CONFIG).validate(ConfigFile).targets or [])
        #: Those of `declared` that only a system names.
        self.joined: set[str] = set()
        self._declare_backends_of(config.systems or ())
        self._derived = self._find_derived()
        #: The name of every target that could be chosen.
        self.names = [*self.declared, *reader.descriptors, *self._derived]
        #: Each word that can be selected, with the other targets that it stands for.
        self.families: dict[str, list[str]] = {name: [] for name in self.names} | self._groups
        for name, source in self._derived.items():
            self.families[source] = [*self.families[source], name]

    def choose(
        self, words: Sequence[str], flag: str, origin: str
    ) -> tuple[list[Target], list[str]]:
        """The targets that will run, still without their gates, and notes on what overrode what.

        `words` are the values of the option `flag`. `origin` is what the notes call the file.
        """
        source, asked, notes = _request(words, flag, self._environ, list(self.families))
        names = dict.fromkeys(name for word in asked for name in self._groups.get(word, [word]))
        bases = list(self.declared.values())
        if names:
            overridden = f"the targets of {origin} ({', '.join(self.declared)})"
            notes.insert(0, f"{source} ({', '.join(names)}) overrides {overridden}.")
            bases = [*map(self._required, dict.fromkeys(self._derived.get(n, n) for n in names))]
        chosen: dict[str, Target] = {}
        for base in bases:
            became, overrides = self._under_environment(base)
            notes += overrides
            for target in became:
                named = target.name in self._derived and target.name in names
                if names and not named and base.name not in names:
                    continue
                if name_key(target.name) in chosen:
                    raise ConfigError(
                        f"the environment makes a second target named {target.name!r};"
                        " rename the one in the config"
                    )
                chosen[name_key(target.name)] = replace(target, optional=False) if named else target
        return list(chosen.values()), notes

    def _declare(self, sections: Sequence[TargetSection]) -> None:
        document = self._reader.document
        indices: dict[str, int] = {}
        for index, section in enumerate(sections):
            for target in self._reader.read_all(section, ("targets", index)):
                if (key := name_key(target.name)) in indices:
                    first = document.line(("targets", indices[key]))
                    message = f"duplicate target {target.name!r}, first given on line {first}"
                    raise document.error(("targets", index), f"{message}; give each its own name")
                indices[key] = index
                self.declared[target.name] = target
                if section.name:
                    self._groups.setdefault(section.name, []).append(target.name)
        self._groups = {k: v for k, v in self._groups.items() if name_key(k) not in indices}

    def _declare_backends_of(self, systems: Sequence[SystemSection]) -> None:
        """A backend that a system asks for, and that no target has, becomes a target."""
        for system in systems:
            for word in (*(system.targets or ()), *system.replay):
                had = [*self.declared, *self._groups, *(t.backend for t in self.declared.values())]
                if not find(word, had) and (name := find(word, self._reader.descriptors)):
                    self.declared[name] = self._required(name)
                    self.joined.add(name)

    def unselected(self, chosen: Collection[str]) -> list[Target]:
        """The file's other targets, as a run of all would have them."""
        others: list[Target] = []
        for target in self.declared.values():
            with suppress(ConfigError):  # As in `_find_derived`.
                others += self._under_environment(target)[0]
        return [target for target in others if target.name not in chosen]

    def _find_derived(self) -> dict[str, str]:
        """The targets that only the environment makes, each with the one it is made from.

        A report's rerun command names them, so they can be selected.
        """
        names = dict.fromkeys([*self.declared, *self._reader.descriptors])
        derived: dict[str, str] = {}
        for name in names:
            # A malformed variable is reported only if a target that reads it is selected.
            with suppress(ConfigError):
                became, _ = self._under_environment(self._required(name))
                derived |= {each.name: name for each in became if each.name not in names}
        return derived

    def _required(self, name: str) -> Target:
        """Whoever names a target wants it to run, unless Kernelgate has no such backend."""
        if name in self.declared:
            return replace(self.declared[name], optional=False)
        if name in self._reader.descriptors:
            return self._reader.read(TargetSection.model_validate({"name": name}), ())
        why = f"Kernelgate has no {name} backend (it has {', '.join(self._reader.descriptors)})"
        return Target(name, backend=name, optional=True, unavailable=why)

    def _under_environment(self, target: Target) -> tuple[list[Target], list[str]]:
        descriptor = self._reader.descriptors.get(target.backend)
        if descriptor and descriptor.apply_environment:
            return descriptor.apply_environment(target, self._environ)
        return [target], []


def _request(
    words: Sequence[str], flag: str, environ: Mapping[str, str], valid: Collection[str]
) -> tuple[str, list[str], list[str]]:
    """The flag or variable that chooses targets, if any; the names that it gives; and notes."""
    variables = [name for name in _VARIABLES if _unquoted(environ.get(name, ""))]
    if words:
        source, overridden = flag, variables
        asked = [(word, "") for value in words for word in re.findall(r"[^,;\s]+", value)]
    elif variables:
        source, *overridden = variables
        asked = list(_entries(source, environ[source]))
    else:
        return "", [], []
    if not asked:
        raise ConfigError(f"{source} names no target{suggest('', valid)}")
    names = [_resolve(source, word, valid) for word, _ in asked]
    notes = [f"{source} overrides {name}={environ[name]!r}." for name in overridden]
    notes += [
        f"{source}: the options {options!r} are not applied; {name} runs once, as configured."
        for name, (_, options) in zip(names, asked, strict=True)
        if options and name in valid
    ]
    return source, names, notes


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
