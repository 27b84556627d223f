"""`kernelgate accept`: a run's failures become known failures."""

import sys
from argparse import Namespace
from pathlib import Path

from kernelgate.errors import ConfigError
from kernelgate.known.accept import obstacles, update_for
from kernelgate.known.entry import UNEXPLAINED
from kernelgate.known.fails import is_fails_file
from kernelgate.known.file import read_known
from kernelgate.known.writing import render
from kernelgate.results.file import load_results, save_user_file

_MOST_SHOWN = 10


def main(arguments: Namespace) -> int:
    results = load_results(arguments.run)
    out: Path = arguments.out
    if out.exists() and not out.is_file():
        raise ConfigError(f"cannot write {out}: it is not a regular file")
    if is_fails_file(out):
        raise ConfigError(
            f"cannot write {out}: accept writes YAML, and this is a baseline for deqp-runner."
            " Name another file, such as known.yaml, and give both to --known"
        )
    document, sections = read_known(out) if out.exists() else (None, [])
    if refusals := list(obstacles(results, out)):
        if more := refusals[_MOST_SHOWN:]:
            refusals[_MOST_SHOWN:] = [f"and {len(more):,} more"]
        heading = f"kernelgate: nothing was written, since {out} cannot make this run green:"
        print(heading, *refusals, sep="\n  ", file=sys.stderr)
        return 1
    update = update_for(results, sections)
    if document and not (update.new or update.worse or update.fixed):
        print(f"{out} needs no change.")
        return 0
    save_user_file(out, render(document, sections, update.kept, update.added))
    print(f"Wrote {out}: {update.new:,} new, {update.worse:,} changed, {update.fixed:,} fixed.")
    if any(entry.reason.startswith(UNEXPLAINED) for entry in update.added):
        print(f"Replace each '{UNEXPLAINED}' with a reason.")
    if not document:
        print("To use it, name it under `known:` in the config, or with --known.")
    return 0
