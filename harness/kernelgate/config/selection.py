"""Which targets the flags or the environment ask for."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from kernelgate.config.schema import SAFE_NAME
from kernelgate.config.spelling import find, name_key, nearest, suggest
from kernelgate.errors import ConfigError

FLAG = "--target"
_VARIABLES = ("KERNELGATE_TARGETS", "TVM_TEST_TARGETS", "RELAY_TEST_TARGETS")
#: Real kinds elsewhere, so never slips, however like a valid name they are (opengl, opencl).
_FOREIGN_KINDS = (
    *("aocl", "aocl_sw_emu", "c", "cublas", "cudnn", "hexagon", "metal", "nvptx"),
    *("opengl", "openmp", "rocm", "sdaccel", "stackvm", "vulkan", "webgpu"),
)
_SLIP_LIKENESS = 0.7


@dataclass(frozen=True)
class Selection:
    #: The flag, or the variable's name.
    source: str
    #: Each once: a valid name in its own spelling, or a kind that Kernelgate lacks.
    names: tuple[str, ...]
    notes: tuple[str, ...]


def select_targets(
    flags: Sequence[str], environ: Mapping[str, str], valid: Collection[str], flag: str = FLAG
) -> Selection | None:
    """None if the choice is left to the file. An empty variable counts as unset."""
    variables = [name for name in _VARIABLES if _unquoted(environ.get(name, ""))]
    if flags:
        source, overridden = flag, variables
        asked = [(word, "") for value in flags for word in _words(value)]
    elif variables:
        source, *overridden = variables
        asked = list(_entries(source, environ[source]))
    else:
        return None
    if not asked:
        raise ConfigError(f"{source} names no target{suggest('', valid)}")
    notes = [f"{source} overrides {name}={environ[name]!r}." for name in overridden]
    names = []
    for word, options in asked:
        names.append(_resolve(source, word, valid))
        if options and names[-1] in valid:
            notes.append(
                f"{source}: the options {options!r} are not applied; {names[-1]} runs once,"
                " as configured."
            )
    return Selection(source, tuple(dict.fromkeys(names)), tuple(dict.fromkeys(notes)))


def _resolve(source: str, word: str, valid: Collection[str]) -> str:
    if name := find(word, valid):
        return name
    is_slip = name_key(word) not in _FOREIGN_KINDS and nearest(word, valid, _SLIP_LIKENESS)
    if source not in _VARIABLES or is_slip or not SAFE_NAME.fullmatch(word):
        raise ConfigError(f"{source}: unknown target {word!r}{suggest(word, valid)}")
    return word.lower()


def _unquoted(value: str) -> str:
    """Docker's env files keep the quotes around a value."""
    value = value.strip()
    return value[1:-1].strip() if re.fullmatch(r"(?s)(['\"]).*\1", value) else value


def _words(text: str) -> list[str]:
    return re.findall(r"[^,;\s]+", text)


def _entries(variable: str, text: str) -> Iterator[tuple[str, str]]:
    """Each target's kind and options, from `cuda; llvm -mcpu=x; {"kind": "opencl"}`."""
    rest = _unquoted(text)
    # A comma with no space after it is part of an option's value, except in the one variable
    # that is split on commas.
    option = r"[^,;\n]" if variable == "RELAY_TEST_TARGETS" else r"(?:[^,;\n]|,(?=\S))"
    plain = re.compile(rf"([^,;\s]+)(?:[ \t]+(-{option}*))?")
    while rest := re.sub(r"^[,;\s]+", "", rest):
        if rest.startswith("{"):
            kind, options, end = _json_target(variable, rest)
        else:
            match = plain.match(rest)
            assert match  # `rest` starts with no separator
            kind, options, end = match[1], (match[2] or "").strip(), match.end()
        yield kind, options
        rest = rest[end:]


def _json_target(variable: str, text: str) -> tuple[str, str, int]:
    try:
        target, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{variable}: bad JSON target in {text[:200]!r}: {error}") from None
    kind = target.pop("kind", None)
    if not isinstance(kind, str):
        raise ConfigError(f'{variable}: the JSON target {text[:end]} needs a "kind" that is text')
    return kind, json.dumps(target) if target else "", end
