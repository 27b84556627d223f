"""All of pytest's private names that Kernelgate uses. Check them before allowing a newer pytest."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import ModuleType

import pytest
from _pytest.config.findpaths import locate_config
from _pytest.mark.expression import Expression
from _pytest.outcomes import Skipped
from _pytest.runner import runtestprotocol
from _pytest.skipping import xfailed_key

from kernelgate.errors import CompileOnly


class CompileOnlySkip(CompileOnly, Skipped):
    """As a skip, it passes cleanly through fixtures, xfail and other plugins."""


class Module(pytest.Module):
    """A test file whose subclass decides how it is imported."""

    def load(self) -> ModuleType:
        module: ModuleType = super()._getobj()  # type: ignore[no-untyped-call]
        return module

    def _getobj(self) -> ModuleType:
        return self.load()


def run_unreported(item: pytest.Item, following: pytest.Item | None) -> list[pytest.TestReport]:
    """The reports of set-up, call and teardown. The item can then be run again."""
    reports = runtestprotocol(item, log=False, nextitem=following)
    item._report_sections.clear()  # Or a second attempt would show the first one's output.
    return reports


def shares_fixtures(item: pytest.Item) -> bool:
    """Whether a fixture that outlives this running test is set up."""
    stack = dict(item.session._setupstate.stack)
    # Each node's first finalizer is its own `teardown`.
    return any(len(finalizers) > 1 for node, (finalizers, _) in stack.items() if node is not item)


def tear_down_all(session: pytest.Session) -> None:
    session._setupstate.teardown_exact(None)


def narrow_rewriting(config: pytest.Config, package: str, parts: Sequence[str]) -> None:
    """pytest rewrites the asserts in all of a plugin's package. Leave it only these parts."""
    marked: set[str] = getattr(config.pluginmanager.rewrite_hook, "_must_rewrite", set())
    marked.discard(package)
    marked.update(f"{package}.{part}" for part in parts)


def skip_at_the_test(reason: str) -> BaseException:
    """A skip that pytest shows at the test's line, not at ours."""
    return pytest.skip.Exception(reason, _use_item_location=True)


def strictly_expects(item: pytest.Item, error: type[Exception]) -> bool:
    """Whether xfail(strict=True, raises=error) applied to its last run."""
    xfail = item.stash.get(xfailed_key, None)
    return bool(xfail and xfail.strict and xfail.raises in (error, (error,)))


def is_parametrized_on(metafunc: pytest.Metafunc, name: str) -> bool:
    return any(name in call.params for call in metafunc._calls[:1])


def drop_parameters(
    metafunc: pytest.Metafunc, unwanted: Callable[[Iterable[pytest.Mark]], bool]
) -> None:
    kept = [call for call in metafunc._calls if not unwanted(call.marks)]
    # With no call left, pytest would take the test for one without parameters.
    metafunc._calls = kept or metafunc._calls[:1]


def parameter_ids(item: pytest.Function) -> list[str]:
    """One for each call of `parametrize`."""
    return list(item.callspec._idlist)


def reruns_last_failed(config: pytest.Config) -> bool:
    """Ask after collection: `--lf` runs everything if it finds no earlier failure."""
    memory = config.pluginmanager.get_plugin("lfplugin")
    return bool(getattr(memory, "_previously_failed_count", 0) and config.getoption("lf", False))


def compile_expression(text: str) -> Callable[[str], bool]:
    """An expression of `-k`, as a test of a text in lower case. Raises SyntaxError."""
    expression = Expression.compile(text)
    return lambda words: expression.evaluate(lambda name, /, **_: name.casefold() in words)


def settings_for(folder: Path) -> tuple[Path, dict[str, object]]:
    """The folder of the settings file that pytest would read there, and its values."""
    root, _, values, _ = locate_config(folder, [folder])
    return root or folder, {name: each.value for name, each in values.items()}
