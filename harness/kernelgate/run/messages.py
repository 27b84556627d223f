"""What a worker tells the controller: its list of cases, and then each finished case."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pytest

from kernelgate.device.dependencies import Dependencies
from kernelgate.results.coverage import FileCoverage
from kernelgate.results.file import from_plain, to_json
from kernelgate.results.kernel_source import KernelSource
from kernelgate.results.model import Case, CaseKey, KernelRecord, TargetRecord


@dataclass(frozen=True)
class Listing:
    #: By pytest's node id, in order. It includes those that a resumed run has done.
    cases: dict[str, CaseKey]
    #: Those that it has probed.
    targets: tuple[TargetRecord, ...] = ()
    machine: str = ""
    #: Of its own copy of the suites, if it may have one.
    suites_hash: str = ""
    #: Of the ids before they were split into shards.
    case_list_hash: str = ""
    #: Cases of higher levels, if the user has known failures: an entry for one is not stale.
    deeper: tuple[CaseKey, ...] = ()
    #: What chose single cases under plain pytest, such as `--lf`.
    picked_by: tuple[str, ...] = ()
    #: The cases still to run of tests with the `draws` marker.
    drawn: tuple[CaseKey, ...] = ()
    #: By node id, the name that an `xdist_group` marker gives.
    groups: dict[str, str] = field(default_factory=dict)
    #: Whether a selected test has the `draws` marker, even if they are done or in other shards.
    has_draws: bool = False
    #: By case id. With these, a case that never ran still counts against its features.
    features: dict[str, tuple[str, ...]] = field(default_factory=dict)
    #: Whether some of the cases are of the bundled suites.
    bundled: bool = False


_ATTRIBUTE = "kernelgate"


@dataclass(frozen=True)
class FinishedCase:
    """It travels on a pytest report, which xdist carries from any machine."""

    case: Case
    #: Only with a worker's first case on that target.
    target: TargetRecord | None = None
    sources: dict[str, KernelSource] = field(default_factory=dict)
    #: None if nothing is known of them, and the case then never counts as finished.
    dependencies: Dependencies | None = None
    #: All that it built, so that a resumed run has those of each case that it keeps.
    kernels: tuple[KernelRecord, ...] = ()
    #: With `--coverage`, what this case alone reached in the files that it built.
    coverage: tuple[FileCoverage, ...] = ()

    def masked(self, mask: Callable[[str], str]) -> Self:
        """Its sources and options came masked. The project's own files stay, for `mutate`."""
        coverage = (f if f.in_project else replace(f, text=mask(f.text)) for f in self.coverage)
        return replace(self, case=self.case.masked(mask), coverage=tuple(coverage))

    def attach_to(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        setattr(report, _ATTRIBUTE, to_json(self))

    @classmethod
    def on(cls, report: pytest.TestReport | pytest.CollectReport) -> Self | None:
        text: Any = getattr(report, _ATTRIBUTE, None)
        return from_plain(cls, json.loads(text)) if text else None
