"""Checks a YAML file against a pydantic model, and words each fault as "FILE:LINE: cause".

document = Document(path)
config = document.validate(ConfigFile)
raise document.error(("targets", 0, "name"), "this name is taken")
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator
from pydantic_core import ErrorDetails
from yaml.constructor import SafeConstructor
from yaml.nodes import MappingNode, Node, SequenceNode

from kernelgate.config import limits
from kernelgate.config.spelling import find, name_key, suggest
from kernelgate.config.yamltext import Constructor, compose, line_of, read_text
from kernelgate.errors import ConfigError

T = TypeVar("T")

#: The keys and indices that lead from the top of a file to a value.
Location = tuple[str | int, ...]

_MOST_FAULTS_SHOWN = 10
_LONGEST_MESSAGE = 1000
_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "string": "text",
    "list": "a list",
    "tuple": "a list",
    "dict": "a mapping of 'key: value' lines",
    "model": "a mapping of 'key: value' lines",
}


class KeyFault(ValueError):
    """Raised by a mapping's validator to point at one of its keys."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class Section(BaseModel):
    """A mapping in a file. Keys may have any letter case, and - for _.

    A key with no value counts as left out, and one that starts with `x-` only holds anchors.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)
    #: The keys that it would be unsafe to take as left out, each with its message.
    needs_value: ClassVar[Mapping[str, str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        matched = {}
        keys = _keys(cls)
        for written, value in data.items():
            key = name_key(written)
            if key.startswith("x_"):
                continue
            if key in matched:
                raise KeyFault(written, f"duplicate key {written!r}")
            if key not in keys and cls.model_config.get("extra") == "forbid":
                raise KeyFault(written, unknown_key(written, keys))
            if value is None and key in cls.needs_value:
                raise KeyFault(written, cls.needs_value[key].format(written))
            matched[key] = value
        return {
            key: value for key, value in matched.items() if value is not None or key not in keys
        }


@cache
def _keys(section: type[Section]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in section.model_fields.items())


@cache  # A long file may repeat one slip in every entry.
def unknown_key(key: str, valid: frozenset[str]) -> str:
    if ":" in key:
        return f"unknown key {key!r}; put a space after the colon"
    return f"unknown key {key!r}{suggest(key, valid)}"


class Document:
    """A YAML file that has been read. Every fault is a `ConfigError`."""

    def __init__(
        self, path: Path, *, megabytes: int = limits.CONFIG_MEGABYTES, may_be_empty: bool = False
    ) -> None:
        self.path = path
        self.text = read_text(path, megabytes)
        self._root = compose(path, self.text, may_be_empty)
        self.data: Any = Constructor(path).data(self._root)

    def validate(self, model: type[T]) -> T:
        return self.validate_part(TypeAdapter(model), self.data, ())

    def validate_part(self, adapter: TypeAdapter[T], value: Any, at: Location) -> T:
        """Validates a value whose type is known only once the rest of the file is."""
        try:
            return adapter.validate_python(value)
        except ValidationError as error:
            raise ConfigError(self._describe(error.errors(), at)) from None

    def error(self, at: Location, message: str) -> ConfigError:
        return ConfigError(f"{self.path}:{self.line(at)}: {_clipped(message)}")

    def line(self, at: Location) -> int:
        """The line of a key or item; if it is not in the file, that of what would hold it."""
        return self.locate(at)[0]

    def locate(self, at: Location) -> tuple[int, str, Node]:
        """The line that `at` leads to, what messages call that place, and its value."""
        node, line, name = self._root, line_of(self._root), "the file"
        for step in at:
            if isinstance(node, MappingNode) and (pair := _entry(node, str(step))):
                node, line, name = pair[1], line_of(pair[0]), repr(pair[0].value)
            elif isinstance(node, SequenceNode) and step in range(len(node.value)):
                node = node.value[int(step)]
                line, name = line_of(node), f"an item of {name}"
        return line, name, node

    def _describe(self, faults: list[ErrorDetails], base: Location) -> str:
        # A value that fits no member of a union has a fault for each member.
        by_place: dict[tuple[int, str], list[ErrorDetails]] = {}
        for fault in faults[: 10 * _MOST_FAULTS_SHOWN]:
            cause = fault.get("ctx", {}).get("error")
            key = (cause.key,) if isinstance(cause, KeyFault) else ()
            by_place.setdefault(self.locate((*base, *fault["loc"], *key))[:2], []).append(fault)
        return "\n".join(
            f"{self.path}:{line}: {_clipped(_cause(name, by_place[line, name]))}"
            for line, name in sorted(by_place)[:_MOST_FAULTS_SHOWN]
        )


def _entry(mapping: MappingNode, key: str) -> tuple[Node, Node] | None:
    SafeConstructor().flatten_mapping(mapping)  # It applies `<<`, and puts the key that wins last.
    pairs = {pair[0].value: pair for pair in mapping.value}
    return pairs.get(key) or pairs.get(find(key, pairs))


def _cause(name: str, faults: list[ErrorDetails]) -> str:
    first = faults[0]
    if first["type"] == "value_error":
        return str(first["ctx"]["error"])
    if first["type"] == "missing":
        return f"{name} lacks the key {first['loc'][-1]!r}"
    if first["type"] == "too_short" and not first["input"]:
        return f"{name} is empty; give at least one, or leave the key out"
    expected = dict.fromkeys(
        _EXPECTED.get(fault["type"].split("_")[0]) or fault["msg"].split("should be ")[-1]
        for fault in faults
    )
    return f"{name} must be {' or '.join(expected)}, not {_show(first['input'])}"


def _clipped(message: str) -> str:
    """Cuts the middle from a message that quotes a long value. The cause is at one end."""
    half = _LONGEST_MESSAGE // 2
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[:half]}...{message[-half:]}"


def _show(value: Any) -> str:
    if isinstance(value, Mapping):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    if value is None:
        return "empty"
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."
