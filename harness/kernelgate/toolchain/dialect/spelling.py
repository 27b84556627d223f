"""Rewrites single tokens: keywords, built-ins' names and literals."""

import re

from kernelgate.toolchain.dialect import names
from kernelgate.toolchain.dialect.tokens import Kind, Token, Tokens

_HALF_LITERAL = re.compile(r"(.*[.eEpP].*)[hH]")
_LONG_LONG_SUFFIX = re.compile(r"(?:ll|LL)(?=[uU]?$)")
_VECTOR_FORMAT = re.compile(r"%[-+ #0]*\d*(\.\d*)?v\d")


def respell(tokens: Tokens) -> None:
    own = _outside_braces(tokens)
    for index, token in enumerate(tokens):
        if token.kind is Kind.NAME:
            _respell_name(tokens, index, own)
        elif token.kind is Kind.NUMBER:
            _respell_number(token)
        elif token.kind is Kind.CHARACTER:
            token.output = f"((int){token.text})"


def _outside_braces(tokens: Tokens) -> set[str]:
    """A function named there is the program's own, as `work_group_all` may be in OpenCL C 1.2."""
    found, depth = set(), 0
    for token in tokens:
        depth += (token.text == "{") - (token.text == "}")
        if not depth:
            found.add(token.text)
    return found


def _respell_name(tokens: Tokens, index: int, own: set[str]) -> None:
    previous, token, following = tokens[index - 1 : index + 2]
    if token.text in ("__asm", "__asm__"):
        raise token.refusal(f"{token.text} is not in the portable subset")
    if previous.text == "long" and token.text in ("long", "double"):
        raise token.refusal(f"long {token.text} is reserved in OpenCL C")
    token.output = names.cpp_word(token.text)
    if token.text == "signed" and "char" in (previous.text, following.text):
        token.output = ""  # To C++, `signed char` is not `char`.
    if following.text != "(":
        return
    token.output = names.builtin_template(token.text) or token.output
    if names.waits(token.text) and token.text not in own:
        following.after += "__FILE__, __LINE__,"
    elif token.text == "printf":
        for argument in tokens[index + 2 : following.partner]:
            if argument.kind is not Kind.STRING:
                break
            if _VECTOR_FORMAT.search(argument.text.replace("%%", "")):
                raise argument.refusal("printf of a vector is not in the portable subset")


def _respell_number(token: Token) -> None:
    if match := _HALF_LITERAL.fullmatch(token.text):
        token.output = f"((::kg::half){match[1]})"
    else:
        token.output = _LONG_LONG_SUFFIX.sub("L", token.text)
