"""deqp-runner's baselines, such as the `fails.txt` files of Mesa's CI, as known failures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from kernelgate.config import limits
from kernelgate.config.spelling import find, suggest
from kernelgate.config.yamltext import read_text
from kernelgate.errors import ConfigError
from kernelgate.known.entry import UNEXPLAINED, KnownFailure
from kernelgate.known.patterns import Pattern
from kernelgate.piglit.names import COMPILER_LOST, PREFIXES, without_commas
from kernelgate.results.model import Status

#: What each of deqp-runner's statuses excuses, there as here.
_EXCUSED = {
    "Fail": (Status.FAIL, Status.BUILD_ERROR),
    "Crash": (Status.CRASH,),
    "Timeout": (Status.TIMEOUT,),
    # A results.csv has this for a failure or a crash that its own baseline listed.
    "ExpectedFail": (Status.FAIL, Status.BUILD_ERROR, Status.CRASH),
    **dict.fromkeys(("Pass", "Skip", "Warn", "Missing", "Flake", "KnownFlake"), ()),
    **dict.fromkeys(("UnexpectedPass", "UnexpectedImprovement"), ()),
}
_LINE = re.compile(
    r'"?(?P<name>.+?)"?[ \t]?,[ \t]*"?(?P<status>[A-Za-z]+)(?:\(\w+\))?"?'
    r'(?:,[\d." ]*)*(?:\s+#.*)?'  # A results.csv adds the duration.
)
_YAML_START = re.compile(r"""---|- |[%{[]|["']?[\w -]+["']?\s*:""")
_LINK = re.compile(r"https?://\S*[\w/]")
_SUFFIXES = (".txt", ".csv")
#: `_LINE` takes quadratic time on a longer one.
_LONGEST_LINE = 2_000


@dataclass(frozen=True)
class _Line:
    number: int
    name: str
    status: str
    #: The comment above it and its neighbours.
    comment: str


def is_fails_file(path: Path) -> bool:
    """Its first entry tells, since YAML may have any suffix. Without one, its name does."""
    if not path.is_file():
        return path.name.endswith(("fails.txt", "failures.csv")) and not path.exists()
    first = next((text for text in _texts(path) if text and not text.startswith("#")), "")
    if _YAML_START.match(first):
        return False
    entry = _LINE.fullmatch(first[:_LONGEST_LINE])
    return path.suffix.lower() in _SUFFIXES or bool(entry and entry["status"] in _EXCUSED)


def read_fails(path: Path, shown_as: str) -> Iterator[KnownFailure]:
    """The lines that excuse a failure of one of piglit's OpenCL program files."""
    lines = [line for line in _lines(path) if line.name.startswith(PREFIXES)]
    failing = [line for line in lines if _EXCUSED[line.status]]
    parents = {line.name[: at.start()] for line in failing for at in re.finditer("@", line.name)}
    for line in failing:
        statuses = _EXCUSED[line.status]
        # A file fails whenever a subtest does, so that says no more than the subtests' lines.
        if line.name in parents and Status.FAIL in statuses:
            continue
        entry = KnownFailure(
            patterns=(Pattern.exact(line.name),),
            statuses=tuple(status.value for status in statuses),
            reason=line.comment or f"{UNEXPLAINED}: {line.status} in {path.name}",
            origin=f"{shown_as}:{line.number}",
            link=link[0] if (link := _LINK.search(line.comment)) else "",
            by_piglit_name=True,
        )
        yield entry
        if Status.BUILD_ERROR not in statuses:
            after = (Status.BUILD_ERROR.value,)
            yield replace(entry, statuses=after, message=f"^{COMPILER_LOST}", intermittent=True)


def _texts(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path, limits.KNOWN_MEGABYTES).split("\n")]


def _lines(path: Path) -> list[_Line]:
    lines: dict[str, _Line] = {}
    comment, in_comment = "", False
    for number, text in enumerate(_texts(path), start=1):
        if text.startswith("#"):
            comment = f"{comment if in_comment else ''} {text.strip('# ')}".strip()
        elif not text.strip(", "):
            comment = ""
        else:
            line = _Line(number, *_fields(text, f"{path}:{number}"), comment)
            if (first := lines.setdefault(line.name, line)).status != line.status:
                raise ConfigError(
                    f"{path}:{number}: {line.name} is {line.status} here, and {first.status} on"
                    f" line {first.number}; keep one"
                )
        in_comment = text.startswith("#")
    return list(lines.values())


def _fields(text: str, where: str) -> tuple[str, str]:
    if len(text) > _LONGEST_LINE or not (found := _LINE.fullmatch(text)):
        raise ConfigError(
            f"{where}: {text[:80]!r} is not NAME,STATUS, as in program@execute@sha256-ch,Fail"
        )
    if not (status := find(word := found["status"], _EXCUSED)):
        raise ConfigError(f"{where}: unknown status {word!r}{suggest(word, _EXCUSED)}")
    return without_commas(found["name"].strip()), status
