"""The pytest plugin: targets as parameters, gates, and outcomes.

pytest imports this module in every project that has Kernelgate installed. So it stays light, and
does nothing until an option or a test that takes `device` asks for it.
"""

from collections.abc import Generator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import pytest

from kernelgate.plugin.fixtures import FIXTURES, RUNNER, TARGET
from kernelgate.pytest_private import is_parametrized_on, narrow_rewriting

if TYPE_CHECKING:
    from kernelgate.plugin.plain.exit_code import BareExitCode
    from kernelgate.plugin.runner import Runner

_OPTIONS = ("kg_config", "kg_target", "kg_level", "kg_seed", "kg_out", "kg_coverage")
_MARKERS = (
    "gate(*names): run only where these Kernelgate gates are open",
    "feature(*names): also count in these rows of Kernelgate's conformance table",
    "level(name): run only from this Kernelgate level up: quick, full, exhaustive",
    "draws(quick, full, exhaustive): a Kernelgate case for each `draw`; more with --budget",
    "only_on(*backends, reason): skip on other Kernelgate backends",
    "not_on(*backends, reason): skip on these Kernelgate backends",
    "case_timeout(seconds): the time that Kernelgate gives the whole case",
    "unchecked(*checks, reason): turn these of llvm's checks off, and say why",
)


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    add = parser.getgroup("kernelgate").addoption
    add("--kg-config", metavar="FILE", help="the Kernelgate config (default: ./kernelgate.yaml)")
    add("--kg-target", metavar="NAME", action="append", help="run on this target, and require it")
    add("--kg-level", choices=("quick", "full", "exhaustive"), help="default: quick")
    add("--kg-seed", metavar="N", type=int, help="the seed of the rng fixture (default: 0)")
    add("--kg-out", metavar="DIR", help="where the reports go (default: reports/latest)")
    add(
        "--kg-coverage",
        action="store_true",
        default=None,
        help="measure kernels' coverage, on llvm",
    )
    add("--kg-front-end", action="store_true", help="used by `kernelgate run`")
    _offer_fixtures(pluginmanager)


def _offer_fixtures(pluginmanager: pytest.PytestPluginManager) -> None:
    """A later plugin or conftest overrides our fixtures; give way to the earlier ones too."""
    offer = ModuleType("kernelgate-fixtures")
    for name, fixture in FIXTURES.items():
        others = (getattr(plugin, name, None) for plugin in pluginmanager.get_plugins())
        if not any(isinstance(other, type(fixture)) for other in others):
            setattr(offer, name, fixture)
    pluginmanager.register(offer)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # Rewriting the rest would cost each worker seconds, wherever no earlier run has cached it.
    narrow_rewriting(early_config, "kernelgate", ("suites", "testing"))
    options = early_config.known_args_namespace
    if options.kg_front_end:
        # Load none yet. A conftest that breaks during collection costs only its own suite.
        options.file_or_dir = [str(Path(__file__).parent)]
        options.pyargs = True  # Or pytest refuses `pytest_plugins` in one that is loaded late.


def pytest_configure(config: pytest.Config) -> None:
    for line in _MARKERS:
        config.addinivalue_line("markers", line)
    config.stash[RUNNER] = lambda: _runner_of(config)
    if config.option.kg_front_end or any(config.getoption(each) is not None for each in _OPTIONS):
        from kernelgate.plugin.activation import activate

        activate(config)
    elif not hasattr(config, "workerinput"):
        config.pluginmanager.register(_UntilFirstCase(config))


def _runner_of(config: pytest.Config) -> "Runner":
    from kernelgate.plugin.activation import runner_of

    return runner_of(config)


class _UntilFirstCase:
    """Under xdist, only a report tells the controller that a test took `device`."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._watcher: BareExitCode | None = None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "kernelgate") and not self._config.getoption("setuponly", False):
            from kernelgate.plugin.activation import watch_bare_run

            self._watcher = self._watcher or watch_bare_run(self._config)
            self._watcher.add(report)


@pytest.hookimpl(wrapper=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> Generator[None]:
    # After the other hooks, so that the target ends each id and a `device` parameter is seen.
    yield
    if TARGET in metafunc.fixturenames and not is_parametrized_on(metafunc, "device"):
        _runner_of(metafunc.config).collector.parametrize(metafunc)
