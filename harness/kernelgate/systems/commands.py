"""A system's `build`, and its `command` with or without a JUnit file."""

import shlex
import time
from collections.abc import Generator
from dataclasses import replace

from kernelgate.config.model import System
from kernelgate.errors import ToolchainError
from kernelgate.report.text import COLOUR_CODE
from kernelgate.results.model import Case, CaseKey, Status
from kernelgate.results.verdict import Expectation
from kernelgate.systems.cases import Choose, after_own_retries, make_case, numbered
from kernelgate.systems.findings import Findings
from kernelgate.systems.junit import JunitUnusable, Reported, read_junit
from kernelgate.systems.junit_dialects.base import Invocation
from kernelgate.systems.junit_dialects.gtest import outputs, unfinished_test
from kernelgate.systems.launches import Launches
from kernelgate.systems.process import Process, ProcessSetup

#: A target's `timeout` is for one test, and a command runs them all.
_COMMAND_SECONDS = 3600.0
#: File times are coarse, and the last command's file must not pass for this one's.
_APART_SECONDS = 0.05
_LINES_QUOTED = 20


def build(system: System, setup: ProcessSetup) -> Case | None:
    """Run the build. Returns its `build-error` case if it fails."""
    key, started = CaseKey(system.name, setup.target), time.monotonic()
    command = setup.command(system.build)
    try:
        with Process(command, setup) as process:
            process.wait(system.build_timeout)
            if process.code == 0:
                return None
            headline = f"the build {process.ending(system.build_timeout)}: {shlex.join(command)}"
    except ToolchainError as error:
        return make_case(key, Status.BUILD_ERROR, f"the build {error}")
    message = process.output.after(headline)
    return make_case(key, Status.BUILD_ERROR, message, duration=time.monotonic() - started)


def run_command(
    system: System, setup: ProcessSetup, launches: Launches, findings: Findings, choose: Choose
) -> Generator[Case]:
    """Raises `JunitUnusable` and `ToolchainError`."""
    key, timeout = CaseKey(system.name, setup.target), system.timeout or _COMMAND_SECONDS
    time.sleep(_APART_SECONDS)
    started = time.time()
    command = setup.command(system.command)
    count = launches.begin_command(setup.folder, setup.env)
    with Process([*setup.wrapper, *command], setup) as process:
        process.wait(timeout)
        code, ending = process.code, f"the command {process.ending(timeout)}"
    duration, printed, counted = time.time() - started, str(process.output), count()
    by_finding = code == 1 and findings.ended_a_process
    invocation = Invocation(" ".join(command), code, COLOUR_CODE.sub("", printed), by_finding)
    death = None
    if code is None or code < 0:
        death = make_case(key, Status.TIMEOUT if code is None else Status.CRASH, ending, printed)
    if not system.junit:
        whole = (
            make_case(key, Status.FAIL, ending, printed) if code else make_case(key, Status.PASS)
        )
        whole = findings.in_test(death or whole)
        if choose([key.id]):
            yield replace(whole, duration=round(duration, 6), launches=counted.total)
        return
    try:
        junit = read_junit(setup.folder / setup.fill(system.junit), started, invocation)
    except JunitUnusable as error:
        launches.note_unattributed(counted.total or 0)
        if findings.ended_a_process and (name := unfinished_test(invocation.printed)):
            cut = make_case(key._replace(id=launches.test_id(name)), Status.FAIL, log=printed)
            cut = findings.in_test(cut)
            # If it was not chosen, it still kept the chosen ones from being reported.
            yield cut if choose([cut.id]) else replace(cut, id=key.id)
        yield from [findings.in_test(death)] if death else findings.outside_tests(key)
        last_lines = printed.splitlines()[-_LINES_QUOTED:]
        raise JunitUnusable("\n".join([f"{error}; {ending}", *last_lines])) from None
    failure = death
    if junit.doubt:  # It comes first, since a death can be a known failure and an error cannot.
        failure = make_case(key, Status.ERROR, f"{ending}, but {junit.doubt}", printed)
    ids = numbered(launches.test_id(test.name) for test in junit.tests)
    by_id = dict(zip(ids, junit.tests, strict=True))
    counts = {each: counted.total if len(ids) == 1 else counted.of(each) for each in ids}
    launches.note_unattributed((counted.total or 0) - sum(filter(None, counts.values())))
    cases = {each: _describe(key._replace(id=each), by_id[each]) for each in ids}
    cases |= {key.id: failure} if failure else {}
    from_gtest = outputs(invocation.printed)
    logs = {each: test.log + from_gtest.get(test.name, "") for each, test in by_id.items()}
    cases = findings.in_command(key, cases, counted.launchers, launches.tests_of, logs)
    if key.id in cases:
        yield cases[key.id]
    for case_id in choose(ids):
        yield replace(cases[case_id], launches=counts[case_id])


def _describe(key: CaseKey, test: Reported) -> Case:
    log = "" if test.status is Status.PASS else test.log
    expectation = Expectation.FAILURE if test.tolerated else Expectation.NONE
    case = make_case(key, test.status, test.message, log, test.duration, expectation)
    return after_own_retries(replace(case, known=test.tolerated), test.retries)
