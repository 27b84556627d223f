"""Merges the runs of the reference matrix into reports/reference/. Its README has the commands."""

import argparse
import json
import lzma
import re
import sys
from dataclasses import replace
from pathlib import Path

from kernelgate.backends import descriptors
from kernelgate.errors import ConfigError
from kernelgate.matrix import load_matrix
from kernelgate.report.digest import Digest
from kernelgate.report.files import FORMATS
from kernelgate.results.file import from_plain, load_results, to_json
from kernelgate.results.merge import merge, require
from kernelgate.results.model import Results
from kernelgate.results.outcome import outcome_of

REFERENCE = Path(__file__).resolve().parents[1] / "reports/reference"
MOST_BYTES = 2_000_000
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


def publish(runs: list[Results], out: Path) -> int:
    """A target of the matrix that no run has is published as missing. Returns the exit code."""
    matrix = load_matrix(REFERENCE / "matrix.yaml", descriptors(), environ={}, cwd=Path.cwd())
    merged = require(merge(runs), {target.name: target.backend for target in matrix.targets})
    if merged.run.problems or merged.run.interrupted:
        raise ConfigError("; ".join(merged.run.problems) or "a run was interrupted")
    # Each run chose some targets, but the merge is held to all of them.
    notes = tuple(note for note in merged.run.notes if not note.startswith("--target "))
    merged = replace(merged, run=replace(merged.run, notes=notes))
    checkouts = {results.run.directory for results in runs} - {"."}
    results = from_plain(Results, without_folders(json.loads(to_json(merged)), checkouts))
    packed = lzma.compress(to_json(results).encode(), preset=9 | lzma.PRESET_EXTREME)
    if len(packed) >= MOST_BYTES:
        raise ConfigError(f"the results take {len(packed):,} bytes; the limit is {MOST_BYTES:,}")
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
    parser.add_argument("--out", type=Path, default=REFERENCE, help="an existing folder")
    arguments = parser.parse_args()
    try:
        return publish([load_results(path) for path in arguments.runs], arguments.out)
    except (ConfigError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
