"""One system's launches on one target: how many each test made, and on which device."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kernelgate.backends import descriptors
from kernelgate.config.model import Target
from kernelgate.errors import ToolchainError
from kernelgate.recording import cupti
from kernelgate.recording.counts import APIS, STAND_IN_API, Counts, Origin
from kernelgate.recording.follow import Follower
from kernelgate.recording.format import Recording
from kernelgate.recording.replay_ids import apart_from_launches
from kernelgate.recording.watch import Watch
from kernelgate.results.ids import without_device
from kernelgate.results.model import DeviceRecord, SystemOnTarget
from kernelgate.systems.ctest_origins import CtestOrigins


def api_of(target: Target) -> str:
    """Empty if a foreign process's launches cannot be seen there."""
    family = descriptors()[target.backend].family or target.backend
    return family if family in APIS else ""


@dataclass(frozen=True)
class CommandLaunches:
    """Those of one run of a command."""

    by_test: Counter[str]
    #: The tests that may have made launches which are not in `by_test`. None is all of them.
    unsure: frozenset[str] | None
    #: None if it could not be observed.
    total: int | None
    #: For each kernel, the tests that may have launched it. None stands for any test.
    launchers: Mapping[str, set[str | None]]

    def of(self, case_id: str) -> int | None:
        unsure = self.total is None or self.unsure is None or case_id in self.unsure
        return self.by_test[case_id] or (None if unsure else 0)


class Launches:
    def __init__(
        self, system: str, target: Target, device: DeviceRecord | None, watch: Watch
    ) -> None:
        self._system = system
        self._target = target
        self._device = device
        self._watch = watch
        self._api = api_of(target)
        self._follower = Follower(watch.folder)
        self._ctest: CtestOrigins | None = None
        #: Those of a command that no test of it is known to have made.
        self._unattributed = 0
        self._uncounted = ""
        #: Why its processes are not watched at all.
        self.obstacle = ""

    def environment(self, base: Mapping[str, str], command: Sequence[str]) -> Mapping[str, str]:
        platform = self._device.platform if self._device else ""
        watched = self._watch.environment(base, platform) if self._api else base
        if self._api == cupti.API:
            try:
                watched = cupti.environment(watched, command)
            except ToolchainError as error:
                self.obstacle = str(error)
        self._read()
        return watched

    def test_id(self, name: str) -> str:
        """The id of a command's test."""
        return self.case_id(f"{self._system}::{name}")

    def case_id(self, given: str) -> str:
        """The same on every machine, and never that of a replayed launch."""
        return apart_from_launches(without_device(given, self._device))

    def tests_of(self, origin: Origin) -> list[str]:
        """The ids of the last command's tests that it may be from. Empty if it may be from any."""
        return list(map(self.test_id, self._ctest.tests_of(origin))) if self._ctest else []

    @property
    def may_have_own_path(self) -> bool:
        """On llvm only CUDA programs are seen, and a suite may run its kernels in its own way."""
        return self._api == STAND_IN_API and self._api not in self._watch.counts().watched

    def end_test(self) -> None:
        """For a test whose process died before it could say so."""
        self._watch.mark(None)

    def of_test(self, mark: int) -> int | None:
        """Those of a pytest test that has ended."""
        launches = self._follower.take(mark)
        count = sum(each for key, each in launches.items() if self._is_on_target(*key))
        # A program may bring a loader of its own, which works where the machine's would not.
        blind = self._uncounted and self._api not in self._follower.watched
        return count or (None if blind or self._follower.may_have_missed(self._api) else 0)

    def begin_command(self, folder: Path, env: Mapping[str, str]) -> Callable[[], CommandLaunches]:
        """Returns what to call once it has ended. A mark sets its launches apart from a retry's."""
        self._ctest = CtestOrigins(folder, env)
        self._watch.mark(mark := uuid.uuid4().hex)

        def end() -> CommandLaunches:
            by_test: Counter[str] = Counter()
            unsure: frozenset[str] | None = frozenset()
            total = 0
            launchers: dict[str, set[str | None]] = defaultdict(set)
            for each in self._read().launches:
                if each.origin.test != mark or not self._is_on_target(each.api, each.device):
                    continue
                total += each.launches
                tests = self.tests_of(each.origin)
                launchers[each.kernel].update(tests or [None])
                if len(tests) == 1:
                    by_test[tests[0]] += each.launches
                else:
                    unsure = unsure.union(tests) if tests and unsure is not None else None
            known = total or (None if self._uncounted else 0)
            return CommandLaunches(by_test, unsure, known, launchers)

        return end

    def note_unattributed(self, launches: int) -> None:
        self._unattributed = max(self._unattributed, launches)

    def summary(self, min_launches: int, whole: bool) -> SystemOnTarget:
        """`whole` says that every test had its turn, so that an unlaunched kernel is news."""
        counts = self._read()
        own = [each for each in counts.launches if self._is_on_target(each.api, each.device)]
        summary = SystemOnTarget(
            self._target.name,
            min_launches,
            self._uncounted,
            self._unattributed,
            elsewhere=sum(c.launches for c in counts.launches) - sum(c.launches for c in own),
            launched=tuple(sorted({each.kernel for each in own})),
        )
        if self._uncounted or not whole:
            return summary
        return replace(
            summary, built=tuple(sorted(n for api, n in counts.built if api == self._api))
        )

    def save(self, folder: Path) -> Recording:
        def test_of(origin: Origin) -> str:
            if not self._ctest:
                return origin.test or self._system
            tests = self.tests_of(origin)
            return tests[0] if len(tests) == 1 else self._system

        return self._watch.save(folder, test_of)

    def _read(self) -> Counts:
        counts = self._watch.counts()
        problems = (why for api, why in counts.problems if api == self._api)
        self._uncounted = self.obstacle or "; ".join(problems)
        if not self._api:
            self._uncounted = f"{self._target.backend} cannot see another program's launches"
        return counts

    def _is_on_target(self, api: str, device: str) -> bool:
        name = self._device.name if self._device else ""
        # The stand-in's runtime has one device, and refuses to run as another target's.
        return api == self._api and (api == STAND_IN_API or device.strip() in (name.strip(), ""))
