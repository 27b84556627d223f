"""junit.xml, within the Jenkins xunit plugin's schema. It is red whenever the run is not green."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape

from kernelgate.report.digest import (
    GATE_WORDS,
    Digest,
    device_rows,
    further_facts,
    target_name,
)
from kernelgate.report.rerun import rerun_command
from kernelgate.report.tally import Mark, history_of, label_of, mark_of
from kernelgate.report.text import both_ends, counted, gist, one_line, printable, shorten
from kernelgate.results.merge_checks import ready_targets
from kernelgate.results.model import Case, Run, Status
from kernelgate.results.outcome import Problem

#: CI servers hold the whole file in memory, and libxml2 refuses a text node over 10 MB.
MAX_TEXT = 64_000
MAX_ATTRIBUTE = 1_000
#: GitLab reads no JUnit file of 30 MB or more.
MAX_BYTES = 29_000_000
#: The lengths that texts are cut to, in turn, until the file fits.
_TEXT_LIMITS = (MAX_TEXT, 16_000, 4_000, 1_000, 250, 0)
#: For a suite's tags, and the cases that stand for those left out.
_SUITE_BYTES = 3_000
_RED = ("failure", "error")

#: The child element for each mark. JUnit counts a case with none of the three as a pass, so all
#: that did not end in one has `skipped` at least.
_ELEMENTS = {
    Mark.FAILED: "failure",
    Mark.FIXED: "failure",
    Mark.MISSING: "error",
    Mark.PASSED: "",
    Mark.FLAKY: "",
    Mark.KNOWN: "skipped",
    Mark.COMPILED: "skipped",
    Mark.SKIPPED: "skipped",
    Mark.UNAVAILABLE: "skipped",
}


@dataclass(frozen=True, eq=False)
class _Entry:
    """A case or a problem."""

    element: str
    duration: float
    #: Its `<testcase>`, given the most characters for each text.
    render: Callable[[int], str]


def render_junit(digest: Digest) -> str:
    suites = _entries_by_target(digest)
    # A tenth of the file at most goes to properties, and as much to warnings.
    share = MAX_BYTES // 10 // max(len(suites), 1)
    heads = {target: _properties(digest, target, share) for target in suites}
    tails = {target: _warnings(digest, target, share) for target in suites}
    room = MAX_BYTES - _size([*heads.values(), *tails.values()]) - _SUITE_BYTES * (len(suites) + 1)
    written = _fit([entry for entries in suites.values() for entry in entries], room)

    lines: list[str] = []
    total: Counter[str] = Counter()
    for target, entries in suites.items():
        counts = Counter(entry.element for entry in entries)
        total += counts
        attributes = _attributes(
            name=target_name(target),
            **_totals(counts, sum(entry.duration for entry in entries)),
            skipped=str(counts["skipped"]),
            timestamp=digest.results.run.started,
        )
        left_out = Counter(entry.element for entry in entries if entry not in written)
        lines += [f"<testsuite{attributes}>", heads[target]]
        lines += [written[entry] for entry in entries if entry in written]
        lines += [_left_out(target, element, count) for element, count in left_out.items()]
        lines += filter(None, [tails[target], "</testsuite>"])
    root = _attributes(name="kernelgate", **_totals(total, digest.results.run.duration))
    head = ['<?xml version="1.0" encoding="UTF-8"?>', f"<testsuites{root}>"]
    return "\n".join([*head, *lines, "</testsuites>", ""])


def _entries_by_target(digest: Digest) -> dict[str | None, list[_Entry]]:
    suites: dict[str | None, list[_Entry]] = defaultdict(list, {t: [] for t in digest.columns})
    for problem in digest.outcome.problems:
        entries = suites[problem.target]
        render = partial(_problem, digest, problem, len(entries) + 1)
        entries.append(_Entry("error", 0.0, render))
    for case in digest.results.cases:
        element, render = _element_of(digest, case), partial(_case, digest, case)
        suites[case.target].append(_Entry(element, case.duration, render))
    return suites


def _fit(entries: Sequence[_Entry], room: int) -> dict[_Entry, str]:
    """Texts are cut before cases are left out, and red cases are served first."""
    if len(whole := _while_room(entries, MAX_TEXT, room)) == len(entries):
        return whole
    red = [entry for entry in entries if entry.element in _RED]
    others = [entry for entry in entries if entry.element not in _RED]
    others.sort(key=lambda entry: not entry.element)  # Passes are the first to be left out.
    bare_red, bare_others = (_size(each.render(0) for each in group) for group in (red, others))
    # However many cases pass, failures keep some room for their texts.
    written = _shrink(red, min(room, max(room - bare_others, bare_red + room // 20)))
    return written | _shrink(others, room - _size(written.values()))


def _shrink(entries: Sequence[_Entry], room: int) -> dict[_Entry, str]:
    """All of them with the longest texts that fit, or else as many as fit with none."""
    for limit in _TEXT_LIMITS:
        if len(written := _while_room(entries, limit, room)) == len(entries):
            break
    return written


def _while_room(entries: Sequence[_Entry], limit: int, room: int) -> dict[_Entry, str]:
    lines = _first_lines((entry.render(limit) for entry in entries), room)
    return dict(zip(entries, lines, strict=False))


def _first_lines(lines: Iterable[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        room -= len(line.encode()) + 1
        if room < 0:
            break
        kept.append(line)
    return kept


def _size(lines: Iterable[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def _left_out(target: str | None, element: str, count: int) -> str:
    """One case that stands for those with no room, and has their result."""
    name = f"{counted(count, 'more case')}: {element or 'pass'}"
    why = f"{name}. This file has no room to list them; results.json does."
    body = _element(element, "", MAX_TEXT, "left-out", why) if element else ""
    attributes = _attributes(classname=f"{target_name(target)}.left-out", name=name, time="0.000")
    return f"<testcase{attributes}>{body}</testcase>"


def _element_of(digest: Digest, case: Case) -> str:
    if digest.flaky_is_red and mark_of(case) is Mark.FLAKY:
        return "failure"
    element = _ELEMENTS[mark_of(case)]
    if not element and case.status is Status.COMPILED:  # On a retry.
        return "skipped"
    return "error" if element == "failure" and case.status is Status.ERROR else element


def _totals(counts: Counter[str], seconds: float) -> dict[str, str]:
    return {
        "tests": str(counts.total()),
        "failures": str(counts["failure"]),
        "errors": str(counts["error"]),
        "time": f"{seconds:.3f}",
    }


def _run_of(digest: Digest, target: str | None) -> Run:
    """In a merge, targets may differ in seed and level."""
    runs = (part.run for part in digest.results.parts if target in ready_targets(part))
    return next(runs, digest.results.run)


def _properties(digest: Digest, target: str | None, room: int) -> str:
    run = _run_of(digest, target)
    rows = [("kernelgate", run.kernelgate), ("level", run.level.value), ("seed", str(run.seed))]
    rows += [("scope", digest.scope)]
    if record := digest.records.get(target):
        rows += [("backend", record.backend), ("state", record.state.value)]
        rows += [("optional", str(record.optional).lower()), ("mode", record.mode)]
        rows += [("reason", record.reason), ("remedy", record.remedy), ("prelude", record.prelude)]
        rows += [("warning", warning) for warning in record.warnings]
        if record.device:
            rows += device_rows(record.device).items()
            rows += [(f"fact.{name}", fact) for name, fact in further_facts(record.device).items()]
        rows += [(f"gate.{g.name}", f"{GATE_WORDS[g.open]}: {g.reason}") for g in record.gates]
    rows += [("note", note) for note in digest.notes]
    rows += [("warning", warning) for warning in digest.stale_entries]
    lines = [f"<property{_attributes(name=name, value=value)}/>" for name, value in rows if value]
    kept = _first_lines(lines, room)
    if len(kept) < len(lines):
        kept.append(f"<property{_attributes(name='left-out', value=str(len(lines) - len(kept)))}/>")
    return "\n".join(["<properties>", *kept, "</properties>"])


def _warnings(digest: Digest, target: str | None, room: int) -> str:
    text = "\n".join(f"warning: {text}" for name, text in digest.warnings if name == target)
    # A character takes up to six bytes once it is escaped.
    return _element("system-err", text, min(MAX_TEXT, room // 6)) if text else ""


def _problem(digest: Digest, problem: Problem, number: int, limit: int) -> str:
    record = digest.records.get(problem.target)
    remedy = f"\nremedy: {record.remedy}" if record and record.remedy else ""
    error = _element("error", problem.message + remedy, limit, "environment", problem.message)
    classname = f"{target_name(problem.target)}.environment"
    attributes = _attributes(classname=classname, name=f"problem {number}", time="0.000")
    return f"<testcase{attributes}>{error}</testcase>"


def _case(digest: Digest, case: Case, limit: int) -> str:
    # CI servers tell cases apart by class and name, so the class carries the target.
    classname = f"{target_name(case.target)}.{case.suite}"
    attributes = _attributes(classname=classname, name=case.id, time=f"{case.duration:.3f}")
    mark = mark_of(case)
    if mark is Mark.PASSED:
        return f"<testcase{attributes}/>"
    message, element = digest.explanation(case), _element_of(digest, case)
    message = "\n".join([message, *history_of(case)])
    if not element:
        body = _element("system-out", f"flaky: {message}", limit)
    elif element == "skipped":
        # Most viewers show no `type`, so the message says which kind of not-a-pass this is.
        reason = message if mark is Mark.SKIPPED else f"{mark}: {message}"
        body = _element(element, reason if "\n" in reason else "", limit, mark.value, reason)
    else:
        text = f"{message}\nrerun: {rerun_command(digest.results, case)}" if limit else ""
        body = _element(element, text, limit, label_of(case), message)
    if case.log and limit:
        body += _element("system-out" if element else "system-err", case.log, limit)
    return f"<testcase{attributes}>{body}</testcase>"


def _element(tag: str, text: str, limit: int, kind: str = "", message: str = "") -> str:
    if not limit:
        return f"<{tag}{_attributes(type=kind)}/>"
    attributes = _attributes(type=kind, message=shorten(gist(message), min(limit, MAX_ATTRIBUTE)))
    return f"<{tag}{attributes}>{escape(printable(both_ends(text, limit)), quote=False)}</{tag}>"


def _attributes(**values: str) -> str:
    return "".join(f' {name}="{escape(one_line(text))}"' for name, text in values.items() if text)
