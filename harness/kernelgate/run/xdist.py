"""What controller and workers tell each other beside xdist's own traffic.

This is the only module that uses a private name of xdist.
"""

import contextlib
import json
import os
import pickle
import sys
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import pytest

from kernelgate.pytest_private import shares_fixtures, tear_down_all
from kernelgate.results.file import from_plain, to_json
from kernelgate.results.model import CaseKey
from kernelgate.run.messages import Listing
from kernelgate.run.plan import Plan
from kernelgate.run.recorder import Recorder
from kernelgate.run.scheduler import Scheduler

_INPUT = "kernelgate"


class ControllerLink:
    """Sends each worker the plan, and channels for its listing, its progress and its queue.

    Closing the first ends the worker.
    """

    def __init__(self, recorder: Recorder, on_collected: Callable[[Listing], None]) -> None:
        self._recorder = recorder
        self._on_collected = on_collected
        self._channels: dict[Any, Any] = {}
        self._queues: dict[Any, Any] = {}
        self._listings: dict[Any, Listing] = {}
        #: Where each local worker leaves the stack of a case that nothing else could end.
        self._stacks: dict[Any, IO[str]] = {}

    def pytest_xdist_setupnodes(self, config: pytest.Config, specs: Sequence[Any]) -> None:
        """Start the local workers' interpreters together. xdist waits for each in turn."""
        session: Any = config.pluginmanager.getplugin("dsession")
        group = session.nodemanager.group
        make, local = group.makegateway, [each for each in specs if each.popen and not each.via]
        with ThreadPoolExecutor(len(local) or 1) as threads:
            made = {gateway.id: gateway for gateway in threads.map(make, local)}
        group.makegateway = lambda spec: made.pop(spec.id) if spec.id in made else make(spec)

    def pytest_configure_node(self, node: Any) -> None:
        channel = self._channels[node] = node.gateway.newchannel()
        progress = node.gateway.newchannel()
        progress.setcallback(self._pass_on_progress)
        queue = self._queues[node] = node.gateway.newchannel()
        # As xdist's own event, the answer reaches the scheduler in order, and in its thread.
        queue.setcallback(lambda given: node.notify_inproc("unscheduled", node=node, indices=given))
        spec, plan = node.gateway.spec, self._recorder.plan
        like_ours = bool(spec.popen and not (spec.env or spec.python or spec.chdir or spec.via))
        own_process = not spec.socket  # A socket worker is a guest in its server's process.
        stack_file = ""
        if spec.popen and not spec.via:
            memory = self._stacks[node] = os.fdopen(os.memfd_create("stack"), errors="replace")
            node.config.add_cleanup(memory.close)
            stack_file = f"/proc/{os.getpid()}/fd/{memory.fileno()}"
        sent = (pickle.dumps(plan), channel, progress, queue, like_ours, own_process, stack_file)
        node.workerinput[_INPUT] = sent

    def pytest_xdist_make_scheduler(self, config: pytest.Config) -> Scheduler | None:
        self._survive_failed_restarts(config.pluginmanager.getplugin("dsession"))
        if config.option.dist != "load":
            return None
        targets = self._recorder.plan.matrix.targets
        return Scheduler(
            config,
            count=len(self._channels),
            listings=self._listings,
            caps={target.name: target.workers for target in targets if target.workers},
            # pytest's own summary wants a report for each test.
            mark_unavailable=self._recorder.mark_unavailable
            if config.option.kg_front_end
            else None,
            complain=self._complain,
            durations={} if self._recorder.plan.round else self._recorder.last_durations,
            # Under plain pytest, other plugins would see the turn of a case that is not run.
            take_back=self._take_back if config.option.kg_front_end else None,
        )

    def _take_back(self, node: Any, running: int, queued: Sequence[int]) -> None:
        with contextlib.suppress(OSError):  # It has died, which xdist is about to tell.
            self._queues[node].send((running, list(queued)))

    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        listing = from_plain(Listing, json.loads(self._channels[node].receive()))
        self._listings[node] = listing
        self._on_collected(listing)
        if listing.suites_hash not in ("", self._recorder.plan.suites_hash):
            self._complain(f"the worker on {listing.machine} has another source of the suites")

    def pytest_testnodedown(self, node: Any, error: object) -> None:
        self._recorder.last_stack = self._stacks[node].read() if node in self._stacks else ""
        if error == "keyboard-interrupt":
            self._recorder.interrupted = True
        elif error and not self._recorder.collected:
            # Its replacement would die at the same import.
            pytest.exit("a worker died while it listed the tests", pytest.ExitCode.TESTS_FAILED)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        for channel in self._channels.values():
            channel.close()

    def _survive_failed_restarts(self, session: Any) -> None:
        """xdist ends the whole run if it cannot replace a worker, as when its machine is gone."""
        replace_worker = session._clone_node

        def try_to_replace(node: Any) -> None:
            try:
                replace_worker(node)
            except Exception as error:
                self._recorder.note(f"A worker was lost, and could not be replaced: {error}")

        session._clone_node = try_to_replace

    def _pass_on_progress(self, text: str) -> None:
        case_id, target, share = json.loads(text)
        self._recorder.progress(CaseKey(case_id, target), share)

    def _complain(self, message: str) -> None:
        self._recorder.record_error(CaseKey("collection", None), message)


