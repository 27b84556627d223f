"""summary.md, which fits a pull-request comment whatever the run.

All text from drivers and users goes into code spans and fences. Backslashes would not do: GitHub
finds @mentions, #123 and links after it has read the Markdown, everywhere but in code.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar
from urllib.parse import quote

from kernelgate.report.cases import (
    Cause,
    Mark,
    Tally,
    cause_in_log,
    explanation_of,
    history_of,
    label_of,
)
from kernelgate.report.coverage import CoverageReport
from kernelgate.report.digest import (
    IDLE_TITLE,
    NO_TARGET,
    UNLAUNCHED_TITLE,
    ChecksOff,
    Digest,
    IdlePasses,
    Skips,
    device_title,
    need_of,
    spread,
)
from kernelgate.report.rerun import rerun_command
from kernelgate.report.text import counted, excerpt, gist, is_web_address, one_line, shorten
from kernelgate.results.coverage import Survivor
from kernelgate.results.model import TargetRecord
from kernelgate.results.outcome import ExitCode
from kernelgate.results.systems import Unlaunched

# The bytes that each section may take. Together they stay under GitHub's 65,536 characters.
_SMALL_SECTION = 3_000
_TABLE_SECTION = 12_000
_RED_SECTION = 22_000

_TABLE_COLUMNS = 6
_TABLE_ROWS = 30
_MESSAGE_LINES = 15
_COMMAND_LENGTH = 1_000
_SIGNS = {ExitCode.GREEN: "✅", ExitCode.RED: "❌", ExitCode.ENVIRONMENT: "⚠️"}

_Item = TypeVar("_Item")


def render_markdown(digest: Digest) -> str:
    remarks = [f"**Warning** for {_code(name)}: {_code(text)}" for name, text in digest.warnings]
    remarks += [f"**Warning**: {_code(text)}" for text in digest.stale_entries]
    remarks += [f"Note: {_code(note)}" for note in digest.notes]
    scope = f" ({digest.shard_label})" if digest.shard_label else ""
    ready = [target for target in digest.results.targets if target.device]
    sections = [
        f"## {_SIGNS[digest.outcome.exit_code]} Kernelgate: {digest.verdict}{scope}\n",
        f"**{digest.total}** ({digest.settings})\n",
        _section("Problems", digest.outcome.problems, lambda p: f"- {_code(p.message)}"),
        _section("", remarks, lambda remark: f"- {remark}"),
        _section("", _tables(digest), str, _TABLE_SECTION),
        f"Accuracy: {digest.accuracy.summary}.\n" if digest.accuracy.rows else "",
        _section("Unavailable", digest.unavailable, _unavailable),
        _section("Red cases", digest.causes, lambda cause: _red(digest, cause), _RED_SECTION),
        _section("Failures that do not make the run red", digest.tolerated, _tolerated),
        _coverage(digest.coverage) if digest.coverage else "",
        _section(IDLE_TITLE, digest.idle, _idle, 2_000),
        _section(UNLAUNCHED_TITLE, digest.unlaunched, _unlaunched, 1_000),
        _section("Skipped", digest.skips, _skips),
        _section(f"Checks turned off {digest.unchecked_summary}", digest.unchecked, _unchecked),
        _section("Kernel resources", digest.resources, lambda line: f"- {_code(line)}", 2_000),
        _section("Devices", ready, _device),
    ]
    return "\n".join(filter(None, sections))


def _section(
    title: str, items: Sequence[_Item], render: Callable[[_Item], str], room: int = _SMALL_SECTION
) -> str:
    """As many whole items as fit, so that a cut never leaves a fence open."""
    if not items:
        return ""
    blocks: list[str] = []
    for item in items:
        block = render(item)
        room -= len(block.encode()) + 1
        if room < 0:
            blocks.append(f"\n*{len(items) - len(blocks):,} more not shown; see `index.html`.*")
            break
        blocks.append(block)
    heading = f"### {title}\n\n" if title else ""
    return heading + "\n".join(blocks).strip("\n") + "\n"


def _tables(digest: Digest) -> list[str]:
    return [
        _table(
            digest,
            digest.suites[row : row + _TABLE_ROWS],
            digest.columns[column : column + _TABLE_COLUMNS],
        )
        for row in range(0, len(digest.suites), _TABLE_ROWS)
        for column in range(0, len(digest.columns), _TABLE_COLUMNS)
    ]


def _table(digest: Digest, suites: Sequence[str], targets: Sequence[str | None]) -> str:
    heads = [f"{_target(each)} {digest.mode(each)}".rstrip() for each in targets]
    rows = [["Suite", *heads], [":--"] * (len(targets) + 1)]
    for suite in suites:
        cells = (_cell(digest.cell(suite, target), digest.flaky_is_red) for target in targets)
        rows.append([_code(suite), *cells])
    return "".join(f"{_row(row)}\n" for row in rows)


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _coverage(report: CoverageReport) -> str:
    heads, *files = report.table()
    rows = [heads, [":--", *["--:"] * (len(heads) - 2), ":--"]] if files else []
    rows += [[_code(name), *cells] for name, *cells in files]
    survivors = report.mutation.survivors if report.mutation else ()
    blocks = [
        f"### Kernel coverage\n\n{report.summary[:1].upper()}{report.summary[1:]}.\n",
        _section("", rows, _row, 1_500),
        f"*{report.left_out}; see `index.html`.*\n" if report.left_out else "",
        _section("Mutants that survived", survivors, _survivor, 1_500),
    ]
    return "\n".join(filter(None, blocks))


def _survivor(each: Survivor) -> str:
    mutated = f"to {_code(each.mutated)}" if each.mutated.strip() else "taken out"
    return f"- {_code(f'{each.path}:{each.line}')}: {_code(each.original)} {mutated}"


def _cell(tally: Tally, flaky_is_red: bool) -> str:
    red = [Mark.FAILED, Mark.FIXED, Mark.MISSING] + [Mark.FLAKY] * flaky_is_red
    forms = dict.fromkeys(red, "❌ **{}**")
    forms |= {Mark.PASSED: "✓ {}", Mark.UNAVAILABLE: "*{}*"}
    parts = (forms.get(mark, "{}").format(f"{count:,} {mark}") for mark, count in tally.parts())
    return ", ".join(parts) or "*no cases*"


def _unavailable(target: TargetRecord) -> str:
    remedy = f"\n  - Remedy: {_code(target.remedy)}" if target.remedy else ""
    state = f"**did not run** ({need_of(target)})"
    return f"- {_code(target.name)} {state}: {_code(target.reason)}{remedy}"


def _red(digest: Digest, cause: Cause) -> str:
    said = f"{explanation_of(cause.first)}\n{cause_in_log(cause.first)}"
    lines, cut = excerpt(said, _MESSAGE_LINES, max_width=200)
    if cut:
        lines.append("... cut short; see index.html")
    lines += [shorten(one_line(line), 400) for line in history_of(cause.first)[:_MESSAGE_LINES]]
    command = rerun_command(digest.results, cause.first)
    # A command cut short would run something else.
    lines.append(f"rerun: {command if len(command) <= _COMMAND_LENGTH else 'see index.html'}")
    text = "\n".join(lines)
    fence = _backticks(text, at_least=3)
    return f"{_heading(cause)}\n\n{fence}text\n{text}\n{fence}\n"


def _tolerated(cause: Cause) -> str:
    case = cause.first
    lines = [f"- {_heading(cause)}: {_code(gist(explanation_of(case)))}"]
    lines += [f"  - {_code(line)}" for line in history_of(case, with_link=False)[:_MESSAGE_LINES]]
    if case.link:
        lines.append(f"  - {_link(case.link)}")
    return "\n".join(lines)


def _link(address: str) -> str:
    if not is_web_address(address):
        return _code(address)
    return f"<{quote(address, safe=':/?#@!$&*+,;=%')}>"


def _heading(cause: Cause) -> str:
    case = cause.first
    heading = f"**{label_of(case).upper()}** {_code(case.id)} on {_target(case.target)}"
    if not cause.others:
        return heading
    more = counted(len(cause.others), "more case")
    return f"{heading}, and {more} like it (in all {spread(cause.targets, _target)})"


def _idle(group: IdlePasses) -> str:
    example = _code(group.cases[0].id)
    return f"- {_code(group.system)}, {group.share} on {_target(group.target)}, such as {example}"


def _unlaunched(each: Unlaunched) -> str:
    return f"- {_code(each.system)} on {_target(each.target)}: {_code(', '.join(each.kernels))}"


def _skips(skips: Skips) -> str:
    title = f"Gate {_code(skips.gate)}" if skips.gate else "By the test itself"
    return f"- {title}, {spread(skips.targets, _target)}: {_code(skips.reason)}"


def _unchecked(group: ChecksOff) -> str:
    return f"- {_code(group.checks)}, {spread(group.targets, _target)}: {_code(group.reason)}"


def _device(target: TargetRecord) -> str:
    return f"- {_code(target.name)}: {_code(device_title(target))}"


def _target(target: str | None) -> str:
    return NO_TARGET if target is None else _code(target)


def _code(text: str) -> str:
    text = shorten(one_line(re.sub(r"\s*\n\s*", " ", text[:2000].strip())), 600) or "-"
    ticks = _backticks(text, at_least=1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"{ticks}{text}{ticks}"


def _backticks(text: str, at_least: int) -> str:
    """A run of backticks that nothing in the text can close."""
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
