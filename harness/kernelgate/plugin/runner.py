"""Running cases. A pytest process has one device process for each target that it meets."""

import gc
import platform
import time
from collections import Counter
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial

import pytest

from kernelgate.backends import descriptors
from kernelgate.config.bundled import is_bundled
from kernelgate.config.model import Target
from kernelgate.device.api import Device
from kernelgate.device.dependencies import UNKNOWN, Dependencies, watch_this_process
from kernelgate.device.host import DeviceHost
from kernelgate.errors import BuildError, ConfigError
from kernelgate.known.matching import Baseline
from kernelgate.plugin.case_timeout import CaseTimer
from kernelgate.plugin.collector import Collector
from kernelgate.plugin.kernels import coverage_of, kernels_of, sources_of
from kernelgate.plugin.markers import case_timeout_of, skip_reason_of, unchecked_of
from kernelgate.plugin.modules import UserModule
from kernelgate.plugin.plain.debugger import Hush, at_the_prompt, start_in_the_test
from kernelgate.plugin.plain.outcomes import show_verdict
from kernelgate.plugin.second_look import Tried, run_carefully
from kernelgate.plugin.status import Execution, describe_execution
from kernelgate.pytest_private import (
    CompileOnlySkip,
    run_unreported,
    skip_at_the_test,
    strictly_expects,
)
from kernelgate.results.attempts import Attempts
from kernelgate.results.model import CaseKey, Status, TargetRecord, Unchecked
from kernelgate.run.messages import FinishedCase, Listing
from kernelgate.run.plan import Invocation, Plan, hash_suites
from kernelgate.run.selection import SkipReason
from kernelgate.run.targets import record_target
from kernelgate.toolchain.eviction import size_limit

#: An error counts if no new process could be had.
_DEATHS = (Status.CRASH, Status.TIMEOUT, Status.ERROR)
#: The least time between two reports of a case's progress, and before its first.
_PROGRESS_SECONDS = 0.25


def _group_of(item: pytest.Item) -> str:
    mark = item.get_closest_marker("xdist_group")
    return str(mark.args[0] if mark.args else mark.kwargs.get("name", "default")) if mark else ""


