"""A file of known failures as `accept` rewrites it, with every comment kept."""

import math
import re
import textwrap
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import yaml
from yaml.nodes import MappingNode, Node, ScalarNode

from kernelgate.config.document import Document
from kernelgate.config.yamltext import CURLY_QUOTED, LOADER
from kernelgate.known.schema import EntrySection


def render(
    old: Document | None,
    before: Sequence[EntrySection],
    after: Sequence[Sequence[EntrySection]],
    added: Sequence[EntrySection],
) -> str:
    """`after` has what became of each entry of `before`, which are those of `old`."""
    heading, notes, footing = _comments(old, len(before)) if old else ([], [], [])
    blocks = []
    for was, became, lines in zip(before, after, notes, strict=True):
        if lines and not became:
            names = ascii([*was.case, *was.pattern][0])
            lines.append(f"# (That was above or in the entry for {names}, which is fixed.)")
        blocks.append("".join(f"{line}\n" for line in lines) + "\n".join(map(_entry, became)))
    blocks += map(_entry, added)
    body = textwrap.indent("\n".join(filter(None, blocks)), "  ")
    return "\n".join([*heading, "known:", body + "".join(f"{line}\n" for line in footing)])


def _comments(document: Document, count: int) -> tuple[list[str], list[list[str]], list[str]]:
    """The comments above `known:`, those of each entry, and those after the last."""
    top = document.line(("known",)) if document.data else math.inf
    entries = (document.locate(("known", index)) for index in range(count))
    ends = [max(line, _last_line(node)) for line, _, node in entries]
    heading: list[str] = []
    notes: list[list[str]] = [[] for _ in range(count + 1)]
    for line, text in _comment_lines(document.text).items():
        place = heading if line <= top else notes[bisect_right(ends, line - 1)]
        # One at the end of a line means nothing without that line.
        place.append(text if text.startswith("#") else f"# {text.removeprefix('- ')}")
    return heading, notes[:-1], notes[-1]


def _comment_lines(text: str) -> dict[int, str]:
    """The whole text of each line that has a comment, by line number."""
    lines = re.split("[\n\x85\u2028\u2029]", text)
    # For each line, where its last value ends: a '#' before that is text.
    starts = [0] * (len(lines) + 1)
    for token in yaml.scan(text, Loader=LOADER):
        if isinstance(token, yaml.ScalarToken):
            assert token.start_mark  # The scanner sets both.
            assert token.end_mark
            first, last = token.start_mark.line + (token.style in ("|", ">")), token.end_mark.line
            starts[first:last] = [len(text)] * (last - first)
            starts[last] = token.end_mark.column
    return {i + 1: line.strip() for i, line in enumerate(lines) if "#" in line[starts[i] :]}


def _last_line(node: Node) -> int:
    if isinstance(node, ScalarNode) or not node.value:
        return int(node.end_mark.line) + bool(node.end_mark.column)
    # A block's own end lies beyond the comments that follow it.
    parts = [value for _, value in node.value] if isinstance(node, MappingNode) else node.value
    return max(map(_last_line, parts))


def _entry(section: EntrySection) -> str:
    data = section.model_dump(by_alias=True, exclude_defaults=True)
    data["status"] = section.status
    if section.excluded:
        data["except"] = [each["case"] if [*each] == ["case"] else each for each in data["except"]]
    order = [field.alias or name for name, field in EntrySection.model_fields.items()]
    plain = {key: _single(data[key]) for key in order if key in data}
    return yaml.dump([plain], Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)


def _single(value: Any) -> Any:
    lone = isinstance(value, list) and len(value) == 1 and isinstance(value[0], str)
    return value[0] if lone else value


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        if text.isprintable() and not CURLY_QUOTED.fullmatch(text):
            return self.represent_str(text)
        return self.represent_scalar("tag:yaml.org,2002:str", text, style='"')

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        # The reader takes odd spaces for slips of the keyboard, unless they are escaped.
        self.allow_unicode = False
        super().write_double_quoted(text, split)
        self.allow_unicode = True


_Dumper.add_representer(str, _Dumper.represent_text)
