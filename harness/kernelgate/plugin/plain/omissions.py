"""Saying in the results what pytest's own options left out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pytest

from kernelgate.report.text import counted
from kernelgate.results.conformance import with_conformance
from kernelgate.results.model import Results, Verdict

#: Each drops tests before they become cases, with the name of its value among pytest's options.
_FILTERS = {
    "-m": "markexpr",
    "--deselect": "deselect",
    "--ignore": "ignore",
    "--ignore-glob": "ignore_glob",
    "--stepwise": "stepwise",
}


def tell_omissions(results: Results, config: pytest.Config, picked_by: Sequence[str]) -> Results:
    results = _without_idle_folders(results)
    if picked_by:
        results = _picked(results, " and ".join(picked_by))
    given = {flag: config.getoption(name, None) for flag, name in _FILTERS.items()}
    if flags := [_spelt(flag, value) for flag, value in given.items() if value]:
        note = f"pytest ran with {' '.join(flags)}. What that left out is not in this report."
        # A known failure that matches no case may be for one of those.
        results = _noted(replace(results, run=replace(results.run, unmatched_known=())), note)
    return results


def tell_early_stop(results: Results, why: str) -> Results:
    """The cases stay `missing`, and say what stopped the run."""
    left = {case.key for case in results.cases if case.verdict is Verdict.MISSING}
    left &= {case.key for case in results.cases if not case.duration}
    if not left:
        return results
    message = f"pytest stopped before this case: {why}"
    cases = (replace(case, message=message) if case.key in left else case for case in results.cases)
    note = f"pytest stopped early ({why}), so {counted(len(left), 'case')} did not run."
    return _noted(replace(results, cases=tuple(cases)), note)


def _picked(results: Results, means: str) -> Results:
    """It is the run that `--case` and `--target` would make: an idle target is not at fault."""
    asked = results.run.selection
    used = {case.target for case in results.cases if case.target}
    idle = [target.name for target in results.targets if used and target.name not in used]
    selection = replace(
        asked,
        targets=tuple(name for name in asked.targets if name not in idle),
        cases=tuple(dict.fromkeys(case.id for case in results.cases)),
    )
    note = f"This report has only the {counted(len(results.cases), 'case')} chosen by {means}."
    if idle:
        note += f" Nothing ran on {', '.join(idle)}."
    targets = tuple(target for target in results.targets if target.name not in idle)
    run = replace(results.run, selection=selection)
    return _noted(with_conformance(replace(results, targets=targets, run=run)), note)


def _without_idle_folders(results: Results) -> Results:
    """`pytest .` that found tests only in the config's suites is a run of those."""
    run = results.run
    paths = {word: Path(run.directory, word).resolve() for word in run.selection.suites}
    parents = {parent for path in paths.values() for parent in path.parents}
    names = {case.suite for case in results.cases}
    kept = tuple(word for word, path in paths.items() if path not in parents or path.name in names)
    return replace(results, run=replace(run, selection=replace(run.selection, suites=kept)))


def _spelt(flag: str, value: object) -> str:
    values = value if isinstance(value, list) else [value]
    return " ".join(flag if each is True else f"{flag} {each!r}" for each in values)


def _noted(results: Results, note: str) -> Results:
    return replace(results, run=replace(results.run, notes=(*results.run.notes, note)))
