"""`kernelgate diff`: what changed between two runs, or two targets."""

import os
from argparse import Namespace
from pathlib import Path

from kernelgate.cli.console import open_console
from kernelgate.errors import ConfigError
from kernelgate.report.diff_digest import DiffDigest
from kernelgate.report.diff_html import SIGNATURE, render_diff
from kernelgate.report.diff_terminal import print_diff
from kernelgate.results.diff import diff_runs
from kernelgate.results.file import load_results, replace_file


def main(arguments: Namespace) -> int:
    targets = (arguments.targets[0], arguments.targets[1]) if arguments.targets else None
    if not arguments.new and (not targets or targets[0] == targets[1]):
        raise ConfigError("give two runs, or one run and two different targets: --targets OLD NEW")
    old = load_results(arguments.old)
    new = load_results(arguments.new) if arguments.new else old
    names = [str(arguments.old), str(arguments.new or arguments.old)]
    if targets:
        names = [f"{target} in {name}" for target, name in zip(targets, names, strict=True)]
    digest = DiffDigest(diff_runs(old, new, targets), *names)
    page = _write_page(digest, arguments.out) if arguments.out else None
    with open_console() as console:
        print_diff(digest, console, page)
    return digest.diff.exit_code


def _write_page(digest: DiffDigest, out: Path) -> Path:
    page = out if out.suffix.lower() in (".html", ".htm") else out / "diff.html"
    try:
        if page.exists() and not _is_replaceable(page):
            raise ConfigError(f"{page} exists and is not a diff; choose another --out")
        file = Path(os.path.realpath(page))  # A link stays a link.
        file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, render_diff(digest))
    except OSError as error:
        raise ConfigError(f"cannot write {page}: {error.strerror}") from None
    return page


def _is_replaceable(page: Path) -> bool:
    """An earlier diff, or an empty file such as `mktemp` makes."""
    return page.is_file() and (not page.stat().st_size or SIGNATURE.encode() in page.read_bytes())
