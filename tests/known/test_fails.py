"""deqp-runner's baselines."""

from argparse import Namespace

import pytest

from kernelgate.cli import accept
from kernelgate.errors import ConfigError
from kernelgate.known.file import load_known
from kernelgate.known.matching import Baseline
from kernelgate.piglit.names import COMPILER_LOST
from kernelgate.results.model import Case, Results, Run, Selection, Shard, Status
from kernelgate.results.verdict import Expectation, verdict_of

ADD = "program/execute/add.cl::test"


@pytest.fixture
def baseline(tmp_path):
    def load(text, name="fails.txt"):
        (tmp_path / name).write_bytes(text.encode())
        options = {"bundled": False, "cwd": tmp_path, "backends": (), "targets": ()}
        return Baseline(load_known([tmp_path / name], **options))

    return load


def case(case_id, status, message=""):
    status = Status(status)
    return Case(case_id, "cl", status, verdict_of(status, Expectation.NONE), message=message)


def verdicts(baseline, *cases, run=None):
    judged = Results((), tuple(baseline.judge(each, None) for each in cases), run or Run())
    return [each.verdict.value for each in baseline.judge_files(judged).cases]


@pytest.mark.parametrize(
    ("name", "case_id", "named"),
    [
        ("execute@add@3d- Wide", f"{ADD}[3d, Wide]", True),
        ("execute@add@3d, wide", f"{ADD}[3d, Wide]", True),
        ("execute@add@3d", f"{ADD}[3d, Wide]", False),
        ("execute@add@a*", f"{ADD}[ab]", False),
        ("execute@add@(null)", f"{ADD}[1]", True),
        ("execute@ad", f"{ADD}[a]", False),
        ("build@add", f"{ADD}[a]", False),
        ("execute@builtin@add", f"{ADD}[a]", False),
        ("execute@add", "program/execute/add.py::test[a]", False),
        ("execute@inc-cl", "program/execute/builtin/atomic/inc-CL.cl::test[a]", True),
        (
            "execute@builtin@f-1.0.generated",
            "build/cl/builtin/math/f-1.0.generated.cl::build",
            True,
        ),
        ("execute@store@s@a", "mine/s.program_test::test[a]", True),
        ("build@fail@bad", "program/build/fail/bad.cl::build", True),
        ("build@bad", "program/build/fail/bad.cl::build", False),
    ],
)
def test_a_line_excuses_only_what_it_names(baseline, name, case_id, named):
    known = baseline(f"program@{name},Fail")
    assert verdicts(known, case(case_id, "build-error")) == ["known" if named else "regression"]


@pytest.mark.parametrize(
    ("word", "excused"),
    {
        "Fail": ["fail", "build-error"],
        "Crash": ["crash"],
        "Timeout,60.0": ["timeout"],
        "ExpectedFail": ["fail", "build-error", "crash"],
        **{word: [] for word in ("Pass", "Skip", "Warn", "Missing", "Flake", "KnownFlake")},
        **{word: [] for word in ("UnexpectedPass", "UnexpectedImprovement(Fail)")},
    }.items(),
)
def test_a_status_excuses_only_its_kind_of_failure(baseline, word, excused):
    known = baseline(f"program@execute@add@a,{word}")
    statuses = ("fail", "build-error", "crash", "timeout", "error")
    assert [s for s in statuses if verdicts(known, case(f"{ADD}[a]", s)) == ["known"]] == excused
    assert verdicts(known, case(f"{ADD}[a]", "pass")) == ["fixed" if excused else "ok"]


def test_a_file_with_listed_subtests_excuses_no_other(baseline):
    known = baseline("program@execute@add,Fail\nprogram@execute@add@a,Fail")
    cases = case(f"{ADD}[a]", "fail"), case(f"{ADD}[b]", "fail"), case(f"{ADD}[c]", "pass")
    assert verdicts(known, *cases) == ["known", "regression", "ok"]


@pytest.mark.parametrize("word", ["Fail", "ExpectedFail"])
def test_a_files_line_excuses_its_build_and_no_subtest_that_ran(baseline, word):
    known = baseline(f"program@execute@add,{word}")
    judged = known.judge(case(f"{ADD}[a]", "fail"), None)
    assert judged.verdict == "regression"
    assert "needs a line of its own" in judged.message
    assert verdicts(known, case(f"{ADD}[a]", "build-error")) == ["known"]
    assert verdicts(known, case("program/execute/add.cl::build", "fail")) == ["known"]


def test_a_file_is_fixed_only_when_all_of_it_passes(baseline):
    known, good = baseline("program@execute@add,Crash"), case(f"{ADD}[b]", "pass")
    assert verdicts(known, case(f"{ADD}[a]", "crash"), good) == ["known", "ok"]
    assert verdicts(known, case(f"{ADD}[a]", "skip"), good) == ["ok", "fixed"]
    assert verdicts(known, good, run=Run(shard=Shard(1, 2))) == ["ok"]
    assert verdicts(known, good, run=Run(selection=Selection(keyword="b"))) == ["ok"]


def test_a_compilers_crash_covers_the_rest_of_its_file(baseline):
    cases = case(f"{ADD}[a]", "crash"), case(f"{ADD}[b]", "build-error", COMPILER_LOST)
    assert verdicts(baseline("program@execute@add,Crash"), *cases) == ["known", "known"]


def test_comments_are_reasons_and_other_tests_are_passed_over(baseline):
    text = """\ufeff# Of another test.
        api@clgetdeviceinfo,Fail
        dEQP-VK.api.info,Crash

        # Rounds down,
        # see https://example.org/7.
        program@execute@add@a,Fail

        program@execute@gone,Crash
    """
    known = baseline(text.replace("\n", "\r\n"), "baseline")
    judged = known.judge(case(f"{ADD}[a]", "fail"), None)
    assert judged.known == "Rounds down, see https://example.org/7."
    assert judged.link == "https://example.org/7"
    assert known.unmatched([judged], []) == ("baseline:9: program@execute@gone",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,Fail\nb,Fial", "fails.txt:2: unknown status 'Fial'; did you mean 'Fail'"),
        ("program@execute@add.*", "fails.txt:1: .* is not NAME,STATUS"),
        ("a,Fail\na,Crash", "fails.txt:2: a is Crash here, and Fail on line 1"),
    ],
)
def test_a_bad_line_is_refused_by_its_number(baseline, text, message):
    with pytest.raises(ConfigError, match=message):
        baseline(text)


def test_yaml_may_have_any_suffix(baseline):
    known = baseline(f"known: [{{reason: 'slow,Fail', case: '{ADD}[a]'}}]")
    assert verdicts(known, case(f"{ADD}[a]", "fail")) == ["known"]


@pytest.mark.parametrize("text", ["", "# None yet.\n", "api@clflush,Fail\n"])
def test_accept_leaves_a_baseline_alone(tmp_path, monkeypatch, text):
    monkeypatch.setattr(accept, "load_results", lambda _: Results((), (case("s/t.py", "fail"),)))
    (out := tmp_path / "fails.txt").write_text(text)
    with pytest.raises(ConfigError, match="baseline for deqp-runner"):
        accept.main(Namespace(run=tmp_path, out=out))
    assert out.read_text() == text
