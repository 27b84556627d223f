"""Pragmas and attributes: which are kept, which are only hints, and which are refused."""

import re
from collections.abc import Iterator

from kernelgate.toolchain.dialect import names
from kernelgate.toolchain.dialect.tokens import Kind, Tokens

_LAYOUT = names.words("aligned packed")
_HINTS = names.words(
    """reqd_work_group_size work_group_size_hint vec_type_hint opencl_unroll_hint nosvm
    always_inline noinline overloadable unused used const pure convergent noduplicate nothrow
    fallthrough may_alias"""
)
# An unroll count that is not a number may be a macro, which `-E` leaves unexpanded in a pragma.
_KEPT_PRAGMA = re.compile(r"#\s*pragma\s+(unroll(\s+[1-9]\d*)?|pack\s*\(.*\))")
_NO_UNROLL = re.compile(r"#\s*pragma\s+nounroll")
_CONTRACT_OFF = re.compile(r"#\s*pragma\s+(OPENCL|STDC)\s+FP_CONTRACT\s+OFF\b")


def attributes(tokens: Tokens, span: range) -> Iterator[tuple[str, range]]:
    """The name and the span of each attribute in the span."""
    for index in span:
        if tokens[index].text in names.ATTRIBUTE:
            if [token.text for token in tokens[index + 1 : index + 3]] != ["(", "("]:
                raise tokens[index].refusal("expected '((' after __attribute__")
            for item in filter(None, tokens.split(tokens.inside(index + 2))):
                yield tokens[item.start].text.strip("_"), item


def rewrite_annotations(tokens: Tokens) -> None:
    for name, span in attributes(tokens, range(len(tokens))):
        if name in _HINTS:
            tokens.erase(span)
        elif name not in _LAYOUT:
            raise tokens[span.start].refusal(f"the attribute {name} is not in the portable subset")
    for index, token in enumerate(tokens):
        if token.text in names.ATTRIBUTE:
            if all(tokens[i].output in ("", ",") for i in tokens.inside(index + 2)):
                tokens.erase(range(index, tokens[index + 1].partner + 1))
        elif token.kind is Kind.PRAGMA and _KEPT_PRAGMA.fullmatch(token.text):
            token.output = token.text
        elif token.kind is Kind.PRAGMA and _NO_UNROLL.fullmatch(token.text):
            token.output = "#pragma unroll 1"


def allows_contraction(tokens: Tokens) -> bool:
    """Contraction is never required, so one pragma may turn it off for the whole program."""
    return not any(t.kind is Kind.PRAGMA and _CONTRACT_OFF.match(t.text) for t in tokens)
