"""The shell command that runs one case again."""

import hashlib
import re
import shlex

from kernelgate.config.suites import PIGLIT_SUFFIXES
from kernelgate.results.model import Case, Level, Results, Run


def rerun_command(results: Results, case: Case, *, ascii_only: bool = False) -> str:
    run = results.part_of(case).run
    build = run.selection.build
    words = ["kernelgate", "build" if build else "run"]
    if build:
        words += [*map(_positional, run.selection.suites), *build.words]
        words += _option("--config", run.config) if run.config else []
    elif run.config:
        words.append(_positional(run.config))
    if case.target is None:  # The run may have left out a target that this machine lacks.
        for target in run.selection.targets:
            words += _option("--target", target)
    else:
        words += _option("--target", case.target)
    # A suite given by path may have any name, so all are kept unless one is plainly the case's.
    suites = () if build else run.selection.suites
    for suite in [case.suite] if case.suite in suites else suites:
        words += _option("--suite", suite)
    if run.level is not Level.QUICK:
        words += _option("--level", run.level.value)
    if run.seed:
        words += _option("--seed", str(run.seed))
    for file in run.policy.known:
        words += _option("--known", file)
    if run.policy.no_known:
        words.append("--no-known")
    if run.policy.repeat > 1:
        words += _option("--repeat", str(run.policy.repeat))
    words += _option("--out", _own_folder(run))
    if _names_tests(case):
        words += _option("--case", case.id)
    if run.selection.command:
        words += ["--", *run.selection.command]
    return " ".join(_quote(word, ascii_only) for word in words)


def _own_folder(run: Run) -> str:
    """Named after the run, so that no rerun replaces the report that it came from."""
    identity = ascii((run.started, run.duration, run.selection.cases))
    return f"reports/rerun-{hashlib.sha256(identity.encode()).hexdigest()[:6]}"


def _names_tests(case: Case) -> bool:
    """A folder that could not be collected is a case too, but `--case` cannot select it."""
    is_file = case.id.lower().endswith((".py", *PIGLIT_SUFFIXES))
    return case.target is not None or "::" in case.id or is_file


def _positional(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _option(flag: str, value: str) -> list[str]:
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def _quote(word: str, ascii_only: bool) -> str:
    if word.isprintable() and (word.isascii() or not ascii_only):
        # Empty quotes keep the shell's word, and break what a CI runner would take for a command.
        return re.sub(r"#(?=#(?:vso)?\[)", "#''", shlex.quote(word))
    # What cannot be shown is spelt as bytes in $'...', so the command still works when pasted.
    try:
        raw = word.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raw = word.encode("utf-8", "surrogatepass")
    plain = set(range(0x20, 0x7F)) - set(b"'\\#")
    return "$'" + "".join(chr(byte) if byte in plain else f"\\x{byte:02x}" for byte in raw) + "'"
