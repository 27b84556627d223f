import os
import subprocess
import sys
import time

import pytest

from kernelgate.systems.junit import JunitUnusable, read_junit
from kernelgate.systems.junit_dialects.base import Invocation

ONE_PASS = '<testsuite><testcase name="a"/></testsuite>'


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        started, path = time.time(), tmp_path / "junit.xml"
        path.write_text(text)
        return {each.name: each for each in read_junit(path, started, Invocation()).tests}

    return write_and_read


def statuses(tests):
    return {name: each.status for name, each in tests.items()}


def ctest_case(name, status, inside=""):
    return f'<testcase name="{name}" classname="{name}" status="{status}">{inside}</testcase>'


def test_ctest_tells_a_wanted_skip_from_a_test_that_could_not_start(read):
    cases = [
        ctest_case("ok", "run"),
        ctest_case("bad", "fail", '<failure message=""/><system-out>wrong\n</system-out>'),
        ctest_case("slow", "fail", '<failure message="Timeout"/>'),
        ctest_case("dead", "fail", '<failure message="SEGFAULT"/>'),
        ctest_case("skip", "notrun", '<skipped message="SKIP_RETURN_CODE=77"/>'),
        ctest_case("off", "disabled"),
        ctest_case("unbuilt", "notrun", '<skipped message="Unable to find executable"/>'),
    ]
    tests = read(f'<testsuite name="Linux-c++">{"".join(cases)}</testsuite>')
    assert statuses(tests) == {
        "ok": "pass",
        "bad": "fail",
        "slow": "timeout",
        "dead": "crash",
        "skip": "skip",
        "off": "skip",
        "unbuilt": "error",
    }
    assert tests["bad"].log == "wrong"
    assert tests["unbuilt"].message == "not run: Unable to find executable"


def test_gtest_keeps_each_failure_and_passes_nothing_that_did_not_run(read):
    tests = read("""<testsuites failures="1"><testsuite name="A">
        <testcase classname="A" name="ok" status="run" result="completed" time="0.25"/>
        <testcase classname="A" name="two" status="run" result="completed">
          <failure message="first"><![CDATA[first]]></failure>
          <failure message="second"><![CDATA[second]]></failure></testcase>
        <testcase classname="A" name="DISABLED_x" status="notrun" result="suppressed"/>
        <testcase classname="A" name="bare" status="run" result="skipped"/>
        <testcase classname="A" name="why" status="run" result="skipped">
          <skipped message="no half">no half</skipped></testcase>
        </testsuite></testsuites>""")
    assert {name: (each.status, each.message) for name, each in tests.items()} == {
        "A::ok": ("pass", ""),
        "A::two": ("fail", "first\n\nsecond"),
        "A::DISABLED_x": ("skip", "disabled"),
        "A::bare": ("skip", "skipped, with no reason given"),
        "A::why": ("skip", "no half"),
    }
    assert tests["A::ok"].duration == 0.25


def test_what_pytest_really_writes_is_read(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import pytest\n"
        "def test_ok(): pass\n"
        "def test_bad(): assert 1 == 2\n"
        "def test_setup(absent): pass\n"
        "def test_skip(): pytest.skip()\n"
        "def test_known(): pytest.xfail('clamp')\n"
    )
    started = time.time()
    subprocess.run(
        [sys.executable, "-m", "pytest", "--junitxml=out.xml"],
        cwd=tmp_path,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
    )
    tests = read_junit(tmp_path / "out.xml", started, Invocation()).tests
    assert [each.status for each in tests] == ["pass", "fail", "error", "skip", "skip"]
    assert tests[0].name == "test_it::test_ok"
    assert tests[-1].message == "expected to fail: clamp"


def test_nested_suites_name_their_tests_and_report_their_own_faults(read):
    tests = read("""<testsuites><testsuite name="outer">
        <testsuite name="x"><testcase name="a"/></testsuite>
        <testsuite name="y"><error message="set-up"/><testcase name="a" classname="y"/></testsuite>
        </testsuite></testsuites>""")
    assert statuses(tests) == {
        "outer::x::a": "pass",
        "outer::y::(suite)": "error",
        "outer::y::a": "pass",
    }


def test_a_repeated_name_hides_no_result(read):
    tests = read("""<testsuite><testcase name="a"><failure/></testcase>
        <testcase name="a (2)"/><testcase name="a"/></testsuite>""")
    assert statuses(tests) == {"a": "fail", "a (2)": "pass", "a (3)": "pass"}


@pytest.mark.parametrize("written", ["nan", "inf", "-1", "soon"])
def test_a_senseless_time_is_zero(read, written):
    assert read(ONE_PASS.replace("/>", f' time="{written}"/>'))["a"].duration == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "is empty"),
        (ONE_PASS[:-5], "not valid XML"),
        (f'<?xml version="1.0" encoding="nonesuch"?>{ONE_PASS}', "not valid XML"),
        ("<html/>", "not JUnit XML"),
        ("<testsuites><testsuite/></testsuites>", "holds no test"),
        (ONE_PASS.replace("<testsuite>", '<testsuite errors="1">'), "counts failures"),
        (f'<!DOCTYPE t [<!ENTITY a "x"><!ENTITY b "&a;&a;">]>{ONE_PASS}', "DOCTYPE"),
        (f'<!DOCTYPE t [<!ENTITY a SYSTEM "other.xml">]>{ONE_PASS}', "DOCTYPE"),
    ],
)
def test_a_file_that_says_nothing_sure_is_refused(read, text, cause):
    with pytest.raises(JunitUnusable, match=cause):
        read(text)


def test_a_missing_or_stale_file_is_refused(tmp_path):
    path = tmp_path / "junit.xml"
    with pytest.raises(JunitUnusable, match="was not written"):
        read_junit(path, time.time(), Invocation())
    path.write_text(ONE_PASS)
    with pytest.raises(JunitUnusable, match="stale"):
        read_junit(path, time.time() + 2, Invocation())
