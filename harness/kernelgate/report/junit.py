"""junit.xml, within the Jenkins xunit plugin's schema. It is red whenever the run is not green."""

from collections import Counter, defaultdict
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
from kernelgate.report.text import both_ends, gist, one_line, printable, shorten
from kernelgate.results.fit import ready_targets
from kernelgate.results.model import Case, Run, Status
from kernelgate.results.outcome import Problem

#: CI servers hold the whole file in memory, and libxml2 refuses a text node over 10 MB.
MAX_TEXT = 64_000
MAX_ATTRIBUTE = 1_000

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


def render_junit(digest: Digest) -> str:
    cases, problems = defaultdict(list), defaultdict(list)
    for case in digest.results.cases:
        cases[case.target].append(case)
    for problem in digest.outcome.problems:
        problems[problem.target].append(problem)

    lines: list[str] = []
    total: Counter[str] = Counter()
    for target in dict.fromkeys([*digest.columns, *problems]):
        counts = Counter(_element_of(digest, case) for case in cases[target])
        counts += Counter(error=len(problems[target]))
        total += counts
        attributes = _attributes(
            name=target_name(target),
            **_totals(counts, sum(case.duration for case in cases[target])),
            skipped=str(counts["skipped"]),
            timestamp=digest.results.run.started,
        )
        lines.append(f"<testsuite{attributes}>")
        lines.append(_properties(digest, target))
        lines += [_problem(digest, each, n) for n, each in enumerate(problems[target], start=1)]
        lines += [_case(digest, case) for case in cases[target]]
        warnings = [f"warning: {text}" for name, text in digest.warnings if name == target]
        if warnings:
            lines.append(_element("system-err", "\n".join(warnings)))
        lines.append("</testsuite>")
    root = _attributes(name="kernelgate", **_totals(total, digest.results.run.duration))
    head = ['<?xml version="1.0" encoding="UTF-8"?>', f"<testsuites{root}>"]
    return "\n".join([*head, *lines, "</testsuites>", ""])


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


def _properties(digest: Digest, target: str | None) -> str:
    run = _run_of(digest, target)
    rows = [("kernelgate", run.kernelgate), ("level", run.level.value), ("seed", str(run.seed))]
    rows += [("scope", digest.scope), *(("note", note) for note in digest.notes)]
    rows += [("warning", warning) for warning in digest.stale_entries]
    if record := digest.records.get(target):
        rows += [("backend", record.backend), ("state", record.state.value)]
        rows += [("optional", str(record.optional).lower()), ("mode", record.mode)]
        rows += [("reason", record.reason), ("remedy", record.remedy), ("prelude", record.prelude)]
        rows += [("warning", warning) for warning in record.warnings]
        if record.device:
            rows += device_rows(record.device).items()
            rows += [(f"fact.{name}", fact) for name, fact in further_facts(record.device).items()]
        rows += [(f"gate.{g.name}", f"{GATE_WORDS[g.open]}: {g.reason}") for g in record.gates]
    lines = [f"<property{_attributes(name=name, value=value)}/>" for name, value in rows if value]
    return "\n".join(["<properties>", *lines, "</properties>"])


def _problem(digest: Digest, problem: Problem, number: int) -> str:
    record = digest.records.get(problem.target)
    remedy = f"\nremedy: {record.remedy}" if record and record.remedy else ""
    error = _element("error", problem.message + remedy, "environment", problem.message)
    classname = f"{target_name(problem.target)}.environment"
    attributes = _attributes(classname=classname, name=f"problem {number}", time="0.000")
    return f"<testcase{attributes}>{error}</testcase>"


def _case(digest: Digest, case: Case) -> str:
    # CI servers tell cases apart by class and name, so the class carries the target.
    classname = f"{target_name(case.target)}.{case.suite}"
    attributes = _attributes(classname=classname, name=case.id, time=f"{case.duration:.3f}")
    mark = mark_of(case)
    if mark is Mark.PASSED:
        return f"<testcase{attributes}/>"
    message, element = digest.explanation(case), _element_of(digest, case)
    message = "\n".join([message, *history_of(case)])
    if not element:
        body = _element("system-out", f"flaky: {message}")
    elif element == "skipped":
        # Most viewers show no `type`, so the message says which kind of not-a-pass this is.
        reason = message if mark is Mark.SKIPPED else f"{mark}: {message}"
        body = _element(element, reason if "\n" in reason else "", mark.value, reason)
    else:
        text = f"{message}\nrerun: {rerun_command(digest.results, case)}"
        body = _element(element, text, label_of(case), message)
    if case.log:
        body += _element("system-out" if element else "system-err", case.log)
    return f"<testcase{attributes}>{body}</testcase>"


def _element(tag: str, text: str, kind: str = "", message: str = "") -> str:
    attributes = _attributes(type=kind, message=shorten(gist(message), MAX_ATTRIBUTE))
    return f"<{tag}{attributes}>{escape(printable(both_ends(text, MAX_TEXT)), quote=False)}</{tag}>"


def _attributes(**values: str) -> str:
    return "".join(f' {name}="{escape(one_line(text))}"' for name, text in values.items() if text)
