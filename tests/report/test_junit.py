import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from junitparser import Error, Failure, JUnitXml, Skipped

from kernelgate.report.digest import Digest
from kernelgate.report.formats import junit
from kernelgate.report.formats.junit import render_junit
from kernelgate.results.model import Case, Results, Run, Status, Verdict
from kernelgate.results.outcome import ExitCode, outcome_of
from report import samples
from report.samples import ANY_TEXT, CUDA, LLVM, POCL, SEEDED, failure, with_cases

# What Jenkins' xunit plugin accepts (junit-10.xsd), for the elements that Kernelgate writes:
# the required attributes, the optional ones, and the children.
RULES = {
    "testsuites": ("", "name tests failures errors time", "testsuite"),
    "testsuite": (
        "name tests failures errors",
        "skipped time timestamp",
        "properties testcase system-out system-err",
    ),
    "properties": ("", "", "property"),
    "property": ("name value", "", ""),
    "testcase": ("name", "classname time", "failure error skipped system-out system-err"),
    "failure": ("", "type message", ""),
    "error": ("", "type message", ""),
    "skipped": ("", "type message", ""),
    "system-out": ("", "", ""),
    "system-err": ("", "", ""),
}
HOLD_TEXT = {"failure", "error", "skipped", "system-out", "system-err"}


def check_rules(element):
    required, optional, children = (set(names.split()) for names in RULES[element.tag])
    assert required <= set(element.attrib) <= required | optional
    assert re.fullmatch(r"\d+\.\d{1,3}", element.get("time", "0.0"))
    assert element.tag in HOLD_TEXT or not (element.text or "").strip()
    for child in element:
        assert child.tag in children
        assert not (child.tail or "").strip()
        check_rules(child)


def read_back(results):
    data = render_junit(Digest(results)).encode()
    check_rules(ElementTree.fromstring(data))
    return JUnitXml.fromstring(data)


def cases_of(xml):
    return [case for suite in xml for case in suite]


def named(xml, part):
    return next(case for case in cases_of(xml) if part in case.name)


def test_each_target_is_a_testsuite_with_its_device_and_gates():
    suites = {suite.name: suite for suite in read_back(samples.green_results())}
    assert list(suites) == ["llvm", "opencl-cpu", "cuda"]
    properties = {each.name: each.value for each in suites["opencl-cpu"].properties()}
    assert properties["device"] == "pthread-haswell"
    assert properties["driver"] == "PoCL 3.1"
    assert properties["fact.opencl"] == "3.0"
    assert properties["gate.fp16"] == "closed: the device lacks cl_khr_fp16"


def test_the_stated_totals_are_those_that_a_reader_counts():
    xml = read_back(samples.red_results())
    stated = [(s.tests, s.failures, s.errors, s.skipped) for s in xml]
    assert (xml.tests, xml.failures, xml.errors) == (181, 103, 2)
    xml.update_statistics()
    assert [(s.tests, s.failures, s.errors, s.skipped) for s in xml] == stated


def test_class_and_name_tell_all_cases_apart():
    keys = [(case.classname, case.name) for case in cases_of(read_back(samples.red_results()))]
    assert len(set(keys)) == len(keys)


@pytest.mark.parametrize(
    ("name", "element", "kind"),
    [
        ("test_accuracy", Failure, "fail"),
        ("test_count[0]", Failure, "build-error"),
        ("test_crash", Failure, "crash"),
        ("test_fixed", Failure, "fixed"),
        ("test_broken", Error, "error"),
        ("test_cut_off", Error, "missing"),
        ("test_known", Skipped, "known"),
        ("test_compiled", Skipped, "compiled"),
        ("test_own_skip", Skipped, "skipped"),
    ],
)
def test_what_did_not_pass_never_reads_as_a_pass(name, element, kind):
    [result] = named(read_back(samples.red_results()), name).result
    assert (type(result), result.type) == (element, kind)


def test_a_failure_carries_its_message_rerun_command_and_log():
    case = named(read_back(samples.red_results()), "test_count[0]")
    assert case.result[0].message == "count.cl did not build"
    assert case.result[0].text.startswith(samples.BUILD_LOG + "\nrerun: kernelgate run --target")
    assert case.system_out == "test_count.py:9: in test_count"


