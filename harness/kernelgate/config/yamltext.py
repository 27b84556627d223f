"""A YAML file becomes plain data, within limits, and without YAML 1.1's guesses at types.

A scalar stays the text that was written, so `3.10`, `0755` and `no` survive; the model that the
data is checked against knows what each should be. The exceptions lose nothing: nulls, and whole
numbers in their one usual spelling, which tell `device: 1` (an index) from `device: "1"` (a name).
"""

import re
from pathlib import Path
from typing import Any

import yaml
from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from kernelgate.config import limits
from kernelgate.config.textfile import UNPRINTABLE
from kernelgate.errors import ConfigError

_TAG = "tag:yaml.org,2002:"
_MERGE = _TAG + "merge"
_KNOWN_TAGS = {
    _TAG + name
    for name in ("str", "int", "float", "bool", "null", "timestamp", "value", "seq", "map", "merge")
}
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")
CURLY_QUOTED = re.compile(
    "[\u201c\u201e]([^\u201c\u201d]*)[\u201c\u201d]|\u2018([^\u2018\u2019]*)\u2019"
)


def read_tree(path: Path, text: str, may_be_empty: bool) -> Node:
    """The file's one document. Merge keys (`<<`) are applied, and every key is a unique scalar."""
    try:
        _check_limits(path, text)
        roots = [
            root
            for root in yaml.compose_all(text, Loader=_LOADER)
            if not (isinstance(root, ScalarNode) and root.value == "")
        ]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, text, error) from None
    except UnicodeDecodeError:
        # libyaml decodes a tag's %XX escapes without checking them, and gives no position.
        line = text.count("\n", 0, text.find("%")) + 1
        raise ConfigError(f"{path}:{line}: a YAML tag has a bad %XX escape") from None
    if not roots and may_be_empty:
        return ScalarNode(_TAG + "null", "")
    if not roots:
        raise ConfigError(f"{path}:1: the file is empty, or has only comments")
    if len(roots) > 1:
        raise _error(path, roots[1], "a second YAML document starts here; remove the '---' above")
    _apply_merges(path, roots[0], set())
    return roots[0]


def to_data(node: Node) -> Any:
    if isinstance(node, MappingNode):
        return {key.value: to_data(value) for key, value in node.value}
    if isinstance(node, SequenceNode):
        return [to_data(item) for item in node.value]
    if node.tag == _TAG + "null":
        return None
    if node.tag == _TAG + "int" and _WHOLE_NUMBER.fullmatch(node.value):
        return int(node.value)
    return _as_meant(node)


def can_hold(text: str) -> bool:
    """Whether a value in a file can be this text, if only with escapes."""
    return not UNPRINTABLE.search(text)


def comments(text: str) -> dict[int, str]:
    """By line: each comment, after what stands before it on its line."""
    lines = re.split("[\n\x85\u2028\u2029]", text)
    # For each line, where its last value ends: a '#' before that is text.
    starts = [0] * (len(lines) + 1)
    for token in yaml.scan(text, Loader=_LOADER):
        if isinstance(token, yaml.ScalarToken):
            first, last = token.start_mark.line + (token.style in ("|", ">")), token.end_mark.line
            starts[first:last] = [len(text)] * (last - first)
            starts[last] = token.end_mark.column
    return {i + 1: line.strip() for i, line in enumerate(lines) if "#" in line[starts[i] :]}


def last_line_of(node: Node) -> int:
    if isinstance(node, ScalarNode) or not node.value:
        return int(node.end_mark.line) + bool(node.end_mark.column)
    # A block's own end lies beyond the comments that follow it.
    parts = [value for _, value in node.value] if isinstance(node, MappingNode) else node.value
    return max(map(last_line_of, parts))


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


# libyaml is twenty times as fast, and PyYAML's wheels have it.
_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def _error(path: Path, at: Any, message: str) -> ConfigError:
    return ConfigError(f"{path}:{line_of(at)}: {message}")


