"""How often a case is run: repeats, retries, and the second look at a crash or at poison."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from kernelgate.device.host import DeviceHost
from kernelgate.device.unwritten import STAND_INS, watching
from kernelgate.plugin.status import Attempt
from kernelgate.results.model import AttemptRecord, Case, Policy, Status, Verdict

#: A result, and the attempt that it came from.
Tried = tuple[Case, Attempt]


@dataclass(frozen=True)
class Trial:
    once: Callable[[], Tried]
    #: Applies the known failures.
    judge: Callable[[Case], Case]
    #: None for a test that takes no device.
    host: DeviceHost | None
    policy: Policy

    def run(self) -> Tried:
        tries = [self._repeated()]
        while tries[-1][0].verdict is Verdict.REGRESSION and not tries[-1][1].barred:
            if len(tries) > self.policy.retries:
                break
            if self.host:
                self.host.stop()
            tries.append(self._repeated())
        return tries[0] if len(tries) == 1 else _after_retries(tries)

    def _repeated(self) -> Tried:
        """The first regression ends it. Short of that, a known failure speaks for the passes."""
        chosen: Tried | None = None
        duration = 0.0
        for count in range(1, self.policy.repeat + 1):
            case, attempt = self._looking_twice_at_poison()
            duration += case.duration
            if count > 1 and case.status not in (Status.PASS, Status.COMPILED):
                case = _noted(case, f"That was repetition {count} of {self.policy.repeat}.")
            case = self.judge(case)
            if chosen is None or case.verdict in (Verdict.REGRESSION, Verdict.KNOWN):
                chosen = case, attempt
            if case.verdict is Verdict.REGRESSION or not case.status.tried:
                break
        assert chosen
        return replace(chosen[0], duration=round(duration, 6)), chosen[1]

    def _looking_twice_at_poison(self) -> Tried:
        """A pass that read poison must also be one when outputs start with other values."""
        with watching() as first:
            case, attempt = self._looking_twice_at_a_crash()
        if case.status is not Status.PASS or not first.found:
            return case, attempt
        for stand_in in STAND_INS:
            with watching(stand_in) as watch:
                again, its_attempt = self._looking_twice_at_a_crash()
            case = replace(case, duration=case.duration + again.duration)
            if again.status is not Status.PASS:
                note = (
                    "It passed while the outputs of device.empty held poison, but not when they"
                    f" held {'other values' if stand_in else 'zeros'}: it may rely on an element"
                    " that was never written."
                )
                return replace(_noted(again, note), duration=case.duration), its_attempt
            if watch.found == first.found:  # Kernels wrote all that looked like poison.
                break
        return case, attempt

    def _looking_twice_at_a_crash(self) -> Tried:
        """Damage can surface late, so the culprit may be a case that passed."""
        earlier = self.host.history if self.host else ""
        case, attempt = self.once()
        if self.host and case.status is Status.FAIL and attempt.evidence.call_raised:
            self.host.stop()  # PoCL 7.1 crashes 128 kernels after a launch that failed.
        if case.status is not Status.CRASH or not earlier:
            return case, attempt
        if self.host:
            self.host.stop()  # It outlives a compiler that it ran.
        again, second_attempt = self.once()
        duration = case.duration + again.duration
        if again.status is Status.CRASH:
            # The fresh process's account owes nothing to earlier cases, such as a warning that a
            # driver gives only once.
            case, attempt, note = again, second_attempt, "It crashed again in a fresh process."
        else:
            result = "passed" if again.status is Status.PASS else f"ended as {again.status}"
            note = (
                f"It {result} in a fresh process, so an earlier case may have done the damage."
                f" The process that crashed had run:\n{earlier}"
            )
        return replace(_noted(case, note), duration=duration), attempt


def _after_retries(tries: list[Tried]) -> Tried:
    cases = [case for case, _ in tries]
    (first, first_attempt), (last, last_attempt) = tries[0], tries[-1]
    whole = replace(
        first,
        duration=sum(case.duration for case in cases),
        attempts=tuple(AttemptRecord(case.status, case.duration, case.message) for case in cases),
    )
    if last.verdict.red or last.status not in (Status.PASS, Status.COMPILED):
        return whole, first_attempt
    last_attempt.evidence.sources.update(first_attempt.evidence.sources)
    return replace(whole, status=last.status, verdict=Verdict.FLAKY), last_attempt


def _noted(case: Case, note: str) -> Case:
    return replace(case, message=f"{case.message}\n{note}")
