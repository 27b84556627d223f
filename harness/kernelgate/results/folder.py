"""The folder that a run writes: one writer at a time, and nothing of the user's lost."""

import contextlib
import fcntl
import itertools
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from kernelgate.errors import ConfigError
from kernelgate.results.file import RESULTS_FILE
from kernelgate.results.model import CaseKey, Status

DEFAULT_OUT = Path("reports/latest")
JOURNAL_FILE = ".kernelgate-journal"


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

    Files of those names that Kernelgate did not write are renamed. Returns a note on each.
    """
    ours = (out / JOURNAL_FILE).exists() or _holds_results(out)
    notes = []
    for file in (out / name for name in names if os.path.lexists(out / name)):
        if ours and not file.is_dir():
            file.unlink()
        else:
            spares = (file.with_name(f"{file.name}.{n}.bak") for n in itertools.count(1))
            spare = file.rename(next(each for each in spares if not os.path.lexists(each)))
            notes.append(f"{file} was not Kernelgate's, and is now {spare.name}.")
    return notes


def last_durations(out: Path) -> dict[CaseKey, float]:
    """The seconds of each case that ran last time. They only order the work, so none will do."""
    try:
        cases = json.loads((out / RESULTS_FILE).read_bytes())["cases"]
        ran = (each for each in cases if each["status"] != Status.NOT_RUN)
        return {CaseKey(each["id"], each["target"]): float(each["duration"]) for each in ran}
    except (OSError, ValueError, TypeError, LookupError, RecursionError):
        return {}


def _holds_results(out: Path) -> bool:
    try:
        return bool(re.search(rb'"run":\s*{\s*"kernelgate":', (out / RESULTS_FILE).read_bytes()))
    except OSError:
        return False
