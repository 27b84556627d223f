"""What controller and workers tell each other beside xdist's own traffic."""

import json
import os
import pickle
from collections.abc import Callable, Mapping
from typing import Any

import pytest

from kernelgate.plugin.plan import Plan
from kernelgate.plugin.recorder import Recorder
from kernelgate.results.model import CaseKey

_INPUT = "kernelgate"


class ControllerLink:
    """Sends each worker the plan, and a channel for its case list. Closing that ends the worker."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._channels: dict[Any, Any] = {}

    def pytest_configure_node(self, node: Any) -> None:
        channel = self._channels[node] = node.gateway.newchannel()
        own_process = bool(node.gateway.spec.popen)
        node.workerinput[_INPUT] = (pickle.dumps(self._recorder.plan), channel, own_process)

    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        cases = json.loads(self._channels[node].receive())
        self._recorder.expect({nodeid: CaseKey(*key) for nodeid, key in cases.items()})

    def pytest_testnodedown(self, error: object) -> None:
        if error == "keyboard-interrupt":
            self._recorder.interrupted = True
        elif error and not self._recorder.collected:
            # Its replacement would die at the same import.
            pytest.exit("a worker died while it listed the tests", pytest.ExitCode.TESTS_FAILED)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        for channel in self._channels.values():
            channel.close()


class WorkerLink:
    def __init__(self, workerinput: Mapping[str, Any]) -> None:
        pickled, self._channel, self._own_process = workerinput[_INPUT]
        self.plan: Plan = pickle.loads(pickled)
        self._finishing = False

    def send_cases(self, cases: Mapping[str, CaseKey]) -> None:
        self._channel.send(json.dumps(cases))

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
