"""Which cases there are, and their ids. It depends on the plan alone, never on hardware."""

from collections.abc import Generator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from kernelgate.config.bundled import SUITES, is_bundled
from kernelgate.config.model import Suite
from kernelgate.piglit.header import is_piglit_file
from kernelgate.plugin.draws import add_draws, draw_of
from kernelgate.plugin.fixtures import RECORDED, TARGET
from kernelgate.plugin.kernel_file import KernelFileModule
from kernelgate.plugin.markers import features_of
from kernelgate.plugin.modules import BundledModule, UserModule, allow_imports_from
from kernelgate.plugin.piglit_file import PiglitFile
from kernelgate.plugin.selection import CaseFilter, NodeIds
from kernelgate.plugin.status import describe_collection
from kernelgate.pytest_private import drop_parameters, parameter_ids
from kernelgate.recording.folder import CONTENTS, INDEX, is_recording
from kernelgate.results.model import CaseKey
from kernelgate.run.messages import FinishedCase, Listing
from kernelgate.run.plan import Invocation, Plan

_KEY = pytest.StashKey[CaseKey]()


class Collector:
    def __init__(self, config: pytest.Config, plan: Plan, invocation: Invocation) -> None:
        self.invocation = invocation
        self._plan = plan
        self._has_draws = False
        self._list_deeper = not all(entry.bundled for entry in plan.matrix.known)
        self._deeper: list[CaseKey] = []
        self._chosen: list[pytest.Item] = []
        self._filter = CaseFilter(plan, use_keyword=invocation is Invocation.COMMAND)
        self.suites = [_local(suite) for suite in plan.matrix.suites]
        self._kernels = {each.path: each.flags for suite in self.suites for each in suite.kernels}
        self._kernel_folders = {folder for path in self._kernels for folder in path.parents}
        self._accounted_for: set[Path] = set()
        if invocation is Invocation.COMMAND or not plan.selection.suites:
            config.args = [str(suite.path) for suite in self.suites]
        if invocation is Invocation.COMMAND:
            for suite in self.suites:
                if not (suite.bundled or suite.kernels or is_recording(suite.folder)):
                    allow_imports_from(suite.folder)
        self._node_ids = NodeIds(config)
        self._path_id = cache(self._find_path_id)

    def key_of(self, node: pytest.Item | pytest.Collector) -> CaseKey:
        if _KEY not in node.stash:
            names = [each.name for each in node.listchain() if each.path == node.path][1:]
            case_id = "::".join([self._path_id(node.path), *names])
            callspec = getattr(node, "callspec", None)
            target = callspec.params.get(TARGET) if callspec else None
            if callspec and RECORDED in callspec.params:
                case_id = callspec.params[RECORDED].case_id
            elif isinstance(node.parent, KernelFileModule):
                case_id = self._path_id(node.path)
            elif isinstance(node, pytest.Function) and target:
                own = "-".join(parameter_ids(node)[:-1])
                case_id = case_id.removesuffix(f"[{node.callspec.id}]") + (
                    f"[{own}]" if own else ""
                )
            node.stash[_KEY] = CaseKey(case_id, target)
        return node.stash[_KEY]

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        """Make a case for each draw and target of a test that takes `device`."""
        add_draws(metafunc, self._plan)
        own_list = self.invocation is Invocation.COMMAND
        if own_list and not (self._list_deeper or self._filter.names_cases):
            # Making their items, only to deselect them, would be most of a quick run's collection.
            drop_parameters(metafunc, self._filter.are_deeper)
        if getattr(metafunc.function, "is_hypothesis_test", False):
            _suit_hypothesis_to_a_device(metafunc.function)
        names = [target.name for target in self._plan.matrix.targets]
        metafunc.parametrize(TARGET, names, indirect=True)

    def is_case(self, item: pytest.Item) -> bool:
        return self.invocation is not Invocation.BARE_PYTEST or self.key_of(item).target is not None

    def features_of(self, item: pytest.Item) -> tuple[str, ...]:
        if self.key_of(item).target is None:
            return ()
        gate_names = self._plan.matrix.gate_names
        return features_of(item.iter_markers(), gate_names, is_bundled(item.path))

    def _find_path_id(self, path: Path) -> str:
        for candidate in (path, path.resolve()):
            for suite in self.suites:
                if candidate.is_relative_to(suite.path):
                    return (suite.name / candidate.relative_to(suite.folder)).as_posix()
        return f"{path.parent.name}/{path.name}" if path.is_file() else path.name

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(
        self, module_path: Path, parent: pytest.Collector
    ) -> pytest.Module | None:
        bundled = is_bundled(module_path)
        if self.invocation is not Invocation.COMMAND:
            plain = BundledModule if bundled else pytest.Module
            if (
                self.invocation is Invocation.PYTEST_WITH_OPTIONS
                and parent.config.rootpath not in module_path.parents
            ):
                # pytest's own id for it would lack the folder: not unique, and not runnable.
                return plain.from_parent(parent, path=module_path, nodeid=str(module_path))
            return plain.from_parent(parent, path=module_path) if bundled else None
        # xdist compares node ids between workers, whose installations may lie in other folders.
        kind = BundledModule if bundled else UserModule
        return kind.from_parent(parent, path=module_path, nodeid=self._path_id(module_path))

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if self._is_only_built(collection_path):
            return not (collection_path in self._kernels or collection_path in self._kernel_folders)
        # A recording may have many thousands of files there.
        return (collection_path.name == CONTENTS and is_recording(collection_path.parent)) or None

    def _is_only_built(self, path: Path) -> bool:
        return any(suite.kernels and path.is_relative_to(suite.path) for suite in self.suites)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collect_directory(self, path: Path, parent: pytest.Collector) -> pytest.Dir | None:
        """pytest would import the `__init__.py` of a package that holds kernel files."""
        tested = (suite.path for suite in self.suites if not suite.kernels)
        if path not in self._kernel_folders or any(each.is_relative_to(path) for each in tested):
            return None
        return pytest.Dir.from_parent(parent, path=path)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        nodeid = self._path_id(file_path) if self.invocation is Invocation.COMMAND else None
        if file_path in self._kernels and self.invocation is not Invocation.BARE_PYTEST:
            module: KernelFileModule = KernelFileModule.from_parent(
                parent, path=file_path, nodeid=nodeid
            )
            module.flags = self._kernels[file_path]
            return module
        # Among a user's tests, a file of this name may be anything.
        is_index = file_path.name == INDEX and (
            (file_path.parent / CONTENTS).is_dir()
            or any(file_path.parent == suite.path for suite in self.suites)
        )
        if self.invocation is Invocation.BARE_PYTEST or not (is_index or is_piglit_file(file_path)):
            return None
        if is_index:
            from kernelgate.plugin.recording_file import RecordingFile  # It is slow to import.

            return RecordingFile.from_parent(parent, path=file_path, nodeid=nodeid, plan=self._plan)
        return PiglitFile.from_parent(parent, path=file_path, nodeid=nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if not report.passed:
            self._accounted_for.add(collector.path)
            FinishedCase(describe_collection(self.key_of(collector), report)).attach_to(report)
        return report

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        """pytest's `-k` then matches gates, as that of `kernelgate run` does."""
        if self.invocation is not Invocation.COMMAND and self.is_case(item):
            gates = (str(name) for mark in item.iter_markers("gate") for name in mark.args)
            item.extra_keyword_matches.update(gates)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        if self.invocation is Invocation.COMMAND and not self._plan.recorded_on:
            self._report_empty_suites(config, items)
        seen: dict[CaseKey, pytest.Item] = {}
        dropped = []
        for item in filter(self.is_case, items):
            key = self.key_of(item)
            if (first := seen.setdefault(key, item)) is not item:
                raise pytest.UsageError(
                    f"two tests have the id {key.id}: in {first.path} and in {item.path}"
                )
            wanted = self._node_ids.names(item, key) or self._filter.selects(item, key)
            is_draw = wanted and draw_of(item) is not None
            self._has_draws |= is_draw
            wanted = (is_draw if self._plan.round else wanted) and self._filter.in_shard(key)
            if wanted:
                self._chosen.append(item)
            elif self._list_deeper and self._filter.is_deeper(item):
                self._deeper.append(key)
            if not wanted or key in self._plan.done:
                dropped.append(item)
        if dropped:
            config.hook.pytest_deselected(items=dropped)
            unwanted = set(map(id, dropped))
            items[:] = [item for item in items if id(item) not in unwanted]
        if self._plan.round:  # By number, so that tests and targets share the time.
            items.sort(key=lambda item: draw_of(item) or 0)

    def _report_empty_suites(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        paths = self._accounted_for | {item.path for item in items}
        for suite in self.suites:
            if not any(p.is_relative_to(suite.path) or p in suite.path.parents for p in paths):
                why = f"the suite {suite.name} has no test_* function in a test_*.py file"
                why += ", and no file with a piglit header"
                report = pytest.CollectReport(suite.name, "failed", why, [])
                FinishedCase(describe_collection(CaseKey(suite.name, None), report)).attach_to(
                    report
                )
                config.hook.pytest_collectreport(report=report)

    def listing(self, to_run: list[pytest.Item]) -> Listing:
        """Those and the ones already done, by node id, in the order of a whole run."""
        live = set(to_run)
        chosen = [
            each for each in self._chosen if each in live or self.key_of(each) in self._plan.done
        ]
        cases = {item.nodeid: self.key_of(item) for item in (*chosen, *to_run)}
        by_id = {self.key_of(item).id: item for item in (*chosen, *to_run)}
        return Listing(
            cases,
            case_list_hash=self._filter.case_list_hash,
            deeper=tuple(self._deeper),
            picked_by=self._node_ids.means(),
            has_draws=self._has_draws,
            drawn=tuple(self.key_of(item) for item in to_run if draw_of(item) is not None),
            features={key: own for key, item in by_id.items() if (own := self.features_of(item))},
            bundled=any(is_bundled(item.path) for item in by_id.values()),
        )


def _local(suite: Suite) -> Suite:
    """A worker on another machine has the bundled suites in its own installation."""
    if not suite.bundled or suite.path.is_relative_to(SUITES.resolve()):
        return suite
    file = suite.path.name if suite.path.suffix == ".py" else ""
    return replace(suite, path=SUITES.resolve() / suite.name / file)


def _suit_hypothesis_to_a_device(test: Any) -> None:
    """All examples share the case's device, and the first one waits for the compiler.

    Hypothesis has no public way to change the settings of a test that is already decorated.
    """
    from hypothesis import HealthCheck, settings

    function = getattr(test, "__func__", test)
    own = function._hypothesis_internal_use_settings
    shared = {HealthCheck.function_scoped_fixture, HealthCheck.differing_executors}
    function._hypothesis_internal_use_settings = settings(
        own,
        suppress_health_check=list({*own.suppress_health_check, *shared}),
        deadline=None if own.deadline == settings().deadline else own.deadline,
    )
