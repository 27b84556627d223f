"""index.html: one file that works offline. Its template, styles and script are in `page/`.

The verdict, the matrix and the causes are plain HTML, so they show where scripts are blocked.
The cases travel as JSON, and the script draws only the few that are in view.
"""

import json
import shlex
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from kernelgate.device.output import shortened
from kernelgate.report import accuracy
from kernelgate.report import digest as words
from kernelgate.report.cases import MEANINGS, Mark, explanation_of, history_of, label_of, mark_of
from kernelgate.report.coverage import edit_of
from kernelgate.report.digest import Digest, target_name
from kernelgate.report.faulty_lines import FaultyLines, error_lines
from kernelgate.report.rerun import rerun_command
from kernelgate.report.resources import hungriest_first
from kernelgate.report.text import counted, gist, is_web_address, one_line, printable, shorten
from kernelgate.results.kernel_source import KernelSource
from kernelgate.results.model import Case, Verdict

PAGE = Path(__file__).parents[1] / "page"
#: Causes and skip reasons written out as HTML. The rest are links to the list of cases.
MAX_GROUPS = 50
#: Rows in the table of resources, and names in a list of cases or kernels.
MAX_ROWS = 1_000
#: Lines of all the measured sources together.
MAX_SOURCE_LINES = 50_000
#: Characters of one message or log.
MAX_TEXT = 200_000
#: Characters of all of them and the kernel sources: beyond this a browser is slow to open the page.
MAX_EVIDENCE = 12_000_000

#: Each may use what those before it declare.
_SCRIPTS = ("elements", "copy", "address", "search", "evidence", "accuracy", "cases")
_LEFT_OUT = "Left out to keep this page small. results.json has it."


