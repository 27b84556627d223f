"""summary.md, which fits a pull-request comment whatever the run.

All text from drivers and users goes into code spans and fences. Backslashes would not do: GitHub
finds @mentions, #123 and links after it has read the Markdown, everywhere but in code.
"""

import math
import re
from collections import Counter, defaultdict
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
from kernelgate.report.conformance import Row, Table
from kernelgate.report.coverage import CoverageReport
from kernelgate.report.digest import (
    IDLE_TITLE,
    NO_TARGET,
    UNLAUNCHED_TITLE,
    ChecksOff,
    Digest,
    IdlePasses,
    device_title,
    need_of,
    spread,
)
from kernelgate.report.rerun import rerun_command
from kernelgate.report.skips import Skips
from kernelgate.report.text import counted, excerpt, gist, is_web_address, one_line, shorten
from kernelgate.results.coverage import Survivor
from kernelgate.results.model import FeatureCell, FeatureState, TargetRecord, Verdict
from kernelgate.results.outcome import ExitCode
from kernelgate.results.systems import Unlaunched

# The bytes that each section may take. Together they stay under GitHub's 65,536 characters.
# The conformance table gets what the others leave of the whole.
_WHOLE = 64_000
_SMALL_SECTION = 3_000
_TABLE_SECTION = 12_000
_RED_SECTION = 22_000

_TABLE_COLUMNS = 6
_TABLE_ROWS = 30
_FEATURE_COLUMNS = 7
_NAMED_TARGETS = 14
_MESSAGE_LINES = 15
_COMMAND_LENGTH = 1_000
_SIGNS = {ExitCode.GREEN: "✅", ExitCode.RED: "❌", ExitCode.ENVIRONMENT: "⚠️"}
_STATES = {
    FeatureState.PASSES: "✓ passes",
    FeatureState.DEFECTS: "✕ defects",
    FeatureState.UNSUPPORTED: "unsupported",
    FeatureState.UNTESTED: "untested",
}

_Item = TypeVar("_Item")


