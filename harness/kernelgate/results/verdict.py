"""What a status means, given what was expected."""

from enum import Enum, auto

from kernelgate.results.model import Status, Verdict


class Expectation(Enum):
    #: Nothing says that the case should not pass.
    NONE = auto()
    #: Its target is unavailable.
    UNAVAILABLE = auto()
    #: It is known to fail, and if it failed, it did so in the known way.
    FAILURE = auto()
    #: The same, but the failure may not show on every machine or seed.
    INTERMITTENT = auto()
    #: It failed, and was run again.
    RETRY = auto()


def verdict_of(status: Status, expectation: Expectation = Expectation.NONE) -> Verdict:
    match status, expectation:
        case Status.NOT_RUN, Expectation.UNAVAILABLE:
            return Verdict.UNAVAILABLE
        case Status.NOT_RUN, _:
            return Verdict.MISSING
        case Status.PASS | Status.COMPILED, Expectation.FAILURE:
            return Verdict.FIXED
        case Status.PASS | Status.COMPILED, Expectation.RETRY:
            return Verdict.FLAKY
        case Status.PASS | Status.SKIP | Status.COMPILED, _:
            return Verdict.OK
        case Status.ERROR, _:
            return Verdict.REGRESSION
        case _, Expectation.FAILURE | Expectation.INTERMITTENT:
            return Verdict.KNOWN
        case _:
            return Verdict.REGRESSION
