"""The files that a run leaves in its output folder."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kernelgate.report.digest import Digest
from kernelgate.report.formats.coverage import coverage_files
from kernelgate.report.formats.html import render_html
from kernelgate.report.formats.junit import render_junit
from kernelgate.report.formats.markdown import render_markdown
from kernelgate.results.file import dump_results, replace_file
from kernelgate.results.folder import MANIFEST_FILE, set_aside, write_manifest
from kernelgate.results.model import Results

#: To add a format, write a module in `formats/` with one such function and give it a line here.
#: results.json comes first, because all the others can be made again from it.
FORMATS: dict[str, Callable[[Digest], str]] = {
    "results.json": lambda digest: dump_results(digest.results),
    "junit.xml": render_junit,
    "summary.md": render_markdown,
    "index.html": render_html,
}


def report_names(results: Results, out: Path) -> list[str]:
    return [*FORMATS, *_coverage_files(results, out)]


def _coverage_files(results: Results, out: Path) -> dict[str, str]:
    return coverage_files(results.coverage, results.run, out) if results.coverage else {}


def write_reports(results: Results, out: Path) -> None:
    """It replaces whatever has their names, so `set_aside` or `clear_reports` comes first."""
    out.mkdir(parents=True, exist_ok=True)
    (out / MANIFEST_FILE).unlink(missing_ok=True)
    digest = Digest(results)
    for name, render in FORMATS.items():
        replace_file(out / name, render(digest))
    further = _coverage_files(results, out)
    for name, text in further.items():
        (out / name).parent.mkdir(exist_ok=True)
        replace_file(out / name, text)
    write_manifest(out, [*FORMATS, *further])


def write_after_run(results: Results, out: Path) -> tuple[Results, Path | None]:
    """Returns the results and the folder, or None if a full disk kept the reports from it."""
    try:
        # A test or a system may have written there since the folder was cleared.
        notes = set_aside(out, [*report_names(results, out), MANIFEST_FILE])
        results = replace(results, run=replace(results.run, notes=(*results.run.notes, *notes)))
        write_reports(results, out)
    except OSError as error:
        problem = f"cannot write {error.filename}: {error.strerror}; the reports are incomplete"
        run = replace(results.run, problems=(*results.run.problems, problem))
        return replace(results, run=run), None
    return results, out
