"""A diff as one offline page, in the main report's style. It needs no script.

Every changed case is named, as plain text in closed folds, which a browser does not lay out.
"""

from collections.abc import Iterator, Sequence

from kernelgate.report.accuracy import input_text
from kernelgate.report.diff_digest import (
    MEANINGS,
    DiffDigest,
    Group,
    direction_of,
    error_text,
    state_of,
)
from kernelgate.report.digest import target_name
from kernelgate.report.templates import PAGE, load_template
from kernelgate.report.text import both_ends, counted, one_line

#: By this a later diff knows that it may replace the file.
SIGNATURE = '<meta name="generator" content="kernelgate diff">'
#: Causes of one kind that are written out. The cases of the rest are only listed.
MAX_CAUSES = 50
#: Characters of one message or log.
MAX_TEXT = 10_000
#: Cases in one fold, so that it opens at once.
FOLD_SIZE = 2_000


def render_diff(digest: DiffDigest) -> str:
    template = load_template(
        "diff.html.j2",
        state=state_of,
        direction=direction_of,
        error=error_text,
        input=input_text,
        folds=_folds,
        cut=lambda text: both_ends(text, MAX_TEXT),
    )
    return template.render(
        digest=digest,
        diff=digest.diff,
        meanings=MEANINGS,
        max_causes=MAX_CAUSES,
        signature=SIGNATURE,
        styles=(PAGE / "report.css").read_text(encoding="utf-8"),
    )


def _folds(groups: Sequence[Group]) -> Iterator[tuple[str, str]]:
    """The title and the text of each fold that lists these groups' cases."""
    lines = [
        one_line(f"{change.case.id}  on {target_name(change.case.target)}")
        for group in groups
        for change in group.changes
    ]
    for start in range(0, len(lines), FOLD_SIZE):
        part = lines[start : start + FOLD_SIZE]
        span = f"Cases {start + 1:,} to {start + len(part):,} of {len(lines):,}"
        yield f"List {counted(len(part), 'case')}" if part == lines else span, "\n".join(part)