def _as_meant(node: Any) -> str:
    """Without what would keep a name from matching, though nobody sees it as part of the name."""
    text: str = node.value
    if node.style in ("|", ">") and text.count("\n") == 1:
        return text.removesuffix("\n")
    if not node.style and (quoted := CURLY_QUOTED.fullmatch(text)):
        return quoted[1] or quoted[2] or ""
    return text


def _check_limits(path: Path, text: str) -> None:
    """Measure the document as it would be with aliases expanded, before anything is built."""
    values = characters = aliased_values = aliased_characters = 0
    # For each anchor that is complete: its values, characters and levels.
    sizes: dict[str, tuple[int, int, int]] = {}
    # For each collection that is open: its anchor, and the counts before it.
    opened: list[tuple[str | None, int, int]] = []
    deepest = [0]
    most_aliased_characters = limits.ALIASED_MEGABYTES * limits.MEGABYTE
    for event in yaml.parse(text, Loader=_LOADER):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _, _ in opened):
                raise _error(path, event, f"the alias *{event.anchor} is inside its own anchor")
            if event.anchor not in sizes:
                message = (
                    f"the alias *{event.anchor} has no anchor above it; quote it if it is text"
                )
                raise _error(path, event, message)
            more_values, more_characters, levels = sizes[event.anchor]
            values += more_values
            characters += more_characters
            aliased_values += more_values
            aliased_characters += more_characters
            deepest[-1] = max(deepest[-1], len(opened) + levels)
        elif isinstance(event, yaml.ScalarEvent):
            values += 1
            characters += len(event.value)
            if event.anchor:
                sizes[event.anchor] = (1, len(event.value), 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            deepest.append(len(opened))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            depth = deepest.pop()
            deepest[-1] = max(deepest[-1], depth)
            if anchor:
                levels = depth - len(opened)
                sizes[anchor] = (values - values_before, characters - characters_before, levels)
        if deepest[-1] > limits.YAML_DEPTH:
            raise _error(path, event, f"values are nested more than {limits.YAML_DEPTH} deep")
        if values > limits.YAML_VALUES:
            raise _error(path, event, f"the file has over {limits.YAML_VALUES:,} keys and values")
        if aliased_values > limits.ALIASED_VALUES or aliased_characters > most_aliased_characters:
            most = f"{limits.ALIASED_VALUES:,} values or {limits.ALIASED_MEGABYTES} MB"
            raise _error(path, event, f"aliases expand to too much data: the limit is {most}")


def _apply_merges(path: Path, node: Node, done: set[int]) -> None:
    if id(node) in done:
        return
    done.add(id(node))
    if node.tag not in _KNOWN_TAGS:
        tag = node.tag.replace(_TAG, "!!")
        raise _error(path, node, f"the YAML tag {tag!r} is not supported; quote it if it is text")
    if isinstance(node, ScalarNode):
        if UNPRINTABLE.search(node.value):
            raise _error(path, node, "this value has an escape for a control character")
        return
    if isinstance(node, SequenceNode):
        for item in node.value:
            _apply_merges(path, item, done)
        return
    own: dict[str, tuple[Node, Node]] = {}
    merged: dict[str, tuple[Node, Node]] = {}
    for key, value in node.value:
        if not isinstance(key, ScalarNode):
            raise _error(path, key, "a key must be a name, not a list or a mapping")
        _apply_merges(path, key, done)
        _apply_merges(path, value, done)
        if key.tag == _MERGE:
            for source in value.value if isinstance(value, SequenceNode) else [value]:
                if not isinstance(source, MappingNode):
                    raise _error(path, key, "'<<' takes a mapping, or a list of mappings")
                merged = {pair[0].value: pair for pair in source.value} | merged
        elif key.value in own:
            first = line_of(own[key.value][0])
            raise _error(path, key, f"duplicate key {key.value!r}, first given on line {first}")
        else:
            own[key.value] = (key, value)
    node.value = list((merged | own).values())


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
    if error.context and error.context_mark:
        message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    return ConfigError(message)
