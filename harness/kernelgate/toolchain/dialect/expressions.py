"""Rewrites the expressions that C++ would read differently."""

import re

from kernelgate.toolchain.dialect import names
from kernelgate.toolchain.dialect.declarations import Outline
from kernelgate.toolchain.dialect.swizzles import ASSIGNMENTS, lanes, rewrite_swizzles
from kernelgate.toolchain.dialect.tokens import Kind, Tokens
from kernelgate.toolchain.scalars import VECTOR_SIZES

_TYPE_STARTS = names.TYPES | names.QUALIFIERS | names.TAGS | names.TYPEOF
_HEADERS = names.words("if while for switch")
_STATEMENT_WORDS = names.words("return else do case")
_BEFORE_CONDITION = ASSIGNMENTS | _STATEMENT_WORDS | names.words("( [ { } , ; ? :")
# C makes an int of what these give, where C++ keeps a bool, a char or a short.
_PROMOTING = names.words("< > <= >= == != && || ! ?")
_MINDS_NARROW_TYPES = re.compile(
    r"sizeof|vec_step|as_\w+|clz|popcount|rotate|upsample|abs(_diff)?|(add|sub|mad)_sat"
    r"|(mul|mad)_hi"
)
_GIVES_VECTOR = re.compile(r"(convert_|as_|vload)[a-z_]*\d+\w*|shuffle2?")
_GIVES_HALF = re.compile(r"(convert_|as_)?half(\d*)(_rt.)?|\.?\d.*[hH]")
_GIVES_SCALAR = names.words("any all dot length distance fast_length fast_distance sizeof vec_step")
_SMALL_COUNT = re.compile(r"([12]?\d|3[01])[uU]?")


def rewrite_expressions(tokens: Tokens, outline: Outline) -> None:
    rewriter = _Rewriter(tokens, outline)
    rewriter.rewrite()
    rewrite_swizzles(tokens, outline.fields, rewriter.vectors)


