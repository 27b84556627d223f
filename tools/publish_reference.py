"""Merges the runs of the reference matrix into reports/reference/. Its README has the commands."""

import argparse
import json
import lzma
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from kernelgate.backends import descriptors
from kernelgate.errors import ConfigError
from kernelgate.matrix import load_matrix
from kernelgate.report.conformance import table_of
from kernelgate.report.digest import Digest
from kernelgate.report.files import FORMATS
from kernelgate.results.file import from_plain, load_results, to_json
from kernelgate.results.merge import merge, require
from kernelgate.results.merge_checks import ready_targets
from kernelgate.results.model import FeatureState, Part, Results, TargetRecord, TargetState
from kernelgate.results.outcome import outcome_of

REFERENCE = Path(__file__).resolve().parents[1] / "reports/reference"
README = REFERENCE.parents[1] / "README.md"
MOST_BYTES = 2_000_000
_START, _END = "<!-- conformance -->", "<!-- /conformance -->"
#: The names of the targets that are another target's device at another level or architecture.
_VARIANT = re.compile(r"^llvm-|-exhaustive$")
_MARKS = {
    FeatureState.PASSES: "✓",
    FeatureState.DEFECTS: "**{failed:,}**",
    FeatureState.UNSUPPORTED: "·",
    FeatureState.UNTESTED: "?",
}
_LEGEND = (
    "✓ means that cases passed and none failed. A number counts the cases that failed.\n"
    "A dot means that the target lacks the feature, and ? that it was not tested."
)
#: Where machines keep their own things. A bare slash could be a division in a kernel.
_OWN_FOLDER = re.compile(
    r"(?:(?<![\w.])|(?<=-I))/(?:home|root|tmp|work|opt|var|mnt)/(?:[\w.+@-]+/)*"
)


def without_folders(data: object, checkouts: set[str]) -> object:
    """Paths in a checkout become relative, and a machine's others keep only their last name."""
    if isinstance(data, dict):
        return {key: without_folders(value, checkouts) for key, value in data.items()}
    if isinstance(data, list):
        return [without_folders(value, checkouts) for value in data]
    if not isinstance(data, str) or "/" not in data:
        return data
    if data in checkouts:
        return "."
    for checkout in checkouts:
        data = re.sub(rf"(?<![\w.]){re.escape(checkout)}/", "", data)
    return _OWN_FOLDER.sub(".../", data)


def without_targets(results: Results, names: Collection[str]) -> Results:
    """The results as if these targets had never run. A part that had no other target goes too."""

    def others(targets: Sequence[TargetRecord]) -> tuple[TargetRecord, ...]:
        return tuple(target for target in targets if target.name not in names)

    narrowed = (replace(part, targets=others(part.targets)) for part in results.parts)
    parts = {index: part for index, part in enumerate(narrowed) if ready_targets(part)}
    places = {index: place for place, index in enumerate(parts)}
    return replace(
        results,
        targets=others(results.targets),
        cases=tuple(case for case in results.cases if case.target not in names),
        parts=tuple(parts.values()),
        origins={key: places[index] for key, index in results.origins.items() if index in places},
        kernels=tuple(kernel for kernel in results.kernels if kernel.target not in names),
    )


def replacing(published: Results, runs: list[Results]) -> list[Results]:
    """The runs, and what is left of the published results without the runs' targets."""
    names = {name for results in runs for name in _ready(results)}
    for name in sorted(names.intersection(_ready(published))):
        print(f"replacing {name}")
    rest = without_targets(published, names)
    return [rest, *runs] if _ready(rest) else runs


def _ready(results: Results) -> list[str]:
    return [target.name for target in results.targets if target.state is TargetState.READY]


def check_comparable(runs: Sequence[Results]) -> None:
    """The columns of one table must count the same cases, which a merge does not demand."""
    sources = defaultdict(list)
    for results in runs:
        for part in results.parts or [Part(results.run, results.targets)]:
            names = ", ".join(ready_targets(part))
            if part.run.selection.narrowed:
                raise ConfigError(f"the run of {names} chose its cases with -k or --case")
            sources[part.run.suites_hash].append(names)
    if len(sources) > 1:
        found = "; ".join(f"{source} on {', '.join(names)}" for source, names in sources.items())
        raise ConfigError(
            f"the suites' source differs between the runs ({found}). Run the new targets at the "
            "commit of the others, or run every target again"
        )


def conformance_table(results: Results) -> str:
    """For the README, whose page has no room for a second column of the same device."""
    table = table_of(results)
    if not table:
        return " ".join(table.notes)
    shown = [name for name in table.targets if not _VARIANT.search(name)]
    lines = [["Feature", *shown], [":--", *[":-:"] * len(shown)]]
    for row in table.rows:
        cells = (cell for cell in row.cells if cell.target in shown)
        lines.append([row.title, *(_MARKS[c.state].format(failed=c.failed) for c in cells)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + f"\n\n{_LEGEND}"


def with_table(readme: str, results: Results) -> str:
    before, _, rest = readme.partition(_START)
    _, found, after = rest.partition(_END)
    if not found:
        raise ConfigError(f"the README needs the markers {_START} and {_END}")
    return f"{before}{_START}\n\n{conformance_table(results)}\n\n{_END}{after}"


def publish(runs: list[Results], out: Path, readme: Path | None = None) -> int:
    """A target of the matrix that no run has is published as missing. Returns the exit code."""
    check_comparable(runs)
    matrix = load_matrix(REFERENCE / "matrix.yaml", descriptors(), environ={}, cwd=Path.cwd())
    merged = require(merge(runs), {target.name: target.backend for target in matrix.targets})
    if merged.run.problems or merged.run.interrupted:
        raise ConfigError("; ".join(merged.run.problems) or "a run was interrupted")
    # Each run chose some targets, but the merge is held to all of them.
    notes = tuple(note for note in merged.run.notes if not note.startswith("--target "))
    # Microseconds are noise, which xz cannot pack.
    cases = tuple(replace(case, duration=round(case.duration, 3)) for case in merged.cases)
    merged = replace(merged, cases=cases, run=replace(merged.run, notes=notes))
    checkouts = {results.run.directory for results in runs} - {"."}
    results = from_plain(Results, without_folders(json.loads(to_json(merged)), checkouts))
    packed = lzma.compress(to_json(results).encode(), preset=9 | lzma.PRESET_EXTREME)
    if len(packed) >= MOST_BYTES:
        raise ConfigError(f"the results take {len(packed):,} bytes; the limit is {MOST_BYTES:,}")
    if readme:
        readme.write_text(with_table(readme.read_text(encoding="utf-8"), results), encoding="utf-8")
    (out / "results.json.xz").write_bytes(packed)
    (out / "summary.md").write_text(FORMATS["summary.md"](Digest(results)), encoding="utf-8")
    outcome = outcome_of(results)
    print(f"{len(results.cases):,} cases in {len(packed):,} bytes; {len(outcome.red_cases):,} red")
    for problem in outcome.problems:
        print(problem.message)
    return outcome.exit_code


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="a run's folder, or a results file")
    parser.add_argument(
        "--replace", action="store_true", help="keep the published targets that no run has"
    )
    parser.add_argument("--out", type=Path, help="an existing folder; the README is left alone")
    arguments = parser.parse_args()
    try:
        out, runs = arguments.out or REFERENCE, [load_results(path) for path in arguments.runs]
        if arguments.replace:
            runs = replacing(load_results(out / "results.json.xz"), runs)
        return publish(runs, out, None if arguments.out else README)
    except (ConfigError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
