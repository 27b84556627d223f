"""Regular expressions must mean the same on every Python that Kernelgate supports."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_no_group_is_possessive_or_atomic():
    """Debian 12's Python 3.11.2 matches them wrongly. llvm then found no function to check."""
    files = [file for name in ("harness", "suites") for file in (ROOT / name).rglob("*.py")]
    assert files
    assert [file for file in files if re.search(r"\)[*+?]\+|\(\?>", file.read_text())] == []
