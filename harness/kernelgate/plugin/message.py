"""A finished case, as it travels on a pytest report: xdist carries those from any machine."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

import pytest

from kernelgate.device.dependencies import Dependencies
from kernelgate.results.file import from_plain, to_json
from kernelgate.results.model import Case, KernelSource, TargetRecord

_ATTRIBUTE = "kernelgate"


@dataclass(frozen=True)
class Message:
    case: Case
    #: Only with a worker's first case on that target.
    target: TargetRecord | None = None
    sources: dict[str, KernelSource] = field(default_factory=dict)
    #: None if nothing is known of them, and the case then never counts as finished.
    dependencies: Dependencies | None = None

    def attach_to(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        setattr(report, _ATTRIBUTE, to_json(self))

    @classmethod
    def on(cls, report: pytest.TestReport | pytest.CollectReport) -> Self | None:
        text: Any = getattr(report, _ATTRIBUTE, None)
        return from_plain(cls, json.loads(text)) if text else None