def render_markdown(digest: Digest) -> str:
    remarks = [f"**Warning** for {_code(name)}: {_code(text)}" for name, text in digest.warnings]
    remarks += [f"**Warning**: {_code(text)}" for text in digest.stale_entries]
    remarks += [f"Note: {_code(note)}" for note in digest.notes]
    if unshown := digest.unshown:
        remarks.append(
            f"Note: {counted(len(unshown), 'known failure')} did not show; see `index.html`."
        )
    failed = digest.failed_targets if digest.outcome.exit_code is ExitCode.RED else []
    where = f" on {_names(failed)}" if failed and failed != [NO_TARGET] else ""
    scope = f" ({digest.shard_label})" if digest.shard_label else ""
    ready = [target for target in digest.results.targets if target.device]
    head = [
        f"## {_SIGNS[digest.outcome.exit_code]} Kernelgate: {digest.verdict}{where}{scope}\n",
        f"**{digest.total}** ({digest.settings})\n",
        _section("Problems", digest.outcome.problems, lambda p: f"- {_code(p.message)}"),
        _section("", remarks, lambda remark: f"- {remark}"),
    ]
    suites = _section("Suites" if digest.conformance else "", _tables(digest), str, _TABLE_SECTION)
    rest = [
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
    room = _WHOLE - sum(len(each.encode()) + 1 for each in (*head, suites, *rest))
    features = _conformance(digest, room)
    tables = [features, suites] if digest.conformance.leads else [suites, features]
    return "\n".join(filter(None, [*head, *tables, *rest]))


def _names(targets: Sequence[str]) -> str:
    names = [_code(shorten(name, 40)) for name in targets[:_NAMED_TARGETS]]
    more = len(targets) - len(names)
    return ", ".join(names) + (f" and {more:,} more" if more else "")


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


def _conformance(digest: Digest, room: int) -> str:
    table = digest.conformance
    notes = f"{' '.join(table.notes)} {_names(table.older)}".strip()
    notes = notes and f"{notes}\n"
    if not table:
        return notes
    count = len(table.targets)
    width = math.ceil(count / math.ceil(count / _FEATURE_COLUMNS))  # Tables of equal widths.
    grids = [_features(digest, slice(at, at + width)) for at in range(0, count, width)]
    key = "; ".join(f"**{_STATES[state]}**: {what}" for state, what in table.meanings.items())
    room -= len(f"{key}{notes}".encode()) + 300
    blocks = [_section("Conformance by feature", grids, str, room), f"{key}.\n", notes]
    if reasons := _reasons(table.rows, room - len(blocks[0].encode())):
        title = "The reason for each cell that does not pass"
        blocks.append(f"<details><summary>{title}</summary>\n\n{reasons}\n</details>\n")
    return "\n".join(filter(None, blocks))


def _features(digest: Digest, columns: slice) -> str:
    targets = digest.conformance.targets[columns]
    heads = [f"{_target(each)} {digest.mode(each)}".rstrip() for each in targets]
    rows = [["Feature", *heads], [":--"] * (len(targets) + 1)]
    for row in digest.conformance.rows:
        rows.append([_feature(digest.conformance, row), *map(_state, row.cells[columns])])
    return "".join(f"{_row(row)}\n" for row in rows)


def _feature(table: Table, row: Row) -> str:
    if row.title == row.feature:
        return _code(row.feature)
    return f"{row.title} ({_code(row.feature)})" if row.feature in table.gates else row.title


def _state(cell: FeatureCell) -> str:
    if cell.state is FeatureState.PASSES:
        return f"✓ {cell.passed:,}"
    if cell.state is FeatureState.DEFECTS:
        lost = f", {cell.lost:,} lost" if cell.lost else ""
        if Table.is_news(cell):
            return f"❌ **{cell.failed:,} failed**{lost}"
        return f"✕ **{cell.failed:,} known**{lost}"
    return "unsupported" if cell.state is FeatureState.UNSUPPORTED else "*untested*"


def _reasons(rows: Sequence[Row], room: int) -> str:
    """The shortest lists are written first, and the longer ones share what they leave."""
    lists = {number: lines for number, row in enumerate(rows) if (lines := _reasons_of(row))}
    blocks = {}
    for done, number in enumerate(sorted(lists, key=lambda each: sum(map(len, lists[each])))):
        row = rows[number]
        title = f"**{_code(row.feature) if row.title == row.feature else row.title}**\n\n"
        share = room // (len(lists) - done) - len(title.encode()) - 60
        if share > 0:
            blocks[number] = title + _section("", lists[number], str, share)
            room -= len(blocks[number].encode()) + 1
    cut = [f"*{len(lists) - len(blocks):,} more not shown; see `index.html`.*\n"]
    return "\n".join([*map(blocks.__getitem__, sorted(blocks)), *cut * (len(blocks) < len(lists))])


def _reasons_of(row: Row) -> list[str]:
    """Each once, with the targets that it holds for."""
    defects: dict[tuple[bool, str, str, str], Counter[str | None]] = defaultdict(Counter)
    others = defaultdict(list)
    for cell in row.cells:
        for each in cell.defects:
            known = each.verdict is Verdict.KNOWN
            label = "Failed" if each.verdict is Verdict.REGRESSION else each.verdict.capitalize()
            where = each.link if known else each.example.partition("[")[0]
            defects[known, label, each.reason, where][cell.target] += each.count
        if cell.reason:
            others[cell.state.capitalize(), cell.reason].append(cell.target)
    lines = [
        f"- {label}, {spread(targets, _target)}: {_code(reason)} {where and _link(where)}".rstrip()
        for (_, label, reason, where), targets in sorted(defects.items(), key=lambda e: e[0][0])
    ]
    return lines + [
        f"- {state} on {_names(targets)}: {_code(why)}" for (state, why), targets in others.items()
    ]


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
    title = f"Gate {_code(skips.gate)}" if skips.gate else skips.title.capitalize()
    return f"- {title}, {spread(skips.targets, _target)}: {_code(skips.why)}"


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
