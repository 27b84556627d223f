"""A config's gates, merged over the backends' default gates."""

import re
from collections.abc import Iterable, Mapping

from kernelgate.config.conditions import Condition, Constant
from kernelgate.config.document import Document, Location
from kernelgate.config.grammar import parse_condition
from kernelgate.config.model import Descriptor
from kernelgate.config.schema import DEFAULT, SAFE_NAME, SAFE_NAME_RULE
from kernelgate.config.spelling import find, garbled, name_key, nearest, suggest
from kernelgate.errors import ConfigError

_ANY_SANITIZER_CLOSES = {"full_size": "`sanitize` is on, and the case cannot shrink"}

#: Conditions as they were written, and where.
_Entry = tuple[list[str], Location]


def read_conditions(
    document: Document, texts: Iterable[str], at: Location, descriptor: Descriptor
) -> tuple[Condition, ...]:
    conditions = []
    for index, text in enumerate(texts):
        try:
            conditions.append(parse_condition(text, descriptor))
        except ValueError as error:
            raise document.error((*at, index), str(error)) from None
    return tuple(conditions)


class Gates:
    def __init__(
        self,
        document: Document,
        written: Mapping[str, Mapping[str, list[str]]],
        descriptors: Mapping[str, Descriptor],
    ) -> None:
        self._document = document
        self._descriptors = descriptors
        self._built_in = {name_key(name) for each in descriptors.values() for name in each.gates}
        self._entries: dict[str, dict[str, _Entry]] = {}
        for name, entries in written.items():
            self._add(name, entries)
        self.names = frozenset(self._built_in | self._entries.keys())

    def for_backend(
        self, descriptor: Descriptor, expected: Iterable[str] = (), sanitized: bool = False
    ) -> dict[str, tuple[Condition, ...]]:
        """Every gate's conditions. Whatever in the file covers a backend beats its default.

        A gate that only another backend declares is an error in the cases that ask for it.
        """
        family = self._descriptors.get(descriptor.family, descriptor)
        gates = {
            name_key(name): tuple(parse_condition(text, descriptor) for text in texts)
            for name, texts in {**family.gates, **descriptor.gates}.items()
        }
        if sanitized:
            closed = {**_ANY_SANITIZER_CLOSES, **descriptor.sanitizer_closes}
            gates |= {name: (Constant(False, reason),) for name, reason in closed.items()}
        for name, entries in self._entries.items():
            for key in (descriptor.name, descriptor.family, DEFAULT):
                if key in entries:
                    gates[name] = read_conditions(self._document, *entries[key], descriptor)
                    break
        if missing := sorted({*self._entries, *expected} - gates.keys()):
            raise self._no_entry(missing[0], descriptor.name)
        return gates

    def _add(self, name: str, written: Mapping[str, list[str]]) -> None:
        error = self._document.error
        if not SAFE_NAME.fullmatch(name):
            raise error(("gates", name), f"{name!r} cannot name a gate: {SAFE_NAME_RULE}")
        if name_key(name) in self._entries:
            raise error(("gates", name), f"duplicate gate {name!r}")
        if name_key(name) not in self._built_in and (meant := garbled(name, self._built_in)):
            message = f"unknown gate {name!r}; did you mean {meant!r}?"
            raise error(("gates", name), f"{message} A new gate needs a name less like that")
        entries = self._entries[name_key(name)] = {}
        valid = [*self._descriptors, DEFAULT]
        for word, texts in written.items():
            at = ("gates", name, word)
            key = find(word, valid)
            if key is None:
                raise error(at, f"unknown backend {word!r} in gate {name!r}{suggest(word, valid)}")
            if key in entries:
                raise error(at, f"duplicate key {word!r}")
            if not texts:
                raise error(at, f"gate {name!r} has no condition for {key}; write true or false")
            entries[key] = (texts, at)
            self._check(key, entries[key])

    def _check(self, key: str, entry: _Entry) -> None:
        """Some backend must understand the entry, so that a slip shows whichever targets run."""
        faults = {}
        for name in self._descriptors if key == DEFAULT else [key]:
            try:
                read_conditions(self._document, *entry, self._descriptors[name])
            except ConfigError as fault:
                faults[name] = fault
            else:
                return
        raise faults[self._likeliest_backend(entry[0], list(faults))]

    def _likeliest_backend(self, texts: list[str], backends: list[str]) -> str:
        """The backend whose own facts and features the conditions seem to name."""
        owners = {
            word: name
            for name in backends
            for word in (*self._descriptors[name].facts, *self._descriptors[name].features)
        }
        for text in texts:
            if meant := nearest(re.split(r"[^\w.-]", text.strip())[0], owners):
                return owners[meant]
        return backends[0]

    def _no_entry(self, name: str, backend: str) -> ConfigError:
        message = (
            f"gate {name!r} has no entry for the backend {backend};"
            f" add '{backend}: CONDITION' or 'default: false'"
        )
        if name not in self._built_in and (meant := nearest(name, self._built_in, 0.7)):
            message += f"; or did you mean {meant!r}?"
        return self._document.error(("gates", name), message)
