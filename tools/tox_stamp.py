"""The record that tells `tox -e report` whether reports/<target> is from the last attempt."""

import hashlib
import json
from pathlib import Path

REPORTS = Path("reports")
_SOURCES = ("harness", "suites", "configs")
_STAMP = "tox-stamp.json"  # Not hidden, as artifact uploads leave hidden files out.


def write_stamp(target: str) -> None:
    """Call before the run. It deletes nothing, so `--resume` still works."""
    folder = REPORTS / target
    folder.mkdir(parents=True, exist_ok=True)
    stamp = {"source": _source_digest(), "previous_results": _results_digest(folder)}
    (folder / _STAMP).write_text(json.dumps(stamp))


def why_unusable(target: str) -> str | None:
    folder = REPORTS / target
    results = _results_digest(folder)
    if results is None:
        return "it has no results"
    try:
        stamp = json.loads((folder / _STAMP).read_text())
        source, previous = stamp["source"], stamp["previous_results"]
    except (OSError, ValueError, KeyError, TypeError):
        return f"it has no readable {_STAMP}, so its source is unknown"
    if previous == results:
        return "stale: the last attempt wrote no results, and these are from before it"
    if source != _source_digest():
        return "stale: the source has changed since it ran"
    return None


def _results_digest(folder: Path) -> str | None:
    file = folder / "results.json"
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None


def _source_digest() -> str:
    files = [Path("kernelgate.yaml"), *(f for root in _SOURCES for f in Path(root).rglob("*"))]
    digest = hashlib.sha256()
    for file in sorted(files):
        if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in file.parts):
            digest.update(bytes(file) + b"\0" + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()
