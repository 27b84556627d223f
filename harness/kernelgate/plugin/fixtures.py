"""The fixtures that tests ask for."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Protocol

import pytest

from kernelgate.errors import ArgumentError

if TYPE_CHECKING:
    import numpy as np

    from kernelgate.device.api import Device
    from kernelgate.run.plan import Plan

TARGET = "kg_target"
#: The parameter that holds a recorded launch.
RECORDED = "kg_recorded"


class Cases(Protocol):
    """What the fixtures ask of the runner."""

    plan: Plan

    def open_device(self, target: str) -> Device: ...

    def case_id(self, item: pytest.Item) -> str: ...


#: Gives the runner, and starts it if this is its first use.
RUNNER: pytest.StashKey[Callable[[], Cases]] = pytest.StashKey()


def _runner(request: pytest.FixtureRequest) -> Cases:
    return request.config.stash[RUNNER]()


@pytest.fixture
def kg_target(request: pytest.FixtureRequest) -> str:
    """The name of the case's target. A test that needs it runs once for each."""
    if not hasattr(request, "param"):
        raise ArgumentError(
            "`device` must be an argument of a pytest function or of its fixtures;"
            " getfixturevalue and unittest classes cannot be run for each target"
        )
    return str(request.param)


@pytest.fixture
def device(request: pytest.FixtureRequest, kg_target: str) -> Iterator[Device]:
    """The device of the case's target."""
    opened = _runner(request).open_device(kg_target)
    yield opened
    opened.close()


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> np.random.Generator:
    """Seeded by the run's seed and the case's id, so every target gets the same inputs."""
    import numpy as np

    runner = _runner(request)
    text = f"{runner.plan.seed} {runner.case_id(request.node)}"
    digest = hashlib.sha256(text.encode(errors="backslashreplace")).digest()
    return np.random.default_rng(int.from_bytes(digest[:16]))


@pytest.fixture
def level(request: pytest.FixtureRequest) -> str:
    """The run's level: "quick", "full" or "exhaustive"."""
    return _runner(request).plan.level.value


@pytest.fixture
def run_seed(request: pytest.FixtureRequest) -> int:
    """The run's seed, for inputs that several cases share."""
    return _runner(request).plan.seed


FIXTURES = {TARGET: kg_target, "device": device, "rng": rng, "level": level, "run_seed": run_seed}
