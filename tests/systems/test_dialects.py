"""Each tool's file, output and exit code, in the forms that its real versions give."""

import os
import shutil
import subprocess
import sys

import pytest

from kernelgate.systems.junit import read_junit
from kernelgate.systems.junit_dialects.base import Invocation

NOW, NEVER = "2025-03-01T10:00:00.000", "1970-01-01T00:00:00.000"
FAILURE = '<failure message="wrong"/>'
XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
TWO = f'<testcase classname="c" name="ok"/><testcase classname="c" name="bad">{FAILURE}</testcase>'


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, code=0, printed="", command="run"):
        (tmp_path / "junit.xml").write_text(text)
        return read_junit(tmp_path / "junit.xml", 0, Invocation(command, code, printed))

    return write_and_read


def statuses(junit):
    return [test.status for test in junit.tests]


def gtest_case(name, started=NOW, inside="", status="run", result="completed"):
    attributes = f'name="{name}" status="{status}" result="{result}" timestamp="{started}"'
    return f"<testcase {attributes}>{inside}</testcase>"


def gtest_file(**suites):
    inside = "".join(
        f'<testsuite name="{name}" timestamp="{started}">{"".join(cases)}</testsuite>'
        for name, (started, *cases) in suites.items()
    )
    return f'<testsuites name="AllTests">{inside}</testsuites>'


BAD = gtest_case("bad", inside=FAILURE)
UNSTARTED = gtest_case("later", NEVER, '<skipped message="t.cc:5&#10;"/>', result="skipped")
DISABLED = gtest_case("DISABLED_x", NEVER, status="notrun", result="suppressed")
SUMMARY = "[  FAILED  ] 1 test, listed below:\n"
BROKEN_SUITE = "[  FAILED  ] B: SetUpTestSuite or TearDownTestSuite\n"
NO_DEVICE = "[----------] Global test environment set-up.\nt.cc:9: Skipped\nno device\n"


@pytest.mark.parametrize("zero", [NEVER, "1969-12-31T16:00:00.000"])
def test_a_skip_in_gtests_global_environment_passes_nothing(read, zero):
    junit = read(gtest_file(A=(zero, gtest_case("a", zero), DISABLED)), 0, NO_DEVICE)
    assert statuses(junit) == ["skip", "skip"]
    assert junit.tests[0].message.endswith("no device")


def test_ctest_does_not_pass_a_gtest_program_whose_environment_skipped(read):
    ran = "[----------] Global test environment set-up.\n[ RUN      ] A.a\nt.cc:9: Skipped\n\n"
    case = '<testcase name="a" classname="a" status="run"><system-out>{}</system-out></testcase>'
    junit = read(f"<testsuite>{case.format(NO_DEVICE)}{case.format(ran)}</testsuite>")
    assert statuses(junit) == ["skip", "pass"]


def test_gtests_skip_starts_with_its_reason(read):
    skip = gtest_case("a", inside='<skipped message="t.cc:5&#10;no half"/>', result="skipped")
    assert read(gtest_file(A=(NOW, skip))).tests[0].message == "no half\nat t.cc:5"


def test_what_gtests_fail_fast_cut_off_did_not_run(read):
    junit = read(gtest_file(A=(NOW, BAD, UNSTARTED, DISABLED), B=(NEVER, UNSTARTED)), 1, SUMMARY)
    assert statuses(junit) == ["fail", "not-run", "skip", "not-run"]


def test_a_failure_in_gtests_set_up_or_tear_down_is_an_error(read):
    own = gtest_case("", NEVER, FAILURE)
    text = gtest_file(B=(NOW, UNSTARTED, own), NonTestSuiteFailure=(NEVER, own))
    junit = read(text, 1, BROKEN_SUITE)
    assert (statuses(junit), junit.doubt) == (["not-run", "error", "error"], "")


@pytest.mark.parametrize(
    ("printed", "status", "doubted"),
    [(SUMMARY, "skip", False), (SUMMARY + BROKEN_SUITE, "not-run", True), ("", "not-run", False)],
)
def test_only_gtests_summary_tells_a_suites_skip_from_its_failure(read, printed, status, doubted):
    junit = read(gtest_file(A=(NOW, BAD), B=(NOW, UNSTARTED)), 1, printed)
    assert (statuses(junit), bool(junit.doubt)) == (["fail", status], doubted)


def test_catch2_tolerates_tagged_failures_and_keeps_skip_reasons(read):
    tagged = '<skipped message="TEST_CASE tagged with !mayfail"/>'
    junit = read(f"""<testsuites><testsuite hostname="tbd">
        <testcase name="may">{tagged}{FAILURE}</testcase>
        <testcase name="throws">{tagged}<error>bad_alloc</error></testcase>
        <testcase name="gpu"/>
        <testcase name="gpu/half"><skipped>\nSKIPPED\nno half\nat t.cpp:3\n</skipped></testcase>
        <testcase name="cpu"/><testcase name="cpu/int"/></testsuite></testsuites>""")
    assert statuses(junit) == ["fail", "fail", "skip", "skip", "pass", "pass"]
    assert [bool(test.tolerated) for test in junit.tests[:3]] == [True, True, False]
    assert (junit.tests[3].message, junit.doubt) == ("no half\nat t.cpp:3", "")


