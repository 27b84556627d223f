"""The folder that a run writes: one writer at a time, and nothing of the user's lost."""

import contextlib
import fcntl
import hashlib
import itertools
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from kernelgate.errors import ConfigError
from kernelgate.results.file import RESULTS_FILE, replace_file
from kernelgate.results.model import CaseKey, Status

DEFAULT_OUT = Path("reports/latest")
JOURNAL_FILE = ".kernelgate-journal"
#: The SHA-256 of each report as it was written, so that one that a user has edited is kept.
MANIFEST_FILE = ".kernelgate-reports"
#: Copies of measured sources that have no file. Each name starts with its content's hash.
SOURCES_FOLDER = "coverage-sources"
#: What only some runs write. Another tool's file of such a name stays until one does.
_OCCASIONAL = ("coverage.lcov", "coverage.xml", f"{SOURCES_FOLDER}/*")
#: How each of Kernelgate's files starts. It decides for one that the manifest does not list, as in
#: a folder that was copied without its hidden files.
_OPENINGS = {
    RESULTS_FILE: rb'\{"targets":\[.*"run":\{"kernelgate":',
    "junit.xml": rb'<\?xml [^>]*>\s*<testsuites name="kernelgate"',
    "summary.md": rb"## \S+ Kernelgate: (PASSED|FAILED|INCOMPLETE)",
    "index.html": rb"(?si).{0,400}<title>[^<]* \xc2\xb7 Kernelgate</title>",
    "coverage.lcov": rb"TN:kernelgate\n",
    "coverage.xml": rb'<\?xml [^>]*>\s*<coverage version="kernelgate ',
    JOURNAL_FILE: rb'\{.*"Kernelgate version"',
    MANIFEST_FILE: rb"([0-9a-f]{64}  \S+\n)+\Z",
}


@contextlib.contextmanager
def claim_folder(out: Path) -> Iterator[None]:
    """Make and lock it. A folder that cannot be written shows now, and not after the run."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
        descriptor = os.open(out, os.O_RDONLY)
    except OSError as error:
        why = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise ConfigError(f"cannot write reports to {out}: {why}") from None
    try:
        try:
            # On the folder itself, so that no lock file is left, however the process ends.
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConfigError(f"another run is writing to {out}; choose another --out") from None
        except OSError:
            pass  # Some network file systems have no locks.
        yield
    finally:
        os.close(descriptor)


def clear_reports(out: Path, names: Iterable[str]) -> list[str]:
    """Remove an earlier run's reports, which a killed run would leave to pass for its own.

    Returns the notes of `set_aside`.
    """
    hashes = _listed_hashes(out)
    for file in [file for pattern in _OCCASIONAL for file in out.glob(pattern)]:
        if _is_ours(file, hashes.get(file.name)):
            file.unlink()
    with contextlib.suppress(OSError):
        (out / SOURCES_FOLDER).rmdir()
    names = [*names, MANIFEST_FILE]
    notes = set_aside(out, names)
    for name in names:
        (out / name).unlink(missing_ok=True)
    return notes


def set_aside(out: Path, names: Iterable[str]) -> list[str]:
    """Rename each of these files that Kernelgate did not write. Returns a note on each."""
    hashes = _listed_hashes(out)
    notes = []
    for file in (out / name for name in names):
        if os.path.lexists(file) and not _is_ours(file, hashes.get(file.name)):
            backups = (file.with_name(f"{file.name}.{n}.bak") for n in itertools.count(1))
            backup = file.rename(next(each for each in backups if not os.path.lexists(each)))
            notes.append(f"{file} was not Kernelgate's, and is now {backup.name}.")
    return notes


def write_manifest(out: Path, names: Iterable[str]) -> None:
    replace_file(out / MANIFEST_FILE, "".join(f"{_hash(out / name)}  {name}\n" for name in names))


def last_durations(out: Path) -> dict[CaseKey, float]:
    """The last run's durations. They only order the work, so an unreadable file is no error."""
    try:
        cases = json.loads((out / RESULTS_FILE).read_bytes())["cases"]
        ran = (each for each in cases if each["status"] != Status.NOT_RUN)
        return {CaseKey(each["id"], each["target"]): float(each["duration"]) for each in ran}
    except (OSError, ValueError, TypeError, LookupError, RecursionError):
        return {}


def _listed_hashes(out: Path) -> dict[str, str]:
    manifest = out / MANIFEST_FILE
    lines = manifest.read_text("latin-1").splitlines() if _is_ours(manifest, None) else []
    return {line[66:]: line[:64] for line in lines}


def _is_ours(file: Path, listed_hash: str | None) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    try:
        if listed_hash:
            return _hash(file) == listed_hash
        if file.name in _OPENINGS:
            return bool(re.match(_OPENINGS[file.name], file.read_bytes()))
        return file.name.startswith(f"{_hash(file)[:12]}-")
    except OSError:
        return False


def _hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
