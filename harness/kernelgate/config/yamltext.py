"""A YAML file becomes plain data, within limits, and without YAML 1.1's guesses at types.

A scalar stays the text that was written, so `3.10`, `0755` and `no` survive; the model that the
data is checked against knows what each should be. The exceptions lose nothing: nulls, and whole
numbers in their one usual spelling, which tell `device: 1` (an index) from `device: "1"` (a name).
"""

import codecs
import json
import re
from pathlib import Path
from typing import Any

import yaml
from yaml.nodes import Node, ScalarNode, SequenceNode

from kernelgate.config import limits
from kernelgate.config.textfile import read_bytes
from kernelgate.errors import ConfigError

#: libyaml is twenty times as fast, and PyYAML's wheels have it.
LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
#: What no value may hold, even as an escape.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
CURLY_QUOTED = re.compile(
    "[\u201c\u201e]([^\u201c\u201d]*)[\u201c\u201d]|\u2018([^\u2018\u2019]*)\u2019"
)

_ODD_SPACES = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})
_TAG = "tag:yaml.org,2002:"
_TAGS = {
    _TAG + name
    for name in ("str", "int", "float", "bool", "null", "timestamp", "value", "seq", "map", "merge")
}
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_TOO_DEEP = f"values are nested more than {limits.YAML_DEPTH} deep"


def read_text(path: Path, megabytes: int) -> str:
    """The file's text, without the odd spaces that pasting leaves."""
    try:
        content = read_bytes(path, megabytes)
    except FileNotFoundError:
        raise ConfigError(f"{path}: no such file") from None
    except IsADirectoryError:
        raise ConfigError(f"{path}: this is a folder; name a YAML file") from None
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    try:
        # JSON and YAML share the rule for UTF-8, -16 and -32. A detector that goes by statistics
        # would take short UTF-8 files that have mathematical signs for Windows-1252.
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        text = content.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    text = re.sub(r"\r\n?", "\n", text).removesuffix("\x1a").translate(_ODD_SPACES)
    if bad := UNPRINTABLE.search(text):
        line = text.count("\n", 0, bad.start()) + 1
        raise ConfigError(
            f"{path}:{line}: this is not a text file: it has the character"
            f" U+{ord(bad[0]):04X}; save it as UTF-8 YAML"
        )
    # YAML allows a tab on an otherwise blank line, where nobody sees it; libyaml does not.
    return re.sub(r"(?m)^ *\t[ \t]*$", "", text)


def compose(path: Path, text: str, may_be_empty: bool) -> Node:
    """The file's one document, as nodes that know their lines."""
    try:
        _check_size(path, text)
        roots = [root for root in yaml.compose_all(text, Loader=LOADER) if root.value != ""]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, text, error) from None
    except UnicodeDecodeError:
        # libyaml decodes a tag's %XX escapes without checking them, and gives no position.
        line = text.count("\n", 0, text.find("%")) + 1
        raise ConfigError(f"{path}:{line}: a YAML tag has a bad %XX escape") from None
    if not (roots or may_be_empty):
        raise ConfigError(f"{path}:1: the file is empty, or has only comments")
    if len(roots) > 1:
        raise _error(path, roots[1], "a second YAML document starts here; remove the '---' above")
    return roots[0] if roots else ScalarNode(_TAG + "null", "")


