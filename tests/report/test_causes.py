from dataclasses import replace

import pytest

from kernelgate.known.entry import UNEXPLAINED
from kernelgate.report.cases import group_by_cause
from kernelgate.report.digest import Digest
from kernelgate.results.merge import merge
from kernelgate.results.model import Case, Shard, SourceLine, Status, Verdict
from report.samples import failure, green_results


def causes_of(*cases):
    return group_by_cause(cases, lambda case: "/src")


def sizes(*cases):
    return [len(cause.cases) for cause in causes_of(*cases)]


def test_wrong_values_share_a_cause_only_within_one_test():
    assert sizes(
        failure("s/t.py::sin[1]", "3 of 10 values differ"),
        failure("s/t.py::sin[2]", "1,207 of 4,096 values differ"),
        failure("s/t.py::cos[1]", "3 of 10 values differ"),
    ) == [2, 1]


def test_a_message_that_many_tests_share_is_one_cause():
    assert sizes(*(failure(f"s/t.py::{name}", "out of resources") for name in "abc")) == [3]


@pytest.mark.parametrize(
    ("second", "expected"),
    [("/tmp/b7.cl:9:1: error: no half", [2]), ("/tmp/a1.cl:2:5: error: no double", [1, 1])],
)
def test_build_errors_are_told_apart_by_diagnostic_and_not_by_position(second, expected):
    logs = ["/tmp/a1.cl:2:5: error: no half", second]
    cases = (failure("s/t.py::t", f"did not build\n{log}", Status.BUILD_ERROR) for log in logs)
    assert sizes(*cases) == expected


def test_what_merely_did_not_run_comes_last():
    causes = causes_of(Case("s/t.py::cut_off", "llvm"), failure("s/t.py::wrong", "wrong"))
    assert [cause.first.status for cause in causes] == [Status.FAIL, Status.NOT_RUN]


def test_a_line_of_a_million_slashes_is_grouped_like_any_other():
    case = failure("s/t.py::t", "/" * 10**6 + "\nerror " + "/" * 10**6, Status.BUILD_ERROR)
    assert sizes(case, case) == [2]


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("{}.cu:1:10: fatal error: 'gone.h' file not found", [3]),
        ("error: {}.cl:1:10: 'gone.h' file not found", [3]),
        ('{}.cu(4): error: identifier "BLOCK" is undefined', [3]),
        ("In file included from {}.cl:1:\n/src/all.h:7:1: error: expected ';'", [3]),
        ("{}.cu:1:10: error: expected ';' at end of declaration", [1, 1, 1]),
        ("{0}.cu:1:10: fatal error: '{0}.h' file not found", [1, 1, 1]),
        ("all.h:7:1: error: expected ';'\n{}.cu:2:1: error: expected ')'", [1, 1, 1]),
    ],
)
def test_files_share_a_build_error_only_if_it_is_not_their_own(log, expected):
    cases = (failure(f"s/{name}.cu", log.format(name), Status.BUILD_ERROR) for name in "abc")
    assert sizes(*cases) == expected


@pytest.mark.parametrize(
    ("reason", "expected"), [("Wrong loops", [2]), ("xfail", [1, 1]), (UNEXPLAINED, [1, 1])]
)
def test_known_failures_share_a_cause_if_their_reason_states_one(reason, expected):
    statuses = Status.FAIL, Status.CRASH
    cases = (Case(f"s/{it}.py::t", "llvm", it, Verdict.KNOWN, known=reason) for it in statuses)
    assert sizes(*cases) == expected


def finding_in(folder, name):
    place = SourceLine(f"{folder}/clip.cl", 6)
    return failure(f"s/{name}.py::t", "data race in kernel 'clip' at clip.cl:6", place=place)


def broken_header_in(folder, name):
    log = f"{name} did not build\n{folder}/all.h:7:1: error: expected ';'"
    return failure(f"s/{name}.py::t", log, Status.BUILD_ERROR)


@pytest.mark.parametrize("fault_in", [finding_in, broken_header_in])
@pytest.mark.parametrize(("second", "expected"), [("/ci/b/cl", [2]), ("/ci/b/old", [1, 1])])
def test_one_line_is_one_cause_in_shards_from_two_checkouts(fault_in, second, expected):
    whole = green_results()
    shards = [
        replace(
            whole,
            cases=(fault_in(folder, name),),
            run=replace(whole.run, directory=f"/ci/{name}", shard=Shard(number, 2)),
        )
        for number, name, folder in ((1, "a", "/ci/a/cl"), (2, "b", second))
    ]
    assert [len(cause.cases) for cause in Digest(merge(shards)).causes] == expected
