"""Which cases there are, and their ids. It depends on the plan alone, never on hardware."""

from collections.abc import Generator
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from kernelgate.config.bundled import SUITES
from kernelgate.config.model import Suite
from kernelgate.piglit.header import is_piglit_file
from kernelgate.plugin import fixtures
from kernelgate.plugin.draws import extra_draw, is_draw
from kernelgate.plugin.modules import BundledModule, UserModule, allow_imports_from
from kernelgate.plugin.piglit_file import PiglitFile
from kernelgate.plugin.selection import Chooser, Picks
from kernelgate.plugin.status import describe_collection
from kernelgate.results.model import CaseKey
from kernelgate.run.messages import Listing, Message
from kernelgate.run.plan import Plan, Scope

_KEY = pytest.StashKey[CaseKey]()


class Collector:
    def __init__(self, config: pytest.Config, plan: Plan, scope: Scope) -> None:
        self.scope = scope
        self._done = plan.done
        self._budget = plan.budget
        self._named = frozenset(plan.selection.cases)
        self._list_deeper = not all(entry.bundled for entry in plan.matrix.known)
        self._deeper: list[CaseKey] = []
        self._chosen: list[pytest.Item] = []
        self._chooser = Chooser(plan, use_keyword=scope is Scope.FRONT_END)
        self.suites = [_local(suite) for suite in plan.matrix.suites]
        self._accounted_for: set[Path] = set()
        if scope is Scope.FRONT_END or not plan.selection.suites:
            config.args = [str(suite.path) for suite in self.suites]
        if scope is Scope.FRONT_END:
            for suite in self.suites:
                if not suite.bundled:
                    allow_imports_from(suite.folder)
        self._picks = Picks(config)
        self._path_id = cache(self._find_path_id)

    def key_of(self, node: pytest.Item | pytest.Collector) -> CaseKey:
        if _KEY not in node.stash:
            names = [each.name for each in node.listchain() if each.path == node.path][1:]
            case_id = "::".join([self._path_id(node.path), *names])
            callspec = getattr(node, "callspec", None)
            target = callspec.params.get(fixtures.TARGET) if callspec else None
            if callspec and target:
                own = "-".join(callspec._idlist[:-1])
                case_id = case_id.removesuffix(f"[{callspec.id}]") + (f"[{own}]" if own else "")
            node.stash[_KEY] = CaseKey(case_id, target)
        return node.stash[_KEY]

    def drop_deeper_parameters(self, metafunc: pytest.Metafunc) -> None:
        """Making their items, only to deselect them, would be most of a quick run's collection."""
        if self.scope is Scope.FRONT_END and not (self._list_deeper or self._chooser.names_cases):
            kept = [call for call in metafunc._calls if not self._chooser.are_deeper(call.marks)]
            # With no call left, pytest would take the test for one without parameters.
            metafunc._calls = kept or metafunc._calls[:1]

    def is_case(self, item: pytest.Item) -> bool:
        return self.scope is not Scope.DEVICE_TESTS or self.key_of(item).target is not None

    def is_extra(self, item: pytest.Item) -> bool:
        """Whether it runs only while the budget lasts."""
        if not self._budget or extra_draw(item) is None:
            return False
        return self.key_of(item).id not in self._named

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
        bundled = module_path.resolve().is_relative_to(SUITES.resolve())
        if self.scope is not Scope.FRONT_END:
            plain = BundledModule if bundled else pytest.Module
            if self.scope is Scope.ALL_TESTS and parent.config.rootpath not in module_path.parents:
                # pytest's own id for it would lack the folder: not unique, and not runnable.
                return plain.from_parent(parent, path=module_path, nodeid=str(module_path))
            return plain.from_parent(parent, path=module_path) if bundled else None
        # xdist compares node ids between workers, whose installations may lie in other folders.
        kind = BundledModule if bundled else UserModule
        return kind.from_parent(parent, path=module_path, nodeid=self._path_id(module_path))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> PiglitFile | None:
        if self.scope is Scope.DEVICE_TESTS or not is_piglit_file(file_path):
            return None
        nodeid = self._path_id(file_path) if self.scope is Scope.FRONT_END else None
        return PiglitFile.from_parent(parent, path=file_path, nodeid=nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if not report.passed:
            self._accounted_for.add(collector.path)
            Message(describe_collection(self.key_of(collector), report)).attach_to(report)
        return report

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        """pytest's `-k` then matches gates, as that of `kernelgate run` does."""
        if self.scope is not Scope.FRONT_END and self.is_case(item):
            gates = (str(name) for mark in item.iter_markers("gate") for name in mark.args)
            item.extra_keyword_matches.update(gates)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        if self.scope is Scope.FRONT_END:
            self._report_empty_suites(config, items)
        seen: dict[CaseKey, pytest.Item] = {}
        dropped = []
        for item in filter(self.is_case, items):
            key = self.key_of(item)
            if (first := seen.setdefault(key, item)) is not item:
                raise pytest.UsageError(
                    f"two tests have the id {key.id}: in {first.path} and in {item.path}"
                )
            extra = self.is_extra(item)
            wanted = self._chooser.wants(item, key, self._picks.names(item, key), extra)
            if wanted and not extra:
                self._chosen.append(item)
            elif self._list_deeper and self._chooser.is_deeper(item):
                self._deeper.append(key)
            if not wanted or key in self._done:
                dropped.append(item)
        if dropped:
            config.hook.pytest_deselected(items=dropped)
            unwanted = set(map(id, dropped))
            items[:] = [item for item in items if id(item) not in unwanted]
        if self._budget:  # By number, so that tests and targets share the time.
            items.sort(key=lambda item: (self.is_extra(item) and extra_draw(item)) or 0)

    def _report_empty_suites(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        paths = self._accounted_for | {item.path for item in items}
        for suite in self.suites:
            if not any(p.is_relative_to(suite.path) or p in suite.path.parents for p in paths):
                why = f"the suite {suite.name} has no test_* function in a test_*.py file"
                why += ", and no file with a piglit header"
                report = pytest.CollectReport(suite.name, "failed", why, [])
                Message(describe_collection(CaseKey(suite.name, None), report)).attach_to(report)
                config.hook.pytest_collectreport(report=report)

    def listing(self, to_run: list[pytest.Item]) -> Listing:
        """Those and the ones already done, by node id, in the order of a whole run."""
        live = set(to_run)
        chosen = [each for each in self._chosen if each in live or self.key_of(each) in self._done]
        cases = {item.nodeid: self.key_of(item) for item in (*chosen, *to_run)}
        regular = [item for item in to_run if not self.is_extra(item)]
        return Listing(
            cases,
            case_list_hash=self._chooser.case_list_hash,
            deeper=tuple(self._deeper),
            picked_by=self._picks.means(),
            extra=len(to_run) - len(regular),
            drawn=tuple(self.key_of(item) for item in regular if is_draw(item)),
        )


def _local(suite: Suite) -> Suite:
    """A worker on another machine has the bundled suites in its own installation."""
    if not suite.bundled or suite.path.is_relative_to(SUITES.resolve()):
        return suite
    file = suite.path.name if suite.path.suffix == ".py" else ""
    return replace(suite, path=SUITES.resolve() / suite.name / file)
