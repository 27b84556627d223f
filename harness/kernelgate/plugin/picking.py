"""Which cases pytest's command line asks for one by one: by node id, or with `--lf`."""

from pathlib import Path

import pytest

from kernelgate.results.model import CaseKey


class Picks:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        parts = (argument.partition("::") for argument in config.args)
        self._named: set[tuple[Path, str]] = {
            ((config.invocation_params.dir / path).resolve(), test)
            for path, _, test in parts
            if test
        }

    def names(self, item: pytest.Item, key: CaseKey) -> bool:
        """Whether a node id names this very case, with or without its target."""
        tests = (item.nodeid.partition("::")[2], key.id.partition("::")[2])
        return bool(self._named) and any((item.path.resolve(), t) in self._named for t in tests)

    def means(self) -> tuple[str, ...]:
        """Ask after collection: `--lf` runs everything if it finds no earlier failure."""
        memory = self._config.pluginmanager.get_plugin("lfplugin")
        found = getattr(memory, "_previously_failed_count", None)
        by_lf = found and self._config.getoption("lf", False)
        return (*(["node id"] if self._named else []), *(["--lf"] if by_lf else []))
