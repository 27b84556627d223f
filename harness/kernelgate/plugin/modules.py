"""Importing test files so that no two can be mistaken for each other."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from kernelgate.config.bundled import SUITES
from kernelgate.plugin.fixtures import FIXTURES
from kernelgate.pytest_private import Module


class BundledModule(Module):
    """Imported as `kernelgate.suites.NAME`, since a bare `random` or `builtins` would clash."""

    # A project's own patterns for the names of tests are for its own files.
    def funcnamefilter(self, name: str) -> bool:
        return name.startswith("test")

    def classnamefilter(self, name: str) -> bool:
        return name.startswith("Test")

    def load(self) -> ModuleType:
        parts = self.path.resolve().relative_to(SUITES.resolve()).with_suffix("").parts
        module = import_module(".".join(("kernelgate.suites", *parts)))
        # A project's conftest reaches into a virtual environment inside the project.
        vars(module).update(FIXTURES)
        return module


class UserModule(Module):
    """It can import the files beside it, as under pytest's default import mode."""

    def load(self) -> ModuleType:
        allow_imports_from(self.path.parent)
        try:
            module = super().load()
        except SystemExit as error:
            raise self.CollectError(f"importing it called sys.exit({error.code!r})") from None
        if not (module.__file__ and self.path.samefile(module.__file__)):
            raise self.CollectError(
                f"{self.path} and {module.__file__} are both the module {module.__name__};"
                " rename one of their packages"
            )
        return module


def allow_imports_from(folder: Path) -> None:
    while (folder / "__init__.py").is_file():
        folder = folder.parent
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
