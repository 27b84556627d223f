"""A kernel file as it was written, in tokens that know their place in its text.

Nothing is preprocessed, since a mutant must be a change that the user could have typed. A wrong
guess about a token costs only a mutant that is missing, or one that does not build.
"""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator
from functools import cached_property

from kernelgate.toolchain.dialect.tokens import TOKEN, Kind, Token, Tokens

_LITERAL_OR_COMMENT = re.compile(
    r"""R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|//(?:\\\n|[^\n])*|/\*.*?\*/""",
    re.DOTALL,
)
_DIRECTIVE = re.compile(
    r"^[^\S\n]*#(?:[ \t]*define[ \t]+(\w+)(?:\([^)]*\))?)?((?:\\[ \t\r]*\n|.)*)", re.MULTILINE
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CONTROL = frozenset({"if", "for", "while", "switch", "constexpr"})
_KEYWORDS = _CONTROL - {"constexpr"} | {"return", "else", "do", "case", "goto", "operator"}
#: What follows these in brackets is not run.
_NOT_RUN = frozenset(
    {"__attribute__", "__launch_bounds__", "__align__", "alignas", "sizeof", "decltype"}
    | {"static_assert", "_Static_assert", "assert", "printf", "asm", "__asm__", "volatile"}
)
_TYPE = re.compile(r"u?(char|short|int|long)\d*|(half|float|double)\d*|unsigned|bool|\w+_t|T")


class Code(Tokens):
    """The tokens outside directives, or those of one macro's body. A `;` stands at each end."""

    def __init__(self, text: str, blanked: str, start: int, stop: int, macro: str = "") -> None:
        self.text = text
        #: Empty outside a macro.
        self.macro = macro
        found = [each for each in TOKEN.finditer(blanked, start, stop) if each[0] != "\\"]
        #: Where each token starts and ends in `text`.
        self.places = [(start, start), *(each.span() for each in found), (stop, stop)]
        words = [(Kind(each.lastgroup or ""), each[0]) for each in found]
        breaks = [each.end() for each in re.finditer("\n", text[start:stop])]
        first = text.count("\n", 0, start) + 1
        for at, (kind, word) in enumerate([(Kind.EDGE, ";"), *words, (Kind.EDGE, ";")]):
            line = first + bisect_right(breaks, self.places[at][0] - start)
            self.append(Token(kind, word, "", line, at, word))
        self._pair_brackets()

    def _pair_brackets(self) -> None:
        """The arms of an `#if` may each open one, so some stay single."""
        unclosed: list[int] = []
        for at, token in enumerate(self):
            if token.text in _CLOSERS:
                unclosed.append(at)
            elif unclosed and token.text == _CLOSERS[self[unclosed[-1]].text]:
                token.partner = unclosed.pop()
                self[token.partner].partner = at

    def word(self, at: int) -> str:
        return self[at].text if 0 <= at < len(self) else ";"

    def written(self, span: range) -> str:
        return self.text[self.places[span[0]][0] : self.places[span[-1]][1]] if span else ""

    def until(self, start: int, ends: Container[str], step: int = 1) -> int:
        """The first of `ends` from `start` on, or the bracket around it. Groups are passed over."""
        at = start
        while 0 < at < len(self) - 1 and self[at].text not in ends:
            if (self[at].partner - at) * step < 0:
                break
            at = self[at].partner + step
        return at

    def statement(self, at: int) -> range:
        """The tokens around this one, up to a `;` or a brace."""
        start = next(i for i in range(at - 1, -1, -1) if self[i].text in (";", "{", "}"))
        stop = next(i for i in range(at, len(self)) if self[i].text in (";", "{", "}"))
        return range(start + 1, max(stop, at + 1))

    def starts_statement(self, at: int) -> bool:
        before = self[at - 1]
        if before.text == ")":
            return self.word(before.partner - 1) in _CONTROL
        if before.text == ":":
            return self.word(self.statement(at).start) in ("case", "default")
        return before.text in (";", "{", "}", "else", "do")

    def is_name(self, at: int) -> bool:
        return self[at].kind is Kind.NAME and self[at].text not in _KEYWORDS

    def is_binary(self, at: int) -> bool:
        """Whether this operator has two operands, unlike a sign or the `*` of a pointer."""
        before = self[at - 1]
        if before.text == ")":
            is_cast = self.word(at - 2) == "*" or _TYPE.fullmatch(self.word(at - 2))
            sized = self.word(before.partner - 1) == "sizeof"
            if self.starts_statement(at) or (is_cast and not sized):
                return False
        elif not (self.is_name(at - 1) or before.kind is Kind.NUMBER or before.text == "]"):
            return False
        if self[at].text not in ("*", "&", "&&"):
            return True
        if _TYPE.fullmatch(before.text) or self.word(at + 1) in (")", ",", "const"):
            return False
        return not (self.word(at + 2) in ("=", ";", ",", "[") and self._only_a_type_before(at))

    def _only_a_type_before(self, at: int) -> bool:
        start = self.statement(at).start
        if self.macro and start == 1:
            return False
        return all(
            self.is_name(i) or self[i].text in ("*", ":") or i in self._template_arguments
            for i in range(start, at)
        )

    def _declares_array(self, bracket: int) -> bool:
        name = bracket - 1
        while self[name].text == "]" and self[name].partner < name:
            name = self[name].partner - 1
        if not self.is_name(name):
            return False
        if self.is_name(name - 1) or name - 1 in self._template_arguments:
            return True
        start = self.statement(name).start
        declares = self.is_name(start) and self.is_name(start + 1)
        return declares and self.word(name - 1) in (",", "*") and self.until(start, ("=",)) > name

    @cached_property
    def _template_arguments(self) -> set[int]:
        found: set[int] = set()
        for at in reversed(range(1, len(self))):  # Inner lists come first.
            touches = self.places[at - 1][1] == self.places[at][0]
            if self[at].text != "<" or not self.is_name(at - 1):
                continue
            if touches or self.word(at - 1) == "template":
                ends = (">", ">>", ";", "{", "&&", "||", "?")
                end = self.until(at + 1, ends)
                while end in found and self[end].text == ">":
                    end = self.until(end + 1, ends)
                if self[end].text in (">", ">>"):
                    found.update(range(at, end + 1))
        return found

    def running(self) -> Iterator[int]:
        """The tokens that may be run: none of a type, a parameter list or an array's size."""
        at = 1
        while at < len(self) - 1:
            token, before = self[at], self.word(at - 1)
            if token.text in ("typedef", "using", "enum"):
                at = self.until(at, (";",))
            elif token.text == "(" and before not in _CONTROL:
                has_body = self.word(token.partner + 1) in ("{", "const", "noexcept")
                if before in _NOT_RUN or has_body:
                    at = token.partner
            elif token.text == "[" and self._declares_array(at):
                at = token.partner
            elif at not in self._template_arguments:
                yield at
            at += 1


def read_code(text: str) -> Iterator[Code]:
    """The file without its directives, and then the body of each macro that holds code."""
    plain = _LITERAL_OR_COMMENT.sub(_without_contents, text)
    yield Code(text, _DIRECTIVE.sub(lambda each: " " * len(each[0]), plain), 0, len(text))
    for directive in _DIRECTIVE.finditer(plain):
        if directive[1] and re.search(r"\b[a-z]", directive[2]):  # Or it is a constant to tune.
            yield Code(text, plain, *directive.span(2), macro=directive[1])


def _without_contents(found: re.Match[str]) -> str:
    """A comment becomes spaces, and a literal a number, of the same length."""
    return ("" if found[0].startswith("/") else "0").ljust(len(found[0]))