GREEN = samples.green_results()
ONLY_LLVM = tuple(case for case in GREEN.cases if case.target == "llvm")
FAULTS = {
    "required target cuda is unavailable": samples.cuda_required(),
    "gate fp16 is closed": replace(
        GREEN, targets=(LLVM, replace(POCL, problems=("gate fp16 is closed",)), CUDA)
    ),
    "opencl-cpu ran no case": replace(GREEN, cases=ONLY_LLVM),
    "no case ran": Results((), ()),
    "interrupted": replace(GREEN, run=Run(interrupted=True)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_the_environment_is_an_error(fault):
    xml = read_back(FAULTS[fault])
    [error] = [r for case in cases_of(xml) for r in case.result if isinstance(r, Error)]
    assert fault in error.message
    assert xml.errors == 1


MEANINGFUL = [
    *((status, Verdict.OK) for status in (Status.PASS, Status.SKIP, Status.COMPILED)),
    *((status, Verdict.REGRESSION) for status in (Status.FAIL, Status.TIMEOUT, Status.ERROR)),
    (Status.CRASH, Verdict.KNOWN),
    (Status.PASS, Verdict.FLAKY),
    (Status.PASS, Verdict.FIXED),
    (Status.NOT_RUN, Verdict.MISSING),
    (Status.NOT_RUN, Verdict.UNAVAILABLE),
]


@SEEDED
@given(
    st.lists(st.tuples(st.sampled_from(["llvm", None]), st.sampled_from(MEANINGFUL)), max_size=3),
    st.booleans(),
)
def test_the_file_is_green_exactly_when_the_run_is(rows, optional):
    cases = tuple(Case(f"s/t.py::t{n}", target, *pair) for n, (target, pair) in enumerate(rows))
    results = Results((LLVM, replace(CUDA, optional=optional)), cases)
    xml = read_back(results)
    assert (xml.failures + xml.errors == 0) == (outcome_of(results).exit_code is ExitCode.GREEN)


def test_markup_stays_text_and_controls_are_spelt_out():
    log = "<b>]]> &amp; \x1b[31mred\x1b[0m \x00 \udcff \ud800 é"
    case = named(read_back(with_cases(failure('s/t.py::t[<&">]', "bad", log=log))), '<&">')
    assert case.system_out == r"<b>]]> &amp; red \x00 \xff \ud800 é"


@SEEDED
@given(ANY_TEXT | st.just(samples.HOSTILE))
def test_no_text_changes_the_structure(text):
    xml = read_back(samples.hostile_results(text))
    assert (len(cases_of(xml)), xml.failures, xml.errors) == (5, 1, 2)


def test_a_huge_log_keeps_both_ends():
    log = "first" + "x" * 11_000_000 + "last"
    kept = named(read_back(with_cases(failure("s/t.py::huge", "bad", log=log))), "huge").system_out
    assert re.fullmatch(r"firstx+\n\[[\d,]+ characters left out.*\]\nx+last", kept)
    assert len(kept) < 100_000


def test_long_messages_are_cut_so_that_gitlab_reads_every_failure():
    text = "first" + "<é" * 30_000 + "last"
    results = with_cases(*(failure(f"s/t.py::long{n}", text, log=text) for n in range(300)))
    data = render_junit(Digest(results)).encode()
    assert len(data) < 30_000_000
    failures = list(ElementTree.fromstring(data).iter("failure"))
    assert len(failures) == 300
    assert all(each.text.startswith("first") and "last\nrerun: " in each.text for each in failures)


@pytest.mark.parametrize("failing", [1, 3_000])
def test_too_many_cases_keep_the_totals_and_the_failures(monkeypatch, failing):
    passes = (Case(f"s/t.py::ok{n}", "llvm", Status.PASS, Verdict.OK) for n in range(3_000))
    results = with_cases(*passes, *(failure(f"s/t.py::bad{n}", "wrong") for n in range(failing)))
    whole = read_back(results)
    monkeypatch.setattr(junit, "MAX_BYTES", 150_000)
    assert len(render_junit(Digest(results)).encode()) <= 150_000
    xml = read_back(results)
    assert (xml.tests, xml.failures, xml.errors) == (whole.tests, failing, whole.errors)

    def stands_for(case):
        more = re.match(r"([\d,]+) more case", case.name)
        return int(more[1].replace(",", "")) if more else 1

    assert sum(map(stands_for, cases_of(xml))) == whole.tests
    assert sum(stands_for(case) for case in cases_of(xml) if case.is_failure) == failing
    if failing == 1:
        assert named(xml, "bad0").result[0].message == "wrong"
