"""A recording as pytest sees it: a module for each program, with a case for each launch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import pytest

from kernelgate.device.api import Device
from kernelgate.errors import ConfigError
from kernelgate.plugin.fixtures import RECORDED
from kernelgate.plugin.status import OverACap
from kernelgate.pytest_private import Module
from kernelgate.recording.format import Launch, Omission, Program, read_recording
from kernelgate.recording.replay import CannotReplayError, ProgramReplayer
from kernelgate.recording.replay_ids import launch_name
from kernelgate.run.plan import Plan


@dataclass(frozen=True)
class Recorded:
    case_id: str
    #: Or why launches are missing.
    launch: Launch | str
    #: Whether caps are the only reason.
    capped: bool = False


class RecordingFile(pytest.File):
    def __init__(self, *, plan: Plan, **options: Any) -> None:
        super().__init__(**options)
        self._plan = plan

    def collect(self) -> Iterator["_Launches"]:
        plan = self._plan
        try:
            recording = read_recording(self.path.parent)
        except ConfigError as error:
            raise self.CollectError(str(error)) from None
        if not (recording.launches or recording.omissions or plan.recorded_on):
            raise self.CollectError(f"the recording {recording.folder} holds no launch")
        by_program: dict[Program, list[Recorded]] = defaultdict(list)
        for each in recording.launches:
            case_id = f"{each.test}::{launch_name(each.kernel, each.number)}"
            by_program[each.program].append(Recorded(case_id, each))
        for number, (program, cases) in enumerate(by_program.items(), 1):
            replayer = ProgramReplayer(recording, program, plan.matrix.tolerances, plan.recorded_on)
            yield self._module(f"program{number}", cases, replayer)
        if recording.omissions:
            yield self._module("omitted", _omitted(recording.omissions), None)

    def _module(
        self, name: str, cases: Sequence[Recorded], replayer: ProgramReplayer | None
    ) -> "_Launches":
        module: _Launches = _Launches.from_parent(
            self, path=self.path, name=name, nodeid=f"{self.nodeid}::{name}"
        )
        module.cases, module.replayer = cases, replayer
        return module


class _Launches(Module):
    cases: Sequence[Recorded]
    replayer: ProgramReplayer | None

    def funcnamefilter(self, name: str) -> bool:
        return name == "test"

    def load(self) -> ModuleType:
        @pytest.mark.parametrize(
            RECORDED, self.cases, ids=lambda case: case.case_id.replace("::", ".")
        )
        def test(device: Device, kg_recorded: Recorded) -> None:
            if isinstance(kg_recorded.launch, str):
                skip = OverACap if kg_recorded.capped else pytest.skip.Exception
                raise skip(kg_recorded.launch)
            assert self.replayer
            evidence = device._session.evidence
            evidence.recorded = True
            try:
                evidence.remark = self.replayer.replay(device, kg_recorded.launch)
            except CannotReplayError as error:
                pytest.skip(str(error))

        module = ModuleType(self.name)
        module.__file__ = str(self.path)
        vars(module)["test"] = test
        return module


def _omitted(omissions: Sequence[Omission]) -> list[Recorded]:
    reasons: dict[str, list[str]] = defaultdict(list)
    capped: dict[str, bool] = defaultdict(lambda: True)
    for each in omissions:
        what = "over a cap" if each.capped else "not recorded"
        case_id = f"{each.test}::{launch_name(each.kernel, None)}"
        count = f"{each.launches:,} launch{'es' * (each.launches != 1)}"
        reasons[case_id].append(f"{count} {what}: {each.reason}")
        capped[case_id] &= each.capped
    return [Recorded(case_id, "; ".join(why), capped[case_id]) for case_id, why in reasons.items()]
