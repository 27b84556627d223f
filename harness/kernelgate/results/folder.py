"""The folder that a run writes."""

import tempfile
from pathlib import Path

from kernelgate.errors import ConfigError

DEFAULT_OUT = Path("reports/latest")


def prepare_folder(out: Path) -> None:
    """Find out before the run, and not after it, that its reports cannot be written."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        why = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise ConfigError(f"cannot write reports to {out}: {why}") from None
