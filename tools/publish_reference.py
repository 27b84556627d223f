"""Merges the runs of the reference matrix into reports/reference/. Its README has the commands."""

import json
import lzma
import re
import sys
from pathlib import Path

from kernelgate.report.digest import Digest
from kernelgate.report.files import FORMATS
from kernelgate.results.file import from_plain, load_results, to_json
from kernelgate.results.merge import merge
from kernelgate.results.model import Results

REFERENCE = Path(__file__).resolve().parents[1] / "reports/reference"
_ABSOLUTE_FOLDER = re.compile(r"(?<![\w:/.*)\]])(?:/[\w.+@-]+)+/(?=[\w.+-])")


def without_folders(data: object, checkouts: set[str]) -> object:
    """Paths in a checkout become relative, and the others keep only their last name."""
    if isinstance(data, dict):
        return {key: without_folders(value, checkouts) for key, value in data.items()}
    if isinstance(data, list):
        return [without_folders(value, checkouts) for value in data]
    if not isinstance(data, str) or "/" not in data:
        return data
    for checkout in checkouts:
        data = "." if data == checkout else data.replace(f"{checkout}/", "")
    return _ABSOLUTE_FOLDER.sub(".../", data)


def main(folders: list[str]) -> None:
    runs = [load_results(Path(folder)) for folder in folders]
    checkouts = {results.run.directory for results in runs}
    results = from_plain(Results, without_folders(json.loads(to_json(merge(runs))), checkouts))
    packed = lzma.compress(to_json(results).encode(), preset=9 | lzma.PRESET_EXTREME)
    (REFERENCE / "results.json.xz").write_bytes(packed)
    (REFERENCE / "summary.md").write_text(FORMATS["summary.md"](Digest(results)), encoding="utf-8")
    print(f"{len(results.cases):,} cases in {len(packed):,} bytes")


if __name__ == "__main__":
    main(sys.argv[1:])
