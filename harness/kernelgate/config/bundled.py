"""Where the bundled suites and configs are."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries both folders inside the package; a checkout has them at its top.
_ROOT = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent.parent

SUITES = _ROOT / "suites"
CONFIGS = _ROOT / "configs"
DEFAULT_CONFIG = CONFIGS / "default.yaml"


@cache
def is_bundled(test_file: Path) -> bool:
    """The path decides, since a user's suite may have a bundled one's name."""
    return test_file.resolve().is_relative_to(SUITES.resolve())


def bundled_config_names() -> list[str]:
    return sorted(file.stem for file in CONFIGS.glob("*.yaml"))


def bundled_suite_names() -> list[str]:
    return sorted({test.parent.name for test in SUITES.glob("*/test_*.py")})


def default_suite_names() -> list[str]:
    """A suite whose folder holds `optional.txt`, which says why, runs only when it is named."""
    return [name for name in bundled_suite_names() if not (SUITES / name / "optional.txt").exists()]
