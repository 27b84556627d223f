"""The settings of a project's pytest that add tests. Those that could drop one are not read."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import pytest
from _pytest.config.findpaths import locate_config

from kernelgate.errors import ConfigError

#: With pytest's defaults, which always apply.
_NAMING = {
    "python_files": ["test_*.py", "*_test.py"],
    "python_classes": ["Test"],
    "python_functions": ["test"],
}


def naming_arguments(folders: Sequence[Path]) -> list[str]:
    """Arguments that make pytest find, and import, what it would in these folders by itself."""
    settings = {name: list(default) for name, default in _NAMING.items()}
    settings["pythonpath"] = []
    for folder in folders:
        try:
            root, _, found, _ = locate_config(folder, [folder])
            for name in settings.keys() & found.keys():
                value = found[name].value
                words = map(str, value) if isinstance(value, list) else shlex.split(str(value))
                settings[name] += [
                    str(root / w) if root and name == "pythonpath" else w for w in words
                ]
        except (pytest.UsageError, pytest.fail.Exception, ValueError) as error:
            raise ConfigError(f"cannot read pytest's settings for {folder}: {error}") from None
    return [
        f"--override-ini={name}={shlex.join(dict.fromkeys(words))}"
        for name, words in settings.items()
        if words
    ]