def test_pytests_failed_attempts_are_no_passes(read):
    cases = '<testcase name="a"/>' * 2 + '<testcase name="b"/>'
    cases += f'<testcase name="b">{FAILURE}</testcase><testcase name="c"/>'
    tests = read(f'<testsuite name="pytest">{cases}</testsuite>', 1).tests
    assert [(t.status, len(t.retries)) for t in tests] == [("pass", 1), ("fail", 1), ("pass", 0)]


FILES = {
    "plain": f"<testsuite>{TWO}</testsuite>",
    "gtest": gtest_file(A=(NOW, BAD)),
    "catch2": f'<testsuites><testsuite hostname="tbd">{TWO}</testsuite></testsuites>',
    "nextest": f'<testsuites name="nextest-run"><testsuite>{TWO}</testsuite></testsuites>',
    "maven": f'<testsuite {XSI} xsi:noNamespaceSchemaLocation="surefire.xsd">{TWO}</testsuite>',
}
LEAK = "==7==ERROR: LeakSanitizer: detected memory leaks\n"
MAVEN = "[ERROR] Tests run: 9, Failures: {}, Errors: 0, Skipped: 0\n"


@pytest.mark.parametrize(
    ("tool", "code", "printed", "command", "doubt"),
    [
        ("plain", 1, "", "run --no-fail-fast", ""),
        ("plain", 1, "", "run --fail-fast", "--fail-fast"),
        ("plain", 139, "", "run", "does not exit so"),
        ("gtest", 1, "", "run", ""),
        ("gtest", 23, "", "run", "does not exit so"),
        ("gtest", 1, LEAK, "run", "LeakSanitizer"),
        ("gtest", 1, "==7== ERROR SUMMARY: 2 errors from 1 contexts", "run", "2 errors"),
        ("gtest", 1, "==7== ERROR SUMMARY: 0 errors from 0 contexts", "run", ""),
        ("catch2", 42, "", "sh -c cp -a x y; t -r junit", ""),
        ("catch2", 1, "", "t -r junit --abortx 2", ""),
        ("catch2", 2, "", "t -r junit", "does not exit so"),
        ("catch2", 42, "", "t --abort", "--abort"),
        ("catch2", 42, "", "t -r junit -x 1", "-x 1"),
        ("catch2", 42, "", "t -a -r junit", "-a"),
        ("nextest", 100, "Summary [ 0.1s] 2 tests run: 1 passed", "run", ""),
        ("nextest", 100, "Summary [ 0.1s] 2/7 tests run: 1 passed", "run", "2 of its 7"),
        ("nextest", 100, "", "run", "summary was not printed"),
        ("nextest", 100, "", "run --no-fail-fast", ""),
        ("nextest", 1, "", "run --no-fail-fast", "does not exit so"),
        ("maven", 1, MAVEN.format(1), "mvn", ""),
        ("maven", 1, MAVEN.format(2), "mvn", "counts 2 failed"),
        ("maven", 1, "[INFO] kernels ....... SKIPPED\n", "mvn", "module kernels"),
        ("maven", 1, "", "mvn -Dsurefire.skipAfterFailureCount=1", "skipAfter"),
    ],
)
def test_a_failure_accounts_only_for_a_complete_run(read, tool, code, printed, command, doubt):
    found = read(FILES[tool], code, printed, command).doubt
    assert doubt in found
    assert bool(found) == bool(doubt)


def test_a_finding_in_a_tests_own_output_belongs_to_that_test(read):
    text = FILES["plain"].replace(FAILURE, f"{FAILURE}<system-out>{LEAK}</system-out>")
    assert not read(text, 1, LEAK).doubt


def doubt_after(folder, *command):
    env = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    ran = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    # The command is left out, as if a script had hidden its options.
    return read_junit(folder / "out.xml", 0, Invocation("", ran.returncode, ran.stdout)).doubt


@pytest.mark.skipif(not shutil.which("ctest"), reason="needs: apt install cmake")
def test_a_real_ctest_that_stopped_is_doubted(tmp_path):
    (tmp_path / "CTestTestfile.cmake").write_text("add_test(a false)\nadd_test(b true)\n")
    command = ("ctest", "--output-junit", "out.xml")
    assert not doubt_after(tmp_path, *command)
    assert "1 of its 2" in doubt_after(tmp_path, *command, "--stop-on-failure")


def test_a_real_pytest_is_doubted_only_if_it_stopped_before_its_last_test(tmp_path):
    (tmp_path / "test_it.py").write_text("def test_a(): assert 0\ndef test_b(): pass\n")
    command = (sys.executable, "-m", "pytest", "--junitxml=out.xml", "-x")
    assert "stopping after 1" in doubt_after(tmp_path, *command)
    assert not doubt_after(tmp_path, *command, "-k", "test_a")
