"""Running a case again when one run cannot be trusted: after a crash, or after it read poison."""

from collections.abc import Callable
from dataclasses import replace

from kernelgate.device.host import DeviceHost
from kernelgate.device.unwritten import STAND_INS, watching
from kernelgate.plugin.status import Execution
from kernelgate.results.attempts import noted
from kernelgate.results.model import Case, Status

#: A result, and the execution that it came from.
Tried = tuple[Case, Execution]


def run_carefully(once: Callable[[], Tried], host: DeviceHost | None) -> Tried:
    """A pass that read poison must also be one when outputs start with other values."""
    with watching() as first:
        case, execution = _after_a_crash(once, host)
    if case.status is not Status.PASS or not first.found:
        return case, execution
    for stand_in in STAND_INS:
        with watching(stand_in) as watch:
            again, its_execution = _after_a_crash(once, host)
        case = replace(case, duration=case.duration + again.duration)
        if again.status is not Status.PASS:
            note = (
                "It passed while the outputs of device.empty held poison, but not when they"
                f" held {'other values' if stand_in else 'zeros'}: it may rely on an element"
                " that was never written."
            )
            return replace(noted(again, note), duration=case.duration), its_execution
        if watch.found == first.found:  # Kernels wrote all that looked like poison.
            break
    return case, execution


def _after_a_crash(once: Callable[[], Tried], host: DeviceHost | None) -> Tried:
    """Damage can surface late, so the culprit may be a case that passed."""
    earlier = host.history if host else ""
    case, execution = once()
    if host and case.status is Status.FAIL and execution.evidence.call_raised:
        host.stop()  # PoCL 7.1 crashes 128 kernels after a launch that failed.
    if case.status is not Status.CRASH or not earlier:
        return case, execution
    if host:
        host.stop()  # It outlives a compiler that it ran.
    again, second_execution = once()
    duration = case.duration + again.duration
    if again.status is Status.CRASH:
        # The fresh process's account owes nothing to earlier cases, such as a warning that a
        # driver gives only once.
        case, execution, note = again, second_execution, "It crashed again in a fresh process."
    else:
        result = "passed" if again.status is Status.PASS else f"ended as {again.status}"
        note = (
            f"It {result} in a fresh process, so an earlier case may have done the damage."
            f" The process that crashed had run:\n{earlier}"
        )
    return replace(noted(case, note), duration=duration), execution