class _Rewriter:
    def __init__(self, tokens: Tokens, outline: Outline) -> None:
        self.tokens = tokens
        self.typedef_uses = outline.typedef_uses
        self.bodies = [d.body for d in outline.declarations if d.body]
        #: The indices of the names that may be, hold, point to or return a vector, or a half.
        self.vectors: set[int] = set()
        self.halves: set[int] = set()
        for index, token in enumerate(tokens):
            if token.kind is Kind.SYMBOL:
                continue
            typedef = outline.typedef_uses.get(index)
            bases = outline.value_uses.get(index) or {typedef.base if typedef else token.text}
            if not bases.isdisjoint(VECTOR_SIZES) or _GIVES_VECTOR.fullmatch(token.text):
                self.vectors.add(index)
            if any(map(_GIVES_HALF.fullmatch, bases)):
                self.halves.add(index)

    def rewrite(self) -> None:
        for index, token in enumerate(self.tokens):
            if token.text == "(":
                if self._is_cast(index):
                    self._literal(index)
                if _MINDS_NARROW_TYPES.fullmatch(self.tokens[index - 1].text):
                    self._promote_arguments(index)
                if self.tokens[index - 1].text == "vec_step":
                    self._vec_step(index)
            elif token.text == "?":
                self._conditional(index)
            elif token.text in ("<<", ">>", "<<=", ">>="):
                self._shift(index)
            elif token.text in ("/", "%", "/=", "%="):
                self._division(index)

    def _holds_type(self, bracket: int) -> bool:
        return self.tokens[bracket + 1].text in _TYPE_STARTS or bracket + 1 in self.typedef_uses

    def _is_cast(self, bracket: int) -> bool:
        previous = self.tokens[bracket - 1]
        is_call = previous.kind is Kind.NAME and previous.text not in {*_STATEMENT_WORDS, "sizeof"}
        return not is_call and self._holds_type(bracket)

    def _names_vector_type(self, index: int) -> bool:
        typedef = self.typedef_uses.get(index)
        return typedef.is_vector if typedef else self.tokens[index].text in VECTOR_SIZES

    def _literal(self, cast: int) -> None:
        """Left alone, `(int2)(a, b)` would be a cast of C++'s comma operator."""
        tokens = self.tokens
        inside, values = tokens.inside(cast), tokens[cast].partner + 1
        if tokens.find(inside, ("*", "[")):
            return
        if tokens[values].text == "{":  # NVRTC has no compound literals.
            tokens[cast].output, tokens[values - 1].output = "::kg::plain<", ">"
        elif tokens[values].text == "(" and not self._holds_type(values):
            is_vector = any(map(self._names_vector_type, tokens.outer(inside)))
            if is_vector or tokens.find(tokens.inside(values), (",",)):
                tokens[cast].output, tokens[values - 1].output = "(::kg::literal<", ">"
                tokens[values].output, tokens[tokens[values].partner].output = "{", "}.value)"
                self._promote_arguments(values)

    def _promote_arguments(self, bracket: int) -> None:
        tokens = self.tokens
        for argument in tokens.split(tokens.inside(bracket)):
            inner = argument
            while inner and tokens[inner.start].partner == inner[-1] != inner.start:
                inner = inner[1:-1]
            if tokens.find(inner, _PROMOTING):
                tokens.wrap(argument, "+(", ")")

    def _vec_step(self, bracket: int) -> None:
        self.tokens[bracket - 1].output = ""
        opening, closing = self.tokens[bracket], self.tokens[self.tokens[bracket].partner]
        if self._holds_type(bracket):
            opening.output, closing.output = "(::kg::vec_step_of<", ">)"
        else:
            opening.output, closing.output = "(::kg::vec_step_of<decltype(::kg::value_of(", "))>)"

    def _shift(self, index: int) -> None:
        """`a << guard << b` masks the count, and groups just as `a << b` does."""
        token = self.tokens[index]
        if self._is_lone_number(index + 1) and _SMALL_COUNT.fullmatch(self.tokens[index + 1].text):
            return
        token.output += " ::kg::guard{} " + ("=" if token.text in ASSIGNMENTS else token.text)

    def _division(self, index: int) -> None:
        token, divisor = self.tokens[index : index + 2]
        if token.text in ASSIGNMENTS:
            token.output = f"KG_GUARDED_UPDATE({token.text})"
        elif divisor.kind is not Kind.NUMBER or not divisor.text.strip("0xXuUlL"):
            token.output = f"KG_GUARDED({token.text})"

    def _is_lone_number(self, index: int) -> bool:
        if self.tokens[index].kind is not Kind.NUMBER:
            return False
        return self.tokens[index + 1].text in (")", "]", ";", ",")

    def _conditional(self, question: int) -> None:
        """C++ cannot overload `?:`, so one that may involve vectors or half becomes a call.

        The call is right for every type. One that is missed here does not compile.
        """
        tokens = self.tokens
        colon = self._operand_end(question + 1, (":", ";"))
        stop = self._operand_end(colon + 1, (":", ";", ",")) if tokens[colon].text == ":" else 0
        condition = range(self._condition_start(question), question)
        if not (condition and question + 1 < colon < stop - 1):
            return
        if not any(question in body for body in self.bodies):
            return
        has_half = not self.halves.isdisjoint(range(question, stop))
        if has_half or self._may_be_vector(condition):
            tokens.wrap(range(condition.start, stop), "::kg::choose(", "; })")
            tokens[question].output, tokens[colon].output = ", [&] { return", "; }, [&] { return"

    def _condition_start(self, question: int) -> int:
        tokens, index = self.tokens, question - 1
        while tokens[index].text not in _BEFORE_CONDITION and tokens[index].kind is not Kind.PRAGMA:
            start = tokens[index].partner
            if tokens[index].text == ")" and tokens[start - 1].text in _HEADERS:
                break
            index = start - 1
        return index + 1

    def _operand_end(self, index: int, enders: tuple[str, ...]) -> int:
        """The first of `enders`, or the closing bracket, that no inner `?:` owns."""
        depth = 0
        while (token := self.tokens[index]).partner >= index and token.text != ";":
            if depth == 0 and token.text in enders:
                break
            depth += (token.text == "?") - (token.text == ":")
            index = token.partner + 1
        return index

    def _may_be_vector(self, span: range) -> bool:
        tokens = self.tokens
        for index in tokens.outer(span):
            token = tokens[index]
            if token.text == "(":
                if tokens[index - 1].text in _GIVES_SCALAR:
                    continue
                found = self._may_be_vector(tokens.inside(index))
            else:
                found = index in self.vectors
            if found and not self._ends_in_one_lane(token.partner + 1):
                return True
        return False

    def _ends_in_one_lane(self, index: int) -> bool:
        tokens = self.tokens
        while tokens[index].text == "[":
            index = tokens[index].partner + 1
        return tokens[index].text == "." and len(lanes(tokens[index + 1].text) or ()) == 1
