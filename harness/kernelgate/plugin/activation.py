"""Setting up a pytest process as a controller, a worker, or both."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from kernelgate.backends import descriptors
from kernelgate.config.model import Suite
from kernelgate.config.suites import named_within, suite_at
from kernelgate.errors import ConfigError
from kernelgate.plugin.case_timeout import CaseTimer
from kernelgate.plugin.plain.exit_code import BareExitCode
from kernelgate.results.model import Level, Selection
from kernelgate.run.plan import Invocation, Matrix, Plan
from kernelgate.run.recorder import Recorder
from kernelgate.run.xdist import ControllerLink, WorkerLink

if TYPE_CHECKING:
    from kernelgate.plugin.runner import Runner

_RUNNER: pytest.StashKey[Runner] = pytest.StashKey()
#: With these options pytest runs no test, so the last run's reports stay.
_ONLY_LOOKING = (
    *("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test"),
    *("cacheshow", "markers", "help", "version"),
)


class _ForgetReports:
    """pytest keeps every report for its own summary, which `kernelgate run` never shows."""

    def __init__(self, config: pytest.Config) -> None:
        self._plugins = config.pluginmanager

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self) -> None:
        if terminal := self._plugins.get_plugin("terminalreporter"):
            terminal.stats.clear()


def activate(config: pytest.Config) -> None:
    """For a run that asked for Kernelgate by an option."""
    if config.option.kg_front_end:
        config.pluginmanager.register(_ForgetReports(config))
    if hasattr(config, "workerinput"):
        link = WorkerLink(config.workerinput)
        if config.option.kg_front_end and config.workerinput["workercount"] > 1:
            # The workers fill the cores, and numpy would start a thread for each in all of them.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        runner = _start_runner(config, link.plan, _invocation(config), link.stack_file)
        runner.on_collected = lambda listing: link.send(runner.discover(listing, link.foreign))
        runner.on_progress = link.send_progress
        runner.was_taken_back = link.queue.pass_over
        config.pluginmanager.register(link.queue)
        link.on_hang_up(runner.abandon)
        config.pluginmanager.register(link)
        return
    plugins = config.pluginmanager.get_plugins()
    recorder = next((each for each in plugins if isinstance(each, Recorder)), None)
    if recorder:
        on_collected = recorder.expect
    else:
        from kernelgate.plugin.plain.reports import Reporting

        config.option.continue_on_collection_errors = True
        recorder = Recorder(_plan_from_options(config))
        config.pluginmanager.register(recorder)
        on_collected = recorder.expect
        if not any(config.getoption(name, None) for name in _ONLY_LOOKING):
            reporting = Reporting(config, recorder)
            config.pluginmanager.register(reporting)
            on_collected = reporting.expect
    if (
        config.getoption("tx", None)
        and config.option.dist != "no"
        and not config.option.collectonly
    ):
        config.pluginmanager.register(ControllerLink(recorder, on_collected))
        return
    runner = _start_runner(config, recorder.plan, _invocation(config))
    runner.on_collected = on_collected
    runner.on_progress = recorder.progress


def runner_of(config: pytest.Config) -> Runner:
    """Without any option, the first test that needs a runner starts one."""
    if _RUNNER not in config.stash:
        _start_runner(config, _plan_from_options(config), Invocation.BARE_PYTEST)
    return config.stash[_RUNNER]


def watch_bare_run(config: pytest.Config) -> BareExitCode:
    watcher = BareExitCode(_plan_from_options(config).matrix)
    config.pluginmanager.register(watcher)
    return watcher


def _invocation(config: pytest.Config) -> Invocation:
    return Invocation.COMMAND if config.option.kg_front_end else Invocation.PYTEST_WITH_OPTIONS


def _start_runner(
    config: pytest.Config, plan: Plan, invocation: Invocation, stack_file: Path | None = None
) -> Runner:
    # These bring numpy, which a controller does without.
    from kernelgate.plugin.collector import Collector
    from kernelgate.plugin.runner import Runner

    timer = CaseTimer(config, stack_file)
    runner = config.stash[_RUNNER] = Runner(plan, Collector(config, plan, invocation), timer)
    config.pluginmanager.register(timer)
    config.pluginmanager.register(runner.collector)
    config.pluginmanager.register(runner)
    return runner


def _plan_from_options(config: pytest.Config) -> Plan:
    from kernelgate.matrix import load_matrix

    option = config.option
    targets = tuple(option.kg_target or ())
    named_paths = config.args_source is pytest.Config.ArgsSource.ARGS or not option.kg_config
    try:
        matrix = load_matrix(
            Path(option.kg_config) if option.kg_config else None,
            descriptors(),
            targets=targets,
            environ=os.environ,
            cwd=config.invocation_params.dir,
            target_flag="--kg-target",
        )
    except ConfigError as error:
        raise pytest.UsageError(f"kernelgate: {error}") from None
    paths = [arg.partition("::")[0] for arg in config.args] if named_paths else []
    suites = _suites_at(paths, config.invocation_params.dir, matrix.suites)
    if suites:
        matrix = replace(matrix, suites=tuple(dict.fromkeys(suites.values())))
    if option.kg_coverage:
        matrix = matrix.with_coverage()
    return Plan(
        _without_systems(matrix),
        config=option.kg_config or "",
        selection=Selection(targets, tuple(suites), option.keyword),
        level=Level(option.kg_level or Level.QUICK),
        seed=option.kg_seed or 0,
    )


def _without_systems(matrix: Matrix) -> Matrix:
    if not matrix.systems:
        return matrix
    names = ", ".join(system.name for system in matrix.systems)
    note = f"Systems run only under `kernelgate run`, so pytest leaves out: {names}."
    if not matrix.suites:
        raise pytest.UsageError(f"kernelgate: {note} The config has no suites.")
    return replace(matrix, systems=(), notes=(*matrix.notes, note))


def _suites_at(paths: Sequence[str], cwd: Path, configured: Sequence[Suite]) -> dict[str, Suite]:
    """By path. A test in one of the config's suites has its usual id, however pytest reaches it."""
    named = {path: suite_at((cwd / path).resolve()) for path in paths}
    inner = {
        os.path.relpath(suite.path, cwd): suite
        for suite in configured
        if not suite.bundled and any(each.path in suite.path.parents for each in named.values())
    }
    return inner | {path: named_within(configured, each) for path, each in named.items()}