class Runner:
    def __init__(self, plan: Plan, collector: Collector, timer: CaseTimer) -> None:
        try:
            size_limit()  # Or only the cases that miss the cache would tell of a bad value.
        except ConfigError as error:
            raise pytest.UsageError(f"kernelgate: {error}") from None
        #: Told when collection ends.
        self.on_collected: Callable[[Listing], None] = lambda listing: None
        #: Told now and then how far a long case has come.
        self.on_progress: Callable[[CaseKey, float], None] = lambda key, share: None
        #: Asked before each case: whether another worker has taken it.
        self.was_taken_back: Callable[[pytest.Item], bool] = lambda item: False
        self.plan = plan
        self.collector = collector
        self._timer = timer
        self._hosts = {target.name: DeviceHost(target) for target in plan.matrix.targets}
        for host in self._hosts.values():
            host.on_wait = timer.extend
        self._records: dict[str, TargetRecord] = {}
        self._introduced: set[str] = set()
        self._baseline = Baseline(plan.matrix.known)
        self._reads, self._root = watch_this_process(), plan.root
        self._deaths: Counter[str] = Counter()
        self._execution = Execution()
        self._hush = Hush()
        self._first_try = True
        self._abandoned = False

    def open_device(self, target: str) -> Device:
        return Device(self._hosts[target], self._execution.evidence)

    def use_host(self, host: DeviceHost) -> None:
        """In place of the one that its target has."""
        self._hosts[host.target.name].stop()
        self._hosts[host.target.name] = host

    def case_id(self, item: pytest.Item) -> str:
        return self.collector.key_of(item).id

    def discover(self, listing: Listing, foreign: bool) -> Listing:
        """On a `foreign` worker, only a look can tell which targets are here."""
        wanted = {key.target for key in listing.cases.values()}
        hosts = [host for name, host in self._hosts.items() if name in wanted]
        hosts = [host for host in hosts if foreign or self._starts_first(host.target)]
        for host in hosts:
            host.start_early()
        records = tuple(self._record(host.target.name) for host in hosts)
        for host in hosts:
            if host.target.workers:
                host.stop()
        suites_hash = hash_suites(self.collector.suites) if foreign else ""
        return replace(listing, targets=records, machine=platform.node(), suites_hash=suites_hash)

    def _starts_first(self, target: Target) -> bool:
        """Whether its process starts before any case, or only in a worker that gets one of its own.

        A device may have no room for every worker, and the scheduler must know which it has.
        """
        needs_device = not (target.compile_only or descriptors()[target.backend].emulates)
        return not target.workers and (needs_device or len(self._hosts) == 1)

    def abandon(self) -> None:
        """Stop as soon as can be. Called from another thread."""
        self._abandoned = True
        for host in self._hosts.values():
            host.kill()

    def pytest_sessionstart(self) -> None:
        narrowed = self.plan.selection.keyword or self.plan.selection.cases
        if self.collector.invocation is not Invocation.COMMAND:
            return
        gc.disable()  # Collection makes many objects and little garbage.
        if not narrowed:
            for host in self._hosts.values():
                if self._starts_first(host.target):
                    host.start_early()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._reads.note_modules()  # Before a file can be edited after its import.
        groups = {item.nodeid: name for item in session.items if (name := _group_of(item))}
        self.on_collected(replace(self.collector.listing(session.items), groups=groups))
        if self.collector.invocation is Invocation.COMMAND:
            gc.freeze()  # All that exists now lives to the end; scanning it again only costs time.
            gc.enable()

    def pytest_sessionfinish(self) -> None:
        for host in self._hosts.values():
            host.stop()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> bool | None:
        if not self.collector.is_case(item):
            return None
        if self.was_taken_back(item):
            return True
        key = self.collector.key_of(item)
        for_pytest = self.collector.invocation is not Invocation.COMMAND
        if for_pytest:
            item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        new_record = self._introduce(key.target)
        case, execution = self._run_case(item, nextitem, key)
        sources = sources_of(case, execution.evidence, self.plan.matrix)
        case = replace(case, sources=tuple(sources))
        reports = execution.reports
        # A further draw that cannot start is no case: the test's first draws say why.
        if not (self.plan.round and execution.skip_reason):
            finished = FinishedCase(case, new_record, sources, self._dependencies(item, execution))
            if key.target:
                target = self._hosts[key.target].target
                kernels = kernels_of(
                    execution.evidence, key.id, target, self.plan.matrix, self._root
                )
                coverage = coverage_of(execution.evidence, self._root)
                finished = replace(finished, kernels=kernels, coverage=coverage)
            finished.attach_to(reports[-1])
        if not for_pytest:
            reports[-1].sections, reports[-1].longrepr = [], None
            item.ihook.pytest_runtest_logreport(report=reports[-1])
            return True
        exit_code_is_ours = self.collector.invocation is Invocation.PYTEST_WITH_OPTIONS
        if not item.config.getoption("setuponly", False):
            show_verdict(case, self._records.get(key.target or ""), reports, exit_code_is_ours)
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(wrapper=True, trylast=True)  # Other wrappers' teardown needs their set-up.
    def pytest_runtest_setup(self) -> Generator[None]:
        if self._execution.skip_reason:
            raise skip_at_the_test(self._execution.skip_reason.message)
        yield

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self.collector.is_case(item):
            self._execution.note(call.excinfo.value if call.excinfo else None, report)
            if call.excinfo and report.failed and not self._is_news(item, report):
                self._hush.add(report)
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_exception_interact(
        self, node: pytest.Item | pytest.Collector, call: pytest.CallInfo[object]
    ) -> Generator[None]:
        if call.excinfo and isinstance(node, pytest.Item) and self.collector.is_case(node):
            start_in_the_test(call.excinfo.value)
            with at_the_prompt(node.session, self._execution.evidence):
                yield
        else:
            yield

    def _is_news(self, item: pytest.Item, report: pytest.TestReport) -> bool:
        """Whether a debugger or an IDE should hear of it: once, and not for a known failure."""
        if self.collector.invocation is Invocation.COMMAND:
            return True
        if not self._first_try or item.config.getoption("runxfail", False):
            return self._first_try
        key = self.collector.key_of(item)
        so_far = describe_execution(key, replace(self._execution, reports=[report]))
        record = self._records.get(key.target or "")
        return self._baseline.judge(so_far, record, bundled=is_bundled(item.path)).verdict.red

    def _dependencies(self, item: pytest.Item, execution: Execution) -> Dependencies:
        evidence = execution.evidence
        if evidence.called and item.getparent(UserModule):
            evidence.files["what `device.call` read"] = UNKNOWN
        self._reads.note_modules()
        return self._reads.take(self._root, evidence.files, evidence.sources.values())

    def _record(self, target: str) -> TargetRecord:
        if target not in self._records:
            host = self._hosts[target]
            self._records[target] = record_target(host.target, host.discovery)
        return self._records[target]

    def _introduce(self, target: str | None) -> TargetRecord | None:
        """The target's record, if this is its first case here."""
        if target is None or target in self._introduced:
            return None
        self._introduced.add(target)
        return self._record(target)

    def _run_case(self, item: pytest.Item, nextitem: pytest.Item | None, key: CaseKey) -> Tried:
        host, record = self._hosts.get(key.target or ""), self._records.get(key.target or "")
        self._first_try = True
        once = partial(self._try, item, nextitem, key)
        attempts, runs = Attempts(self.plan.policy), []
        while True:
            case, execution = run_carefully(once, host)
            runs.append(execution)
            if case.verdict.red:
                case = case.masked(self.plan.matrix.secret_mask())
            case = self._baseline.judge(case, record, bundled=is_bundled(item.path))
            if not attempts.add(case) or execution.skip_reason:
                break
            if host and attempts.retrying:
                host.stop()
        case, execution = attempts.result or case, runs[attempts.shown_run]
        for each in runs:  # A flaky case shows the sources of its failure.
            execution.evidence.sources.update(each.evidence.sources)
            execution.evidence.headers.update(each.evidence.headers)
        if key.target and host and case.status.tried:
            died = case.status in _DEATHS and case.verdict.red and not host.running
            self._deaths[key.target] = self._deaths[key.target] + 1 if died else 0
        if record and case.status.tried:
            off = [Unchecked(check.value, why) for check, why in sorted(unchecked_of(item).items())]
            case = replace(
                case, unchecked=tuple(u for u in off if u.check in (record.checks or ()))
            )
        return case, execution

    def _try(self, item: pytest.Item, nextitem: pytest.Item | None, key: CaseKey) -> Tried:
        if self._abandoned:
            raise KeyboardInterrupt
        execution = self._execution = Execution(
            skip_reason=self._skip_reason(item, key.target or "")
        )
        execution.evidence.on_progress = self._progress_of(key)
        execution.evidence.stop_signal = CompileOnlySkip
        execution.evidence.unchecked = frozenset(unchecked_of(item))
        try:
            with self._timer.limit(self._case_timeout(item, key), execution.evidence.add_fault):
                execution.reports = run_unreported(item, nextitem)
        finally:
            self._execution, self._first_try = Execution(), False
            self._hush.lift()
        execution.must_not_build = strictly_expects(item, BuildError)
        if key.target and execution.evidence.used:
            self._hosts[key.target].note_case(key.id)
        return describe_execution(key, execution), execution

    def _case_timeout(self, item: pytest.Item, key: CaseKey) -> float:
        matrix = self.plan.matrix
        timeout = self._hosts[key.target].target.timeout if key.target else matrix.timeout
        return case_timeout_of(item) or matrix.case_timeout or 10 * timeout

    def _progress_of(self, key: CaseKey) -> Callable[[float], None]:
        last = time.monotonic()

        def pass_on(share: float) -> None:
            nonlocal last
            if (now := time.monotonic()) - last >= _PROGRESS_SECONDS:
                last = now
                self.on_progress(key, share)

        return pass_on

    def _skip_reason(self, item: pytest.Item, target: str) -> SkipReason | None:
        if self.plan.round and self.plan.round.too_late:
            return SkipReason(Status.NOT_RUN, "the budget is spent")
        if 0 < (limit := self.plan.policy.give_up_after) <= self._deaths[target]:
            why = f"{target} was given up on: {limit} cases in a row lost its device process"
            return SkipReason(Status.NOT_RUN, why)
        return skip_reason_of(item, self._records.get(target), self.plan.matrix.gate_names)
