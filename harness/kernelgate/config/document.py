"""Checks a YAML file against a pydantic model, and words each fault as "FILE:LINE: cause".

document = Document(path)
config = document.validate(ConfigFile)
raise document.error(("targets", 0, "name"), "this name is taken")
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator
from pydantic_core import ErrorDetails
from yaml.nodes import MappingNode, Node, SequenceNode

from kernelgate.config import limits
from kernelgate.config.spelling import name_key, suggest
from kernelgate.config.textfile import read_text
from kernelgate.config.yamltext import last_line_of, line_of, read_tree, to_data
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
            matched[key] = value
        return {
            key: value for key, value in matched.items() if value is not None or key not in keys
        }


@cache
def _keys(section: type[Section]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in section.model_fields.items())


def unknown_key(key: str, valid: Iterable[str]) -> str:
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
        self._root = read_tree(path, self.text, may_be_empty)
        self.data: Any = to_data(self._root)

    def validate(self, model: type[T]) -> T:
        return self.validate_part(TypeAdapter(model), self.data, ())

    def validate_part(self, adapter: TypeAdapter[T], value: Any, at: Location) -> T:
        """For a value whose type is known only once the rest of the file is."""
        try:
            return adapter.validate_python(value)
        except ValidationError as error:
            raise ConfigError(self._describe(error.errors(), at)) from None

    def validate_items(self, model: type[T], values: Sequence[Any], at: Location) -> list[T]:
        """For a long list. It stops once it has enough faults to show, as each costs a search."""
        adapter, items = TypeAdapter(model), []
        faults: list[ErrorDetails] = []
        for index, value in enumerate(values):
            try:
                items.append(adapter.validate_python(value))
            except ValidationError as error:
                faults += [{**fault, "loc": (index, *fault["loc"])} for fault in error.errors()]
                if len(faults) >= _MOST_FAULTS_SHOWN:
                    break
        if faults:
            raise ConfigError(self._describe(faults, at))
        return items

    def error(self, at: Location, message: str) -> ConfigError:
        return ConfigError(f"{self.path}:{self.line(at)}: {_clipped(message)}")

    def line(self, at: Location) -> int:
        """The line of a key or item; if it is not in the file, that of what would hold it."""
        return self._follow(at)[0]

    def last_line(self, at: Location) -> int:
        """The line on which a value ends."""
        first, _, node = self._walk(at)
        return max(first, last_line_of(node))

    def _follow(self, at: Location) -> tuple[int, str]:
        return self._walk(at)[:2]

    def _walk(self, at: Location) -> tuple[int, str, Node]:
        """The line that `at` leads to, the last key on the way, and the value."""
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
            by_place.setdefault(self._follow((*base, *fault["loc"], *key)), []).append(fault)
        return "\n".join(
            f"{self.path}:{line}: {_clipped(_cause(name, by_place[line, name]))}"
            for line, name in sorted(by_place)[:_MOST_FAULTS_SHOWN]
        )


def _entry(mapping: MappingNode, key: str) -> tuple[Node, Node] | None:
    exact = [pair for pair in mapping.value if pair[0].value == key]
    alike = exact or [pair for pair in mapping.value if name_key(pair[0].value) == name_key(key)]
    return alike[0] if alike else None


def _cause(name: str, faults: list[ErrorDetails]) -> str:
    first = faults[0]
    if first["type"] == "value_error":
        return str(first["ctx"]["error"])
    if first["type"] == "missing":
        return f"{name} lacks the key {first['loc'][-1]!r}"
    if first["type"] == "too_short" and not first["input"]:
        return f"{name} is empty; give at least one, or leave the key out"
    if first["type"] == "too_long":
        return f"{name} has too many items: the limit is {first['ctx']['max_length']:,}"
    expected = dict.fromkeys(
        _EXPECTED.get(fault["type"].split("_")[0]) or fault["msg"].split("should be ")[-1]
        for fault in faults
    )
    return f"{name} must be {' or '.join(expected)}, not {_show(first['input'])}"


def _clipped(message: str) -> str:
    """A message quotes a value of any length, and its cause stands before or after that."""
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
