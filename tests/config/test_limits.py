"""Input past a limit is refused by name."""

import os
import re
import threading
from pathlib import Path

import pytest

from kernelgate.cli.parser import make_parser
from kernelgate.config import limits
from kernelgate.config.regexes import search
from kernelgate.config.textfile import read_bytes
from kernelgate.device.sources import make_source
from kernelgate.errors import ConfigError, KernelgateError
from kernelgate.known.file import read_known, to_entry
from kernelgate.known.matching import Baseline
from kernelgate.known.patterns import BraceBudget
from kernelgate.piglit.header import read_program_test
from kernelgate.piglit.model import HeaderError
from kernelgate.results.file import load_results
from kernelgate.results.model import Case, Status, Verdict
from kernelgate.run.selection import compile_keyword
from kernelgate.systems.junit_dialects.base import Invocation
from kernelgate.systems.junit import JunitUnusable, read_junit

RAN = Invocation()
DIGITS = "{0,1,2,3,4,5,6,7,8,9}"


@pytest.fixture
def file(tmp_path):
    def write(text, name="known.yaml"):
        (path := tmp_path / name).write_text(text)
        return path

    return write


@pytest.mark.parametrize(
    ("name", "megabytes", "read"),
    [
        ("known.yaml", limits.KNOWN_MEGABYTES, read_known),
        ("k.cl", limits.SOURCE_MEGABYTES, lambda path: make_source(path, None, {}, (), ())),
        ("k.program_test", limits.SOURCE_MEGABYTES, read_program_test),
        ("junit.xml", limits.JUNIT_MEGABYTES, lambda path: read_junit(path, 0, RAN)),
        ("results.json", limits.RESULTS_MEGABYTES, load_results),
    ],
)
def test_a_file_one_byte_over_its_size_is_refused(file, name, megabytes, read):
    os.truncate(path := file("", name), megabytes * limits.MEGABYTE + 1)
    with pytest.raises(KernelgateError, match=f"{name}.*the limit is {megabytes:,} MB"):
        read(path)


def test_a_file_without_end_is_read_only_up_to_the_limit():
    with pytest.raises(OSError, match="the limit is 2 MB"):
        read_bytes(Path("/dev/zero"), 2)


def test_too_many_values_are_refused_at_the_line_that_passes_the_limit(refusal, monkeypatch):
    monkeypatch.setattr(limits, "YAML_VALUES", 10)
    text = "x-list:\n" + "- a\n" * 20
    assert refusal(text) == "kernelgate.yaml:9: the file has over 10 keys and values"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("targets: LONG", "cannot be a name"),
        ("suites: LONG", "unknown suite"),
        ("known: LONG/known.yaml", "no such file"),
    ],
)
def test_a_very_long_value_gets_a_short_message_with_the_cause(refusal, text, cause):
    message = refusal(text.replace("LONG", "a" * 200_000))
    assert cause in message
    assert len(message) < 1100


def test_braces_are_limited_for_one_pattern(file):
    entry = "known:\n- reason: r\n  pattern: t{}"
    read_known(file(entry.format(DIGITS * 3)))
    with pytest.raises(ConfigError, match=r":3: .* has over 1,000 alternatives"):
        read_known(file(entry.format(DIGITS * 3 + "{a,b}")))


@pytest.mark.parametrize("keys", ["pattern: '{}'", "case: a, except: [{{pattern: '{}'}}]"])
def test_braces_are_limited_for_a_whole_file(file, keys):
    entry = "- {reason: r, " + keys.format("t" * 1000 + DIGITS * 3) + "}\n"
    with pytest.raises(ConfigError, match=r":18: braces expand .* over 16 MB"):
        read_known(file("known:\n" + entry * 50))


def test_braces_in_the_gates_of_systems_are_limited_too(refusal):
    gates = "".join(f"\n    t{n}{'t' * 900}{DIGITS * 3}: fp64" for n in range(50))
    assert "over 16 MB" in refusal(f"systems:\n- name: s\n  pytest: tests\n  gates:{gates}")


def test_patterns_without_a_choice_cost_nothing(monkeypatch):
    monkeypatch.setattr(limits, "BRACED_MEGABYTES", 0)
    budget = BraceBudget()
    budget.spend(r"a\{b,c\}*")
    with pytest.raises(ValueError, match="over 0 MB"):
        budget.spend("a{b,c}")


def test_a_slip_in_every_entry_is_shown_for_the_first_ten(file):
    with pytest.raises(ConfigError) as raised:
        read_known(file("known:\n" + "- {reasn: r, case: a}\n" * 500))
    lines = re.findall(r":(\d+): unknown key 'reasn'", str(raised.value))
    assert list(map(int, lines)) == list(range(2, 12))


def test_a_message_that_backtracks_makes_a_regression_that_says_so(file, monkeypatch):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.05)
    _, (section,) = read_known(file("known:\n- {reason: r, case: a, message: (x|xx)+$}"))
    case = Case("a", None, Status.FAIL, Verdict.REGRESSION, message="x" * 100 + "y")
    judged = Baseline([to_entry(section, "known.yaml:2")]).judge(case, None)
    assert judged.verdict is Verdict.REGRESSION
    assert "known.yaml:2: '(x|xx)+$' ran for over 0.05 s" in judged.message


@pytest.mark.parametrize("pattern", ["a{e}", "a{i}", "a{1<=d<=2}", r"a\{s}", r"\N{DIGIT ONE}{2}"])
def test_braces_in_a_regular_expression_mean_what_they_do_to_python(pattern):
    for text in (pattern, "a", "b", "11", "a{s}"):
        assert search(pattern, text) == bool(re.search(pattern, text))


def test_a_search_works_off_the_main_thread():
    found = []
    thread = threading.Thread(target=lambda: found.append(search("y", "xy")))
    thread.start()
    thread.join()
    assert found == [True]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("device_regex: a{99999999999999999999}", ":3: .* is not a regular expression"),
        ("[a" + " " * 500_000 + "b", ":3: .* is neither"),
    ],
    ids=["repeat", "section"],
)
def test_an_outsize_line_of_a_piglit_file_is_refused(file, lines, cause):
    with pytest.raises(HeaderError, match=cause):
        read_program_test(file(f"[config]\nkernel_name: k\n{lines}", "k.program_test"))


def test_junit_suites_may_nest_up_to_the_limit(file):
    def nested(depth):
        return file("<testsuite>" * depth + "<testcase name='a'/>" + "</testsuite>" * depth)

    assert len(read_junit(nested(limits.JUNIT_DEPTH), 0, RAN).tests) == 1
    with pytest.raises(JunitUnusable, match="more than 100 deep"):
        read_junit(nested(limits.JUNIT_DEPTH + 1), 0, RAN)


@pytest.mark.parametrize(
    ("flag", "form", "most"),
    [
        ("-n", "{}", limits.WORKERS),
        ("--tx", "{}*popen", limits.WORKERS),
    ],
)
def test_a_count_may_reach_its_limit_and_not_pass_it(capsys, flag, form, most):
    make_parser().parse_args(["run", flag, form.format(most)])
    with pytest.raises(SystemExit, match="2"):
        make_parser().parse_args(["run", flag, form.format(most + 1)])
    assert str(most) in capsys.readouterr().err.replace(",", "")


def test_a_keyword_expression_of_thousands_of_terms_is_refused():
    with pytest.raises(ConfigError, match="-k is too long"):
        compile_keyword("(" * 5000 + "a" + ")" * 5000)
