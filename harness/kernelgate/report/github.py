"""GitHub Actions: the step summary, and an annotation for each cause."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from kernelgate.report.cases import Cause, explanation_of, history_of, label_of
from kernelgate.report.digest import Digest, target_name
from kernelgate.report.formats.markdown import render_markdown
from kernelgate.report.rerun import rerun_command
from kernelgate.report.text import counted, escape_ci, one_line, printable, shorten
from kernelgate.results.model import Case, Results

#: GitHub shows 10 annotations of each level for a step, and cuts a message at 4,096 characters.
MAX_ANNOTATIONS = 10
MAX_MESSAGE = 4_000
MAX_TITLE = 250

# clang writes `a.cl:2:9: error`, NVRTC `a.cl(2): error`, and PoCL `error: a.cl:2:9:`.
_DIAGNOSTIC = re.compile(
    r"^(?=.*\berror\b)(?:error: )?([^\n:()]+)[:(](\d{1,9})(?::\d+|\)):", re.MULTILINE
)
_FRAME = re.compile(r"^([^\n:]+\.py):(\d{1,9})\b", re.MULTILINE)


def publish(results: Results, environ: Mapping[str, str], stream: IO[str]) -> int:
    """Returns how many lines it wrote. Does nothing outside GitHub Actions.

    A fault here never costs the run its exit code.
    """
    summary, annotate = environ.get("GITHUB_STEP_SUMMARY"), environ.get("GITHUB_ACTIONS") == "true"
    if not (summary or annotate):
        return 0
    digest = Digest(results)
    lines = []
    if summary:
        try:
            with Path(summary).open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(f"\n{render_markdown(digest)}\n")
        except OSError as error:
            warning = f"warning: cannot write to {summary}: {error.strerror}"
            lines.append(escape_ci(one_line(warning)))
    if annotate:
        lines += _annotations(digest, Path(environ.get("GITHUB_WORKSPACE") or Path.cwd()))
    with contextlib.suppress(OSError):
        stream.write("".join(f"{line}\n" for line in lines))
        stream.flush()
    return len(lines)


def _annotations(digest: Digest, workspace: Path) -> list[str]:
    problems = digest.outcome.problems
    errors = [_command("error", each.message, title="Kernelgate") for each in problems]
    errors += [_cause(digest, cause, workspace) for cause in digest.causes[:MAX_ANNOTATIONS]]
    # One for all, since each is a line of the log, and a green run has a screen for everything.
    warnings = "\n".join(digest.warning_lines)
    return [
        *_within_limit(errors, len(problems) + len(digest.causes)),
        *([_command("warning", warnings, title="Kernelgate")] if warnings else []),
    ]


def _within_limit(commands: list[str], total: int) -> list[str]:
    if total <= MAX_ANNOTATIONS:
        return commands
    kept = commands[: MAX_ANNOTATIONS - 1]
    rest = f"{counted(total - len(kept), 'more error')}; see the summary"
    return [*kept, _command("error", rest, title="Kernelgate")]


def _cause(digest: Digest, cause: Cause, workspace: Path) -> str:
    case = cause.first
    more = f", and {counted(len(cause.others), 'more case')}" if cause.others else ""
    title = f"{label_of(case).upper()} {case.id} on {target_name(case.target)}{more}"
    rerun = f"rerun: {rerun_command(digest.results, case)}"
    if len(rerun) > MAX_MESSAGE // 2:  # A command cut short would run something else.
        rerun = "rerun: see index.html"
    text = printable("\n".join([explanation_of(case), *history_of(case)]))
    message = f"{shorten(text, MAX_MESSAGE - len(rerun) - 1)}\n{rerun}"
    directory = Path(digest.results.directory_of(case))
    place = next(_places(case, directory, workspace), {})
    return _command("error", message, **place, title=shorten(one_line(title), MAX_TITLE))


def _places(case: Case, directory: Path, workspace: Path) -> Iterator[dict[str, str]]:
    """Lines of the checkout: a finding's, a compiler's errors, then the innermost frames."""
    frames = _FRAME.findall(f"{case.message}\n{case.log}")[::-1]
    # A compiler names a kernel without its folder, and kernels lie beside their tests.
    folders = [directory, workspace, *((directory / name).parent for name, _ in frames[:20])]
    own = [(case.place.file, str(case.place.line))] if case.place else []
    for name, line in [*own, *_DIAGNOSTIC.findall(case.message)[:1], *frames[:20]]:
        for folder in folders:
            file = Path(os.path.normpath(workspace / folder / name))
            installed = "site-packages" in file.parts
            if file.is_relative_to(workspace) and not installed and os.path.isfile(file):  # noqa: PTH113
                yield {"file": file.relative_to(workspace).as_posix(), "line": line}


def _command(level: str, message: str, **properties: str) -> str:
    pairs = (
        f"{name}={_escape(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {','.join(pairs)}::{_escape(shorten(printable(message), MAX_MESSAGE))}"


def _escape(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")
