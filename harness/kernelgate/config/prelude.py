"""A target's `prelude`: a header that comes before every program."""

import os
from dataclasses import dataclass
from pathlib import Path

from kernelgate.config import limits
from kernelgate.config.textfile import read_text
from kernelgate.errors import ConfigError


@dataclass(frozen=True)
class Prelude:
    #: Read with the config, so that a worker on another machine needs no file.
    text: str
    #: None if the config holds the text.
    path: Path | None = None

    @property
    def name(self) -> str:
        """What a compiler's log calls it."""
        return self.path.name if self.path else "prelude.h"


def read_prelude(written: str, folder: Path) -> Prelude:
    """`written` is a path from `folder`, or else the header itself."""
    if "\n" in written.strip() or written.lstrip().startswith("#"):
        return Prelude(written)
    path = folder / os.path.expanduser(written.strip())  # noqa: PTH111
    if not os.path.isfile(path):  # noqa: PTH113
        hint = "; a header's text needs several lines, or '#' first" * (";" in written)
        raise ConfigError(f"the prelude {path} is not a file{hint}")
    return Prelude(read_text(path, limits.PRELUDE_MEGABYTES, language="C"), path)
