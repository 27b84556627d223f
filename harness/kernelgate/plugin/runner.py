"""Running cases. A pytest process has one device process for each target that it meets."""

from collections.abc import Generator
from dataclasses import replace

import pytest
from _pytest.runner import runtestprotocol

from kernelgate.device.api import Device
from kernelgate.device.host import DeviceHost
from kernelgate.plugin.collector import Collector
from kernelgate.plugin.markers import bar_case
from kernelgate.plugin.message import Message
from kernelgate.plugin.plan import Plan, Scope
from kernelgate.plugin.showing import show_verdict
from kernelgate.plugin.status import Attempt, describe_attempt
from kernelgate.results.model import Case, CaseKey, KernelSource, Status, TargetRecord
from kernelgate.results.targets import record_target


class Runner:
    def __init__(self, plan: Plan, collector: Collector) -> None:
        self.plan = plan
        self.collector = collector
        self._hosts = {target.name: DeviceHost(target) for target in plan.matrix.targets}
        self._records: dict[str, TargetRecord] = {}
        self._attempt = Attempt()
        self._abandoned = False

    def open_device(self, target: str) -> Device:
        return Device(self._hosts[target], self._attempt.evidence)

    def abandon(self) -> None:
        """Stop as soon as can be. Called from another thread."""
        self._abandoned = True
        for host in self._hosts.values():
            host.kill()

    def pytest_sessionstart(self) -> None:
        narrowed = self.plan.selection.keyword or self.plan.selection.cases
        if self.collector.scope is Scope.FRONT_END and not narrowed:
            for host in self._hosts.values():
                host.start_early()

    def pytest_sessionfinish(self) -> None:
        for host in self._hosts.values():
            host.stop()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> bool | None:
        if not self.collector.is_case(item):
            return None
        key = self.collector.key_of(item)
        for_pytest = self.collector.scope is not Scope.FRONT_END
        if for_pytest:
            item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        new_record = self._probe(key.target)
        case, attempt = self._run_case(item, nextitem, key)
        sources = {
            name: KernelSource(source.name, source.text)
            for name, source in attempt.evidence.sources.items()
            if name in case.sources
        }
        reports = attempt.reports
        Message(case, new_record, sources).attach_to(reports[-1])
        if not for_pytest:
            reports[-1].sections, reports[-1].longrepr = [], None
            item.ihook.pytest_runtest_logreport(report=reports[-1])
            return True
        exit_code_is_ours = self.collector.scope is Scope.ALL_TESTS
        show_verdict(case, self._records.get(key.target or ""), reports, exit_code_is_ours)
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(wrapper=True, trylast=True)  # Other wrappers' teardown needs their set-up.
    def pytest_runtest_setup(self) -> Generator[None]:
        if self._attempt.barred:
            pytest.skip(self._attempt.barred.message)
        yield

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.excinfo and self.collector.is_case(item):
            self._attempt.raised.append((call.excinfo.value, report))
        return report

    def _probe(self, target: str | None) -> TargetRecord | None:
        """The target's record, if this is its first case here."""
        if target is None or target in self._records:
            return None
        host = self._hosts[target]
        self._records[target] = record_target(host.target, host.discovery)
        return self._records[target]

    def _run_case(
        self, item: pytest.Item, nextitem: pytest.Item | None, key: CaseKey
    ) -> tuple[Case, Attempt]:
        earlier = self._hosts[key.target].history if key.target else ""
        case, attempt = self._try(item, nextitem, key)
        if case.status is Status.CRASH and earlier:
            # Damage can surface late, so the culprit may be a case that passed.
            again, _ = self._try(item, nextitem, key)
            if again.status is Status.CRASH:
                note = "It crashed again in a fresh process."
            else:
                result = "passed" if again.status is Status.PASS else f"ended as {again.status}"
                note = (
                    f"It {result} in a fresh process, so an earlier case may have done the damage."
                    f" The process that crashed had run:\n{earlier}"
                )
            duration = case.duration + again.duration
            case = replace(case, message=f"{case.message}\n{note}", duration=duration)
        return case, attempt

    def _try(
        self, item: pytest.Item, nextitem: pytest.Item | None, key: CaseKey
    ) -> tuple[Case, Attempt]:
        if self._abandoned:
            raise KeyboardInterrupt
        attempt = self._attempt = Attempt()
        record = self._records.get(key.target or "")
        attempt.barred = bar_case(item, record, self.plan.matrix.gate_names)
        try:
            attempt.reports = runtestprotocol(item, log=False, nextitem=nextitem)
        finally:
            self._attempt = Attempt()
        item._report_sections.clear()  # Or a second attempt would show the first one's output.
        if key.target and attempt.evidence.used:
            self._hosts[key.target].note_case(key.id)
        return describe_attempt(key, attempt), attempt