class Constructor:
    """Turns nodes into data. Unlike PyYAML's, it refuses duplicate keys and bounds aliases."""

    def __init__(self, path: Path) -> None:
        self._path = path
        #: In the order of the file. A node that is met again is met through an alias.
        self._seen: dict[Node, None] = {}
        self._values_left = limits.ALIASED_VALUES
        self._characters_left = limits.ALIASED_MEGABYTES * limits.MEGABYTE

    def data(self, node: Node, parents: tuple[Node, ...] = ()) -> Any:
        if node in self._seen:
            self._count_aliased(node, parents)
        self._seen[node] = None
        if node.tag not in _TAGS:
            message = f"the YAML tag {node.tag.replace(_TAG, '!!')!r} is not supported"
            raise _error(self._path, node, f"{message}; quote it if it is text")
        if isinstance(node, ScalarNode):
            return self._scalar(node)
        if isinstance(node, SequenceNode):
            return [self.data(item, (*parents, node)) for item in node.value]
        return self._mapping(node, (*parents, node))

    def _count_aliased(self, node: Node, parents: tuple[Node, ...]) -> None:
        self._values_left -= 1
        self._characters_left -= len(node.value) if isinstance(node, ScalarNode) else 0
        if node in parents:
            message = "an alias is inside its own anchor"
        elif len(parents) >= limits.YAML_DEPTH and not isinstance(node, ScalarNode):
            message = _TOO_DEEP
        elif self._values_left < 0 or self._characters_left < 0:
            most = f"{limits.ALIASED_VALUES:,} values or {limits.ALIASED_MEGABYTES} MB"
            message = f"aliases expand to too much data: the limit is {most}"
        else:
            return
        # An alias has no node, so the line is that of what was written just before it.
        raise _error(self._path, next(reversed(self._seen)), message)

    def _scalar(self, node: ScalarNode) -> str | int | None:
        text: str = node.value
        if UNPRINTABLE.search(text):
            raise _error(self._path, node, "this value has an escape for a control character")
        if node.tag == _TAG + "null":
            return None
        if node.tag == _TAG + "int" and _WHOLE_NUMBER.fullmatch(text):
            return int(text)
        # Nobody sees a block's line end or curly quotes as part of a name, so they are dropped.
        if node.style in ("|", ">") and text.count("\n") == 1:
            return text.removesuffix("\n")
        if not node.style and (quoted := CURLY_QUOTED.fullmatch(text)):
            return quoted[1] or quoted[2] or ""
        return text

    def _mapping(self, node: Node, parents: tuple[Node, ...]) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, item in node.value:
            if not isinstance(key, ScalarNode):
                raise _error(self._path, key, "a key must be a name, not a list or a mapping")
            self.data(key, parents)
            value = self.data(item, parents)
            if key.tag == _TAG + "merge":
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise _error(self._path, key, "'<<' takes a mapping, or a list of mappings")
                    merged = source | merged
            elif key.value in own:
                first = next(line_of(each) for each, _ in node.value if each.value == key.value)
                message = f"duplicate key {key.value!r}, first given on line {first}"
                raise _error(self._path, key, message)
            else:
                own[key.value] = value
        return merged | own


def line_of(node: Any) -> int:
    return int(node.start_mark.line) + 1


def _error(path: Path, node: Any, message: str) -> ConfigError:
    return ConfigError(f"{path}:{line_of(node)}: {message}")


def _check_size(path: Path, text: str) -> None:
    """This comes before composing, which recurses in C and holds every value in memory."""
    depth = values = 0
    for event in yaml.parse(text, Loader=LOADER):
        values += isinstance(event, yaml.NodeEvent)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.YAML_DEPTH:
            raise _error(path, event, _TOO_DEEP)
        if values > limits.YAML_VALUES:
            raise _error(path, event, f"the file has over {limits.YAML_VALUES:,} keys and values")


def _syntax_error(path: Path, text: str, error: yaml.MarkedYAMLError) -> ConfigError:
    lines = text.rstrip("\n").split("\n")
    # The parser notices a missing colon only on a later line.
    mark = error.context_mark if "simple key" in (error.context or "") else error.problem_mark
    index = min(mark.line if mark else 0, len(lines) - 1)
    if re.match(r"[ -]*\t", lines[index]):
        return ConfigError(f"{path}:{index + 1}: a tab indents this line; YAML needs spaces")
    if lines[index].startswith("```"):
        return ConfigError(f"{path}:{index + 1}: this line is a Markdown fence; remove it")
    message = f"{path}:{index + 1}: not valid YAML: {error.problem}"
    if "undefined alias" in message:
        message += ", a '*' with no anchor above it; quote it if it is text"
    if error.context and error.context_mark:
        message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    return ConfigError(message)
