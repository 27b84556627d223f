"""What compute-sanitizer's log says, as an error."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from kernelgate.errors import DeviceLost, SanitizerFinding

#: A file's name and a line.
Place = tuple[str, int]

BANNER = "========= COMPUTE-SANITIZER\n"
_PREFIX = re.compile(r"^={9} ?", re.MULTILINE)
_FRAME = re.compile(
    r"(?:\bat|Device Frame:) (?P<function>.+?)\+0x(?P<offset>[0-9a-f]+)"
    r"(?: in (?P<file>.+?):(?P<line>\d+))?(?: \[\d+ hazards?\])?$",
    re.MULTILINE,
)
#: What it says of a process that it watches from start to end, whatever it finds there.
_ROUTINE = re.compile(
    r"^={9} (?:COMPUTE-SANITIZER|\w+ SUMMARY: .*|Target application returned an error)$\n?",
    re.MULTILINE,
)
_KINDS = (
    (r"Invalid \S+ (read|write|atomic).*is misaligned", "misaligned access"),
    (r"Invalid \S+ (read|write|atomic)", r"out-of-bounds \1"),
    (r"Uninitialized \S+ memory read", "uninitialised read"),
    (r"\w+: .*Race reported", "data race"),
    (r"Barrier error detected\. Divergent", "divergent barrier"),
)


@dataclass(frozen=True)
class Frame:
    function: str
    #: Of the instruction, from the start of the function that this one was inlined into.
    offset: int
    #: The tool does not always know.
    place: Place | None


def read_log(
    log: str,
    kernel: str | None,
    user_files: Collection[str],
    look_up: Callable[[Frame], Place | None] = lambda frame: None,
) -> DeviceLost | None:
    """None only if the tool has said nothing. `look_up` is asked if it names no user's line."""
    words = _PREFIX.sub("", log.removeprefix(BANNER)).strip()
    if not words:
        return None
    for report in re.split(r"\n *\n", words):
        frames = [_frame(each) for each in _FRAME.finditer(report)]
        known = (found.expand(k) for form, k in _KINDS if (found := re.match(form, report, re.S)))
        if kind := next(known, report.partition("\n")[0].rstrip(".") if frames else None):
            # A race has a frame for each access. Anything else has one access and its callers.
            stacks = [[each] for each in frames] if kind == "data race" else [frames]
            lines = [_blamed(stack, user_files, look_up) for stack in stacks or [[]]]
            where, *others = dict.fromkeys(lines)
            report = f"it races with {', '.join(others)}\n{report}" if others else report
            name = kernel or (_short_name(frames[-1].function) if frames else "?")
            return SanitizerFinding(f"{kind} in kernel '{name}' at {where}\n{report}")
    return DeviceLost(f"compute-sanitizer cannot vouch for this run: {words}")


def faults_by_kernel(log: str) -> dict[str, DeviceLost]:
    """The first fault of each kernel in a system's log. The tool's own trouble is under ""."""
    faults: dict[str, DeviceLost] = {}
    for report in re.split(r"^={9} *\n", _ROUTINE.sub("", log), flags=re.MULTILINE):
        if fault := read_log(report, None, ()):
            functions = [each["function"] for each in _FRAME.finditer(report)]
            faults.setdefault(_short_name(functions[-1]) if functions else "", fault)
    return faults


def _blamed(
    stack: Sequence[Frame], user_files: Collection[str], look_up: Callable[[Frame], Place | None]
) -> str:
    places = [each.place for each in stack if each.place]
    users = [place for place in places if place[0] in user_files]
    best = users or [*filter(None, map(look_up, stack[:1])), *places]
    return "{}:{}".format(*best[0]) if best else "an unknown line"


def _frame(found: re.Match[str]) -> Frame:
    place = (PurePath(found["file"]).name, int(found["line"])) if found["file"] else None
    return Frame(found["function"], int(found["offset"], 16), place)


def _short_name(function: str) -> str:
    return re.sub(r"^(void |kg::user::|kernelgate_entry_)|\(.*", "", function)
