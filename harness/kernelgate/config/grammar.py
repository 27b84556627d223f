"""The text of a condition becomes a `Condition`, checked against what a backend can report."""

import re

from kernelgate.config.conditions import (
    OPERATORS,
    TYPESET_SIGNS,
    Comparison,
    Condition,
    Constant,
    Feature,
)
from kernelgate.config.facts import COMMON_FACTS, FactKind, FactValue, Version
from kernelgate.config.model import Descriptor
from kernelgate.config.spelling import find, nearest, suggest

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_DEVICE_TYPES = ("gpu", "cpu", "accelerator", "other")
_UNITS = {"": 1, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}
_MEANT = {"=": "==", "===": "==", "=>": ">=", "=<": "<=", "<>": "!="}
_COMPARISON = re.compile(r"([\w.-]+) ?([<>=!~]+) ?(.*)")
_DOTTED = re.compile(r"v?([0-9]{1,9}(?:\.[0-9]{1,9}){0,2})")


def parse_condition(text: str, descriptor: Descriptor) -> Condition:
    """Raises ValueError, whose message is complete but for the file and line."""
    try:
        return _parse(" ".join(text.translate(TYPESET_SIGNS).split()), descriptor)
    except ValueError as error:
        raise ValueError(f"bad condition {text[:200]!r} for {descriptor.name}: {error}") from None


def _parse(text: str, descriptor: Descriptor) -> Condition:
    facts = {**COMMON_FACTS, **descriptor.facts}
    if re.fullmatch(r"[\w.-]+", text):
        return _single_word(text, facts, descriptor)
    match = _COMPARISON.fullmatch(text)
    if not match:
        raise ValueError("write FACT OP VALUE, a feature's name, true or false; or a list of these")
    word, op, value = match.groups()
    fact = find(word, facts)
    if fact is None:
        raise ValueError(f"unknown fact {word!r}{suggest(word, facts)}")
    if op not in OPERATORS:
        hint = f"did you mean {_MEANT[op]!r}?" if op in _MEANT else f"use {' '.join(OPERATORS)}"
        raise ValueError(f"unknown operator {op!r}; {hint}")
    if facts[fact] in (FactKind.TEXT, FactKind.FLAG) and op not in ("==", "!="):
        raise ValueError(f"{fact} has no order; use == or !=")
    return Comparison(fact, op, _value(fact, facts[fact], _unquote(value), descriptor))


def _single_word(word: str, facts: dict[str, FactKind], descriptor: Descriptor) -> Condition:
    if word.lower() in _BOOLEANS:
        return Constant(_BOOLEANS[word.lower()])
    if feature := find(word, descriptor.features):
        return Feature(feature)
    if fact := find(word, facts):
        if facts[fact] is not FactKind.FLAG:
            raise ValueError(f"{fact} needs an operator and a value")
        return Comparison(fact, "==", True)
    for fact, kind in descriptor.facts.items():
        if (
            kind is FactKind.VERSION
            and descriptor.respell_version(fact, word.lower()) != word.lower()
        ):
            raise ValueError(f"an architecture is not a feature; did you mean '{fact} >= {word}'?")
    if descriptor.vendor_features:
        # Vendors' names cannot all be known, but some have capitals that must be kept.
        for spelling in (word.lower() if word.isupper() else word, word.lower()):
            if re.fullmatch(descriptor.vendor_features, spelling):
                return Feature(spelling)
    flags = [fact for fact, kind in facts.items() if kind is FactKind.FLAG]
    valid = [*descriptor.features, *flags, "true", "false"]
    if not nearest(word, valid) and (fact := nearest(word, facts)):
        raise ValueError(f"unknown feature; did you mean the fact {fact!r}, with a comparison?")
    raise ValueError(f"unknown extension or feature{suggest(word, valid)}")


def _unquote(value: str) -> str:
    if quoted := re.fullmatch(r"\"([^\"]*)\"|'([^']*)'", value):
        return quoted[1] or quoted[2] or ""
    if not value:
        raise ValueError("a value must follow the operator")
    if re.search(r"[<>=&|,]| (and|or) ", value):
        raise ValueError("write several conditions as a list, [A, B]; quote a value that is text")
    return value


def _value(fact: str, kind: FactKind, text: str, descriptor: Descriptor) -> FactValue:
    lower = text.lower()
    if kind is FactKind.VERSION:
        return _version(descriptor.respell_version(fact, lower))
    if kind is FactKind.NUMBER:
        return parse_number(fact, text)
    if kind is FactKind.FLAG:
        if lower not in _BOOLEANS:
            raise ValueError(f"{fact} is true or false")
        return _BOOLEANS[lower]
    if fact == "type" and lower not in _DEVICE_TYPES:
        raise ValueError(f"unknown device type {text!r}{suggest(text, _DEVICE_TYPES)}")
    return text


def parse_number(fact: str, text: str) -> int:
    number = re.fullmatch(r"([0-9][0-9_]{0,30})\s*([kmg]ib|)", text.strip().lower())
    if not number:
        raise ValueError(f"{fact} is a whole number, such as 1024 or 48 KiB (or MiB, GiB)")
    return int(number[1].replace("_", "")) * _UNITS[number[2]]


def _version(text: str) -> Version:
    if dotted := _DOTTED.fullmatch(text):
        return Version(*map(int, dotted[1].split(".")))
    raise ValueError(f"{text!r} is not a version, such as 1.2")
