"""Preprocessed text as a list of tokens that remember the user's file and line."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import StrEnum

from kernelgate.errors import BuildError


class Kind(StrEnum):
    STRING = "string"
    CHARACTER = "character"
    NUMBER = "number"
    NAME = "name"
    SYMBOL = "symbol"
    PRAGMA = "pragma"
    EDGE = "edge"  # stands before the first token and after the last


TOKEN = re.compile(
    r"""(?P<string>"(?:\\.|[^"\\])*")
      | (?P<character>'(?:\\.|[^'\\])*')
      | (?P<number>\.?\d(?:[eEpP][+-]|[\w.])*)
      | (?P<name>(?:[\w$]|\\[uU])+)
      | (?P<symbol>\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^<>=!]=|\S)""",
    re.VERBOSE,
)
#: Calling `Kind` for each token would take a tenth of a translation.
_KINDS: dict[str | None, Kind] = {kind.value: kind for kind in Kind}
_LINE_MARKER = re.compile(r'#\s*(?:line\s+)?(\d+)\s+"((?:\\.|[^"\\])*)"')
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(slots=True)
class Token:
    kind: Kind
    #: As the user wrote it. Rewrites read this and change only the last three fields.
    text: str
    #: Escaped as in a C string.
    file: str
    line: int
    #: For a bracket, the index of the other of the pair. Else the token's own.
    partner: int
    output: str
    before: str = ""
    after: str = ""

    def refusal(self, reason: str) -> BuildError:
        return BuildError(f"{self.file}:{self.line}: error: {reason}")


class Tokens(list[Token]):
    """A span is a `range` of indices."""

    def outer(self, span: range) -> Iterator[int]:
        """The span's indices, with each bracketed group stood for by its opening bracket."""
        index = span.start
        while index < span.stop:
            yield index
            index = max(index, self[index].partner) + 1

    def inside(self, bracket: int) -> range:
        return range(bracket + 1, self[bracket].partner)

    def find(self, span: range, texts: Container[str]) -> int | None:
        return next((index for index in self.outer(span) if self[index].text in texts), None)

    def split(self, span: range) -> list[range]:
        """The parts between the span's outer commas."""
        commas = [index for index in self.outer(span) if self[index].text == ","]
        starts = [span.start, *(comma + 1 for comma in commas)]
        return list(map(range, starts, [*commas, span.stop])) if span else []

    def texts(self, span: range) -> list[str]:
        return [self[index].text for index in span]

    def erase(self, span: range) -> None:
        for index in span:
            self[index].output = ""

    def wrap(self, span: range, opening: str, closing: str) -> None:
        """Put text around a span, inside whatever is around it already."""
        self[span[0]].before += opening
        self[span[-1]].after = closing + self[span[-1]].after


def tokenize(preprocessed: str) -> Tokens:
    tokens = Tokens([Token(Kind.EDGE, ";", "", 0, 0, "")])
    file, line = "", 0
    for text in map(str.strip, preprocessed.split("\n")):
        line += 1
        if marker := _LINE_MARKER.match(text):
            file, line = marker[2], int(marker[1]) - 1
        elif text.startswith("#"):
            tokens.append(Token(Kind.PRAGMA, text, file, line, len(tokens), ""))
        else:
            for match in TOKEN.finditer(text):
                kind = _KINDS[match.lastgroup]
                tokens.append(Token(kind, match[0], file, line, len(tokens), match[0]))
    tokens.append(Token(Kind.EDGE, ";", tokens[-1].file, tokens[-1].line, len(tokens), ""))
    _pair_brackets(tokens)
    return tokens


def _pair_brackets(tokens: Tokens) -> None:
    unclosed: list[int] = []
    for index, token in enumerate(tokens):
        if token.text in _CLOSERS:
            unclosed.append(index)
        elif token.text in (")", "]", "}"):
            if not unclosed:
                raise token.refusal(f"'{token.text}' closes nothing")
            token.partner = unclosed.pop()
            opener = tokens[token.partner]
            if _CLOSERS[opener.text] != token.text:
                raise opener.refusal(
                    f"'{opener.text}' is closed by '{token.text}' on line {token.line}"
                )
            opener.partner = index
    if unclosed:
        raise tokens[unclosed[-1]].refusal(f"'{tokens[unclosed[-1]].text}' is never closed")


def render(tokens: Tokens) -> str:
    """The rewritten text, with each token on the line that it came from."""
    parts: list[str] = []
    file, line = "", 0
    for token in tokens:
        if not (text := token.before + token.output + token.after):
            continue
        if token.file == file and token.line == line + 1:
            parts.append("\n")
        elif (token.file, token.line) != (file, line) or token.kind is Kind.PRAGMA:
            parts.append(f'\n#line {token.line} "{token.file}"\n')
        parts.append(text + " ")
        file, line = "" if token.kind is Kind.PRAGMA else token.file, token.line
    return "".join(parts)