class WorkerQueue:
    """Gives back the cases that wait behind a long one.

    xdist's own stealing cannot reach the next case. So these stay in its queue, and are passed over
    in their turn.
    """

    def __init__(self, channel: Any) -> None:
        self._channel = channel
        self._lock = threading.Lock()
        self._running: pytest.Item | None = None
        self._given: set[pytest.Item] = set()
        channel.setcallback(self._give_back)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        self._running = item
        try:
            yield
        finally:
            with self._lock:
                self._running = None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None]:
        try:
            yield
        finally:
            if self._given:  # pytest has kept what the next case needs, which will not come.
                tear_down_all(item.session)

    def _give_back(self, request: tuple[int, list[int]]) -> None:
        running, queued = request
        with self._lock:
            item = self._running
            # A shared fixture would have to be torn down, and then set up a second time.
            if item and item is item.session.items[running] and not shares_fixtures(item):
                self._given.update(item.session.items[index] for index in queued)
            else:
                queued = []
            self._channel.send(queued)

    def pass_over(self, item: pytest.Item) -> bool:
        """Whether the case was given back."""
        if item not in self._given:
            return False
        self._given.remove(item)
        return True


class WorkerLink:
    def __init__(self, workerinput: Mapping[str, Any]) -> None:
        given = workerinput[_INPUT]
        pickled, self._channel, self._progress, queue, like_ours, self._own_process, stack = given
        self.queue = WorkerQueue(queue)
        self.stack_file = Path(stack) if stack else None
        self.plan: Plan = pickle.loads(pickled)
        #: Whether its machine, files or environment may differ from the controller's.
        self.foreign: bool = not like_ours
        self._finishing = False

    def send(self, listing: Listing) -> None:
        self._channel.send(to_json(listing))

    def send_progress(self, key: CaseKey, share: float) -> None:
        with contextlib.suppress(OSError):  # The controller has gone, and `on_hang_up` will tell.
            self._progress.send(json.dumps([*key, share]))

    def on_hang_up(self, stop: Callable[[], None]) -> None:
        """xdist would let a worker go on with a long case after the controller has gone."""

        def hang_up(_: object) -> None:
            stop()
            if self._own_process and not self._finishing:
                os._exit(1)

        self._channel.setcallback(hang_up, endmarker=None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._finishing = True
        if not self._own_process:  # Or the server's next run would get this run's tests.
            folders = [suite.folder for suite in self.plan.matrix.suites if not suite.bundled]
            for name, module in list(sys.modules.items()):
                file = Path(getattr(module, "__file__", None) or "/")
                if any(map(file.is_relative_to, folders)) and "site-packages" not in file.parts:
                    del sys.modules[name]
