"""junit.xml, within the Jenkins xunit plugin's schema. It is red whenever the run is not green."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from xml.etree.ElementTree import Element, tostring

from kernelgate.device.output import shortened
from kernelgate.report.cases import Mark, history_of, label_of, mark_of
from kernelgate.report.digest import Digest, device_rows, further_facts, target_name
from kernelgate.report.rerun import rerun_command
from kernelgate.report.text import counted, gist, one_line, printable, shorten
from kernelgate.results.merge_checks import ready_targets
from kernelgate.results.model import Case, Status
from kernelgate.results.outcome import Problem

#: CI servers hold the whole file in memory, and libxml2 refuses a text node over 10 MB.
MAX_TEXT = 64_000
MAX_ATTRIBUTE = 1_000
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
#: GitLab reads no JUnit file of 30 MB or more.
MAX_BYTES = 29_000_000
#: The lengths that texts are cut to, in turn, until the file fits.
_TEXT_LIMITS = (MAX_TEXT, 16_000, 4_000, 1_000, 250, 0)
_RED = ("failure", "error")

#: The child element for each mark. JUnit counts a case without one as a pass, so every case that
#: did not pass gets at least `skipped`.
_TAGS = {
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

    tag: str
    duration: float
    #: Makes its `<testcase>`, with each text cut to the given length.
    render: Callable[[int], Element]


def render_junit(digest: Digest) -> str:
    suites = _entries_by_target(digest)
    entries = [entry for each in suites.values() for entry in each]
    text = _document(digest, suites, {entry: entry.render(MAX_TEXT) for entry in entries})
    if len(text.encode()) > MAX_BYTES:
        room = MAX_BYTES - len(_document(digest, suites, {}).encode())
        text = _document(digest, suites, _fit(entries, room))
    return text


def _entries_by_target(digest: Digest) -> dict[str | None, list[_Entry]]:
    suites: dict[str | None, list[_Entry]] = defaultdict(list, {t: [] for t in digest.columns})
    for problem in digest.outcome.problems:
        entries = suites[problem.target]
        entries.append(_Entry("error", 0.0, partial(_problem, digest, problem, len(entries) + 1)))
    for case in digest.results.cases:
        entry = _Entry(_tag_of(digest, case), case.duration, partial(_case, digest, case))
        suites[case.target].append(entry)
    return suites


def _document(
    digest: Digest, suites: Mapping[str | None, list[_Entry]], listed: Mapping[_Entry, Element]
) -> str:
    """The whole file. An entry that is not in `listed` is only counted."""
    run = digest.results.run
    total = Counter(entry.tag for entries in suites.values() for entry in entries)
    root = _element("testsuites", name="kernelgate", **_totals(total, run.duration))
    for target, entries in suites.items():
        counts = Counter(entry.tag for entry in entries)
        totals = _totals(counts, sum(entry.duration for entry in entries))
        totals |= {"skipped": str(counts["skipped"]), "timestamp": run.started}
        suite = _element("testsuite", name=target_name(target), **totals)
        suite.append(_properties(digest, target))
        suite.extend(listed[entry] for entry in entries if entry in listed)
        left_out = Counter(entry.tag for entry in entries if entry not in listed)
        suite.extend(_left_out(target, tag, count) for tag, count in left_out.items())
        if warnings := [f"warning: {text}" for name, text in digest.warnings if name == target]:
            suite.append(_text("system-err", "\n".join(warnings), MAX_TEXT))
        root.append(suite)
    return _DECLARATION + tostring(root, "unicode")


def _fit(entries: Sequence[_Entry], room: int) -> dict[_Entry, Element]:
    """Texts are cut before cases are left out, and red cases get their room first."""
    red = [entry for entry in entries if entry.tag in _RED]
    others = [entry for entry in entries if entry.tag not in _RED]
    others.sort(key=lambda entry: not entry.tag)  # Passes are the first to be left out.
    bare_red, bare_others = (_size(each.render(0) for each in group) for group in (red, others))
    # However many cases pass, failures keep some room for their texts.
    listed = _shrink(red, min(room, max(room - bare_others, bare_red + room // 20)))
    return listed | _shrink(others, room - _size(listed.values()))


def _shrink(entries: Sequence[_Entry], room: int) -> dict[_Entry, Element]:
    """All entries, with the longest texts that fit; or else as many as fit without texts."""
    for limit in _TEXT_LIMITS:
        listed, used = {}, 0
        for entry in entries:
            element = entry.render(limit)
            used += _size([element])
            if used > room:
                break
            listed[entry] = element
        if len(listed) == len(entries):
            break
    return listed


def _size(elements: Iterable[Element]) -> int:
    return sum(len(tostring(element, "unicode").encode()) for element in elements)


def _left_out(target: str | None, tag: str, count: int) -> Element:
    """One case that stands for those with no room, and has their result."""
    name = f"{counted(count, 'more case')}: {tag or 'pass'}"
    why = f"{name}. This file has no room to list them; results.json does."
    result = [_text(tag, "", MAX_TEXT, "left-out", why)] if tag else []
    return _testcase(target, "left-out", name, 0.0, *result)


def _tag_of(digest: Digest, case: Case) -> str:
    if digest.flaky_is_red and mark_of(case) is Mark.FLAKY:
        return "failure"
    tag = _TAGS[mark_of(case)]
    if not tag and case.status is Status.COMPILED:  # It compiled on a retry.
        return "skipped"
    return "error" if tag == "failure" and case.status is Status.ERROR else tag


def _totals(counts: Counter[str], seconds: float) -> dict[str, str]:
    return {
        "tests": str(counts.total()),
        "failures": str(counts["failure"]),
        "errors": str(counts["error"]),
        "time": f"{seconds:.3f}",
    }


def _properties(digest: Digest, target: str | None) -> Element:
    # In a merge, targets may differ in seed and level.
    runs = (part.run for part in digest.results.parts if target in ready_targets(part))
    run = next(runs, digest.results.run)
    rows = [("kernelgate", run.kernelgate), ("level", run.level.value), ("seed", str(run.seed))]
    rows += [("scope", digest.shard_label)]
    if record := digest.records.get(target):
        rows += [("backend", record.backend), ("state", record.state.value)]
        rows += [("optional", str(record.optional).lower()), ("mode", record.mode)]
        rows += [("reason", record.reason), ("remedy", record.remedy), ("prelude", record.prelude)]
        rows += [("warning", warning) for warning in record.warnings]
        if record.device:
            rows += device_rows(record.device).items()
            rows += [(f"fact.{name}", fact) for name, fact in further_facts(record.device).items()]
        rows += [(f"gate.{g.name}", f"{g.state}: {g.reason}") for g in record.gates]
    rows += [
        ("unchecked", f"{off.checks}, {counted(off.targets[target], 'case')}: {off.reason}")
        for off in digest.unchecked
        if target in off.targets
    ]
    rows += [("note", note) for note in digest.notes + digest.unshown]
    rows += [("warning", warning) for warning in digest.stale_entries]
    properties = (_element("property", name=name, value=value) for name, value in rows if value)
    return _element("properties", *properties)


def _problem(digest: Digest, problem: Problem, number: int, limit: int) -> Element:
    record = digest.records.get(problem.target)
    remedy = f"\nremedy: {record.remedy}" if record and record.remedy else ""
    kind = "coverage" if problem.red else "environment"
    error = _text("error", problem.message + remedy, limit, kind, problem.message)
    return _testcase(problem.target, kind, f"problem {number}", 0.0, error)


def _case(digest: Digest, case: Case, limit: int) -> Element:
    testcase, mark = _testcase(case.target, case.suite, case.id, case.duration), mark_of(case)
    if mark is Mark.PASSED:
        return testcase
    message, tag = "\n".join([digest.explanation(case), *history_of(case)]), _tag_of(digest, case)
    if not tag:
        testcase.append(_text("system-out", f"flaky: {message}", limit))
    elif tag == "skipped":
        # Most viewers show no `type`, so the message says why the case is not a pass.
        reason = message if mark is Mark.SKIPPED else f"{mark}: {message}"
        testcase.append(_text(tag, reason if "\n" in reason else "", limit, mark.value, reason))
    else:
        text = f"{message}\nrerun: {rerun_command(digest.results, case)}" if limit else ""
        testcase.append(_text(tag, text, limit, label_of(case), message))
    if case.log and limit:
        testcase.append(_text("system-out" if tag else "system-err", case.log, limit))
    return testcase


def _testcase(target: str | None, suite: str, name: str, seconds: float, *body: Element) -> Element:
    # CI servers tell cases apart by class and name, so the class carries the target.
    classname = f"{target_name(target)}.{suite}"
    return _element("testcase", *body, classname=classname, name=name, time=f"{seconds:.3f}")


def _text(tag: str, text: str, limit: int, kind: str = "", message: str = "") -> Element:
    if not limit:
        return _element(tag, type=kind)
    element = _element(tag, type=kind, message=shorten(gist(message), min(limit, MAX_ATTRIBUTE)))
    element.text = printable(shortened(text, limit))
    return element


def _element(tag: str, *children: Element, **attributes: str) -> Element:
    """ElementTree escapes markup, but not the control characters that XML cannot hold."""
    element = Element(tag, {name: one_line(text) for name, text in attributes.items() if text})
    element.extend(children)
    element.tail = "\n"
    return element
