"""`kernelgate diff`: what changed between two runs, or two targets."""

from argparse import Namespace
from pathlib import Path

from kernelgate.cli.common import open_console
from kernelgate.errors import ConfigError
from kernelgate.report.diff import SIGNATURE, DiffDigest, print_diff, render_diff
from kernelgate.results.diff import diff_runs
from kernelgate.results.file import load_results, save_user_file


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
    # Only an earlier diff may be replaced, or an empty file such as `mktemp` makes.
    replaceable = page.is_file() and (SIGNATURE.encode() in (old := page.read_bytes()) or not old)
    if page.exists() and not replaceable:
        raise ConfigError(f"{page} exists and is not a diff; choose another --out")
    save_user_file(page, render_diff(digest))
    return page