def render_html(digest: Digest) -> str:
    filters: dict[str, Callable[..., Any]] = {
        "label": label_of,
        "mark": mark_of,
        "edit": edit_of,
        "brief": _brief,
        "cause_title": _cause_title,
        "hungriest_first": hungriest_first,
        "explanation": lambda case: shortened(explanation_of(case), MAX_TEXT // 10),
        "history": lambda case: history_of(case, with_link=not is_web_address(case.link)),
        "web_link": lambda case: case.link if is_web_address(case.link) else "",
    }
    return fill_template(
        "index.html.j2",
        filters,
        digest=digest,
        run=digest.results.run,
        words=words,
        accuracy=accuracy,
        meanings=MEANINGS,
        max_groups=MAX_GROUPS,
        max_rows=MAX_ROWS,
        max_source_lines=MAX_SOURCE_LINES,
        link=_link,
        rerun=lambda case: rerun_command(digest.results, case),
        script=script_of(*_SCRIPTS),
        features=sorted(set().union(*{case.features for case in digest.results.cases})),
        data=_data(digest),
    )


def fill_template(name: str, filters: dict[str, Callable[..., Any]], **values: object) -> str:
    """Render a page of `page/`. `filters` are its own, beside those that every page has."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        # Markup, which is a subclass of str, is the page's own and must stay as it is.
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        thousands="{:,}".format,
        target=target_name,
        gist=lambda text: shorten(gist(text), 300),
        line=lambda text: shorten(text, 1_000),
        **filters,
    )
    styles = (PAGE / "report.css").read_text(encoding="utf-8")
    return environment.get_template(name).render(styles=styles, **values)


def script_of(*names: str) -> str:
    files = (PAGE / "scripts" / f"{name}.js" for name in names)
    return "\n".join(['"use strict";', *(file.read_text(encoding="utf-8") for file in files)])


def _cause_title(case: Case) -> str:
    text = explanation_of(case)
    if case.verdict is Verdict.KNOWN and case.known:
        text = case.known
    elif text.startswith("In file included from"):
        text = next(iter(error_lines(text)), text)
    return shorten(gist(text), 300)


def _brief(count: int) -> str:
    """At most five characters: `9,999`, `12k`, `340M`."""
    for suffix in ("", "k", "M", "G", "T"):
        if count < 10_000:
            return f"{count}{suffix}" if suffix else f"{count:,}"
        count //= 1_000
    return f"{count}P"


def _link(**filters: object) -> str:
    """A link to the list of cases. The keys are those that the script reads."""
    return "#" + urlencode({name: one_line(str(value)) for name, value in filters.items()})


class _Strings:
    """Each distinct text once, by number. Number 0 is the empty text."""

    def __init__(self) -> None:
        self.numbers = {"": 0}
        self.kinds: dict[tuple[str, ...], int] = {}
        self.logs: dict[tuple[int, ...], int] = {(): 0}
        self.files: dict[tuple[int, ...], int] = {}
        self._evidence: set[str] = {""}
        self._room = MAX_EVIDENCE

    def add(self, text: str) -> int:
        return self.numbers.setdefault(text, len(self.numbers))

    def add_kind(self, *texts: str) -> int:
        """What many cases have in common."""
        return self.kinds.setdefault(texts, len(self.kinds))

    def add_evidence(self, text: str, keep_gist: bool = False) -> int:
        return self.add(self._within_room(shortened(text, MAX_TEXT), keep_gist))

    def add_log(self, text: str) -> int:
        """By line, since the logs of a test's cases differ in few of theirs."""
        lines = printable(self._within_room(shortened(text, MAX_TEXT))).split("\n")
        return self.logs.setdefault(tuple(map(self.add, lines)), len(self.logs))

    def add_file(self, source: KernelSource) -> int:
        """Its text is whole or left out, since a cut would move the lines after it."""
        texts = source.name, source.role, shorten(shlex.join(source.options), MAX_TEXT)
        file = *map(self.add, texts), self.add(self._within_room(source.text))
        return self.files.setdefault(file, len(self.files))

    def _within_room(self, text: str, keep_gist: bool = False) -> str:
        if text not in self._evidence:
            if len(text) > self._room:
                start = f"{shorten(gist(text), 200)}\n" if keep_gist else ""
                return start + _LEFT_OUT
            self._room -= len(text)
            self._evidence.add(text)
        return text


def _data(digest: Digest) -> str:
    strings, faulty = _Strings(), FaultyLines(digest.results.sources)
    causes = [*digest.causes, *digest.tolerated]
    # The first case of each cause goes first, so its evidence is the last to be left out.
    members = chain(
        ((number, cause.first) for number, cause in enumerate(causes, start=1)),
        ((number, case) for number, cause in enumerate(causes, start=1) for case in cause.others),
    )
    rows = [
        [*_row(digest, strings, case), number, *_evidence(digest, strings, faulty, case)]
        for number, case in members
    ]
    grouped = {id(case) for cause in causes for case in cause.cases}
    rest = (case for case in digest.results.cases if id(case) not in grouped)
    order = {mark: rank for rank, mark in enumerate(Mark)}
    skips = digest.skips[:MAX_GROUPS]
    reasons = {id(case): n for n, group in enumerate(skips, start=1) for case in group.cases}
    rows += [
        _row(digest, strings, case, reasons.get(id(case), 0))
        for case in sorted(rest, key=lambda case: order[mark_of(case)])
    ]
    data = {
        "rows": rows,
        "causes": [[strings.add(_cause_title(each.first)), len(each.cases)] for each in causes],
        "reasons": [strings.add(shorten(gist(group.reason), 300)) for group in skips],
        "kinds": [[one_line(text) for text in kind] for kind in strings.kinds],
        "logs": list(strings.logs),
        "files": list(strings.files),
        "strings": [printable(text) for text in strings.numbers],
    }
    # With no "<" in it, nothing can end the script element that holds it.
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _row(digest: Digest, strings: _Strings, case: Case, reason: int = 0) -> list[object]:
    """One case, as `Case` in the script reads it. `reason` is its row in the table of skips."""
    mark, message = mark_of(case), digest.explanation(case)
    if case.known or case.attempts:
        message = "\n".join([message, *history_of(case)]).lstrip("\n")
    for off in case.unchecked:
        message = f"{message}\nunchecked {off.check}: {off.reason}".lstrip("\n")
    kind = case.suite, target_name(case.target), mark, label_of(case), case.gate, str(reason)
    return [
        strings.add(one_line(case.id)),
        strings.add_kind(*kind, *case.features),
        round(case.duration * 1000),
        strings.add_evidence(message, keep_gist=True),
    ]


def _evidence(digest: Digest, strings: _Strings, faulty: FaultyLines, case: Case) -> list[object]:
    """The end of a failure's row: its command, its log, and its files with their faulty lines."""
    sources, lines = digest.results.sources, faulty.of(case)
    keys = [key for key in dict.fromkeys([*lines, *case.sources]) if key in sources]
    # In two parts, since a target's cases share the first and a test's targets the second.
    start, flag, end = rerun_command(digest.results, case).partition(" --case")
    return [
        [strings.add(start + flag), strings.add(end)],
        strings.add_log(case.log),
        [[strings.add_file(sources[key]), *lines.get(key, ())] for key in keys],
    ]
