"""Entries as a user writes them, applied to cases; and `accept`, which writes them."""

import pickle
import re
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from kernelgate.backends import descriptors
from kernelgate.cli import accept as command
from kernelgate.errors import ConfigError
from kernelgate.known.entry import VersionRange
from kernelgate.known.matching import Baseline
from kernelgate.known.patterns import Pattern, PatternIndex, escape
from kernelgate.matrix import load_matrix
from kernelgate.results.file import dump_results
from kernelgate.results.model import (
    AttemptRecord,
    Case,
    DeviceRecord,
    Policy,
    Results,
    Run,
    Selection,
    Status,
    TargetRecord,
    TargetState,
    Verdict,
)
from kernelgate.results.verdict import verdict_of

SEEDED = settings(
    derandomize=True, deadline=None, max_examples=60, suppress_health_check=[*HealthCheck]
)
IDS = st.text(
    st.characters() | st.sampled_from("[]*{},\\'\"#: \n\xa0\x85\u2028\ufeff\udc80"), min_size=1
)
STOPPED = "out-of-bounds {} in kernel 'k' at k.cl:1, on buffer 'out', element 8"
STRAY = "kernel 'k' wrote outside buffer 'out' (int32[8]): index 8, past the end"
RACE = "data race in kernel 'k' at k.cl:3"


def ready(name, backend, platform, version):
    device = DeviceRecord("Xeon", "cpu", f"PoCL {version}", platform, version)
    return TargetRecord(name, backend, TargetState.READY, device=device)


POCL = ready("pocl", "opencl-cpu", "Portable Computing Language", "3.1+debian")
LLVM = ready("llvm", "llvm", "host", "22.1.8")
TARGETS = {"pocl": POCL, "llvm": LLVM}


def case(case_id="a", status="fail", target="pocl", **fields):
    return Case(case_id, target, Status(status), verdict_of(Status(status)), **fields)


class Known:
    def __init__(self, folder):
        self.folder, self.file = folder, folder / "known.yaml"

    def write(self, *entries):
        self.file.write_text("known:\n" + "".join(f"- {{reason: why, {e}}}\n" for e in entries))
        return self

    def baseline(self, bundled=False):
        files = ["known.yaml"] if self.file.exists() else []
        matrix = load_matrix(
            None, descriptors(), known=files, bundled_known=bundled, environ={}, cwd=self.folder
        )
        return Baseline(pickle.loads(pickle.dumps(matrix.known)))

    def judge(self, *cases):
        baseline = self.baseline()
        return [baseline.judge(each, TARGETS.get(each.target)) for each in cases]

    def verdicts(self, *cases):
        return " ".join(each.verdict for each in self.judge(*cases))

    def accept(self, *cases, targets=None, **run):
        targets = targets or [TARGETS[name] for name in {each.target for each in cases} if name]
        results = Results(tuple(targets), tuple(self.judge(*cases)), Run(**run))
        (self.folder / "results.json").write_text(dump_results(results))
        return command.main(Namespace(run=self.folder, out=self.file))


@pytest.fixture
def known(tmp_path):
    return Known(tmp_path)


@pytest.mark.parametrize(
    ("entry", "seen", "verdict", "said"),
    [
        ("", case(), "known", ""),
        ("", case(status="pass"), "fixed", "known.yaml:2"),
        ("", case(status="crash"), "regression", "known.yaml:2: the status is crash, not fail"),
        ("", case(status="error"), "regression", "the status is error"),
        ("", case(status="skip"), "ok", ""),
        ("", case(status="not-run"), "missing", ""),
        ("", case(target=None), "known", ""),
        ("status: [Crash, build_error]", case(status="build-error"), "known", ""),
        ("intermittent: yes", case(status="pass"), "ok", ""),
        ("intermittent: yes", case(status="timeout"), "regression", "timeout"),
        ("worst_error: 3", case(worst_error=3.0), "known", ""),
        ("worst_error: 3", case(worst_error=3.5), "regression", "3.5, over 3.0"),
        ("worst_error: 3", case(), "regression", "no size"),
        ("message: 'of+ by'", case(message="it is off by 2"), "known", ""),
        ("message: 'of+ by'", case(message="NaN"), "regression", "does not match 'of+ by'"),
        (f"message: {'x' * 99}", case(), "regression", "match the entry's regular expression"),
        ("", case(message=STRAY), "regression", "only if it says `kind: stray-write`"),
        ("message: kernel", case(message=STRAY), "regression", "stray-write"),
        ("message: wrote outside", case(message=STRAY), "known", ""),
        ("kind: Stray write", case(message=STRAY), "known", ""),
        ("kind: stray-write", case(message=STOPPED.format("write")), "known", ""),
        ("kind: stray-write", case(message=STOPPED.format("read")), "regression", "not stray"),
        ("kind: stray-write", case(message="wrong"), "regression", "not stray-write"),
        ("message: '.'", case(message=RACE), "regression", "sanitizer-finding"),
        ("message: data race", case(message=RACE), "known", ""),
        ("kind: assertion", case(message=RACE), "regression", "not assertion"),
        ("kind: assertion", case(message="a system's"), "known", ""),
        ("", case(kind="device-lost"), "regression", "device-lost"),
        ("wrong_elements: 2", case(wrong_elements=2), "known", ""),
        ("wrong_elements: 2", case(message="1,000 of 2,000 values are"), "regression", "1,000"),
        ("wrong_elements: 2", case(), "regression", "not counted"),
        ("message: one", case(message="one\nAlso fail (assertion): two"), "regression", "further"),
        ("message: one|two", case(message="one\nAlso fail (assertion): two"), "known", ""),
        ("", case(message="one\nAlso error: two"), "regression", "the status is error"),
        ("target: POCL, platform: portable, driver_version: 3.1", case(), "known", ""),
        ("backend: opencl-cpu, device: [epyc, xeon], driver: pocl", case(), "known", ""),
        *(
            (condition, case(), "regression", "")
            for condition in (
                *("target: llvm", "backend: cuda", "platform: intel", "device: epyc"),
                *("driver: mesa", "driver_version: 3.10", "except: a"),
            )
        ),
    ],
)
def test_a_listed_case_gets_its_verdict_and_the_cause(known, entry, seen, verdict, said):
    (judged,) = known.write(f"case: a, {entry}").judge(seen)
    assert judged.verdict == verdict
    assert said in judged.message


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("3.0 to 3.1", ["3.0-rc2", "3.1.4"], ["2.9", "3.10", "unknown"]),
        (">= 535.104, < 550", ["535.104.05", "549"], ["535.86", "550.1"]),
        ("> 3.1", ["3.2", "4"], ["3.1.9"]),
    ],
)
def test_versions_compare_by_as_many_numbers_as_the_bound_has(text, inside, outside):
    assert list(filter(VersionRange.parse(text).holds, inside + outside)) == inside


@SEEDED
@given(st.lists(st.text("ab[*", min_size=1, max_size=9)), st.text("ab[", max_size=12))
def test_the_index_finds_what_a_regex_does(patterns, case_id):
    index = PatternIndex((Pattern.parse(each), each) for each in patterns)
    as_regex = [p for p in patterns if re.fullmatch(re.escape(p).replace(r"\*", ".*"), case_id)]
    assert sorted(index.find(case_id)) == sorted(as_regex)


@SEEDED
@given(IDS)
def test_an_escaped_id_is_a_pattern_for_itself_alone(case_id):
    assert Pattern.parse(escape(case_id)).alternatives == ((case_id,),)


def test_braces_give_alternatives_and_an_exact_id_has_no_wildcards(known):
    known.write("pattern: 't[{sin, cos}-*]'", "case: 'u[a*]'")
    ids = ["t[sin-1]", "t[cos-]", "u[a*]", "t[tan-1]", "u[ab]"]
    assert known.verdicts(*map(case, ids)) == "known known known regression regression"


def test_each_exception_leaves_out_its_case_alone(known):
    known.write("pattern: '*', except: [z, {case: b, target: llvm}, {pattern: '{c,a}'}]")
    seen = known.verdicts(*map(case, "abcdz"), case("b", target="llvm"))
    assert seen == "regression known regression known regression regression"


def test_only_entries_for_the_runs_devices_can_be_stale(known):
    known.write("case: [a, gone]", "case: b, target: cuda", "case: c, driver_version: 9")
    assert known.baseline(True).unmatched([case()], [POCL]) == ("known.yaml:2: gone",)


def test_a_bundled_defect_is_known_on_its_drivers_and_a_notice_if_it_passes(known):
    case_id = "runtime/test_groups.py::test_barrier_in_a_branch_that_the_whole_group_takes[7]"
    failed = case(case_id, message="9 of 99 values are wrong")
    assert known.baseline(True).judge(failed, POCL).verdict == "regression"
    judge = partial(known.baseline(True).judge, bundled=True)
    assert judge(failed, POCL).verdict == "known"
    assert judge(failed, LLVM).verdict == "regression"
    assert known.baseline(False).judge(failed, POCL).verdict == "regression"
    passed = judge(case(case_id, "pass"), POCL)
    assert (passed.verdict, passed.known[:4]) == ("ok", "PoCL")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("platfrom: x", "did you mean 'platform'"),
        ("status: carsh", "did you mean 'crash'"),
        ("status: error", "cannot be a known failure"),
        ("backend: cdua", "did you mean 'cuda'"),
        ("target: lvlm", "did you mean 'llvm'"),
        ("target: cuda.", "did you mean 'cuda'"),
        ("kind: stray-wrote", "did you mean 'stray-write'"),
        ("kind:", "has no value"),
        ("target:", "has no value"),
        ("driver_version: new", "not a range"),
        ("driver_version: 3.0, 3.1", "write a list"),
        ("message: (", "not a regular expression"),
        ("pattern: a{b", "not closed"),
        ("worst_error: -1", "greater than or equal to 0"),
    ],
)
def test_a_wrong_entry_is_refused_with_its_line(known, line, said):
    known.file.write_text(f"known:\n- reason: r\n  case: a\n  {line}\n")
    with pytest.raises(ConfigError, match=rf"known\.yaml:4: .*{said}"):
        known.baseline()


def test_the_configs_files_are_relative_to_it_and_count_once(known):
    known.write("case: a")
    (known.folder / "ci").mkdir()
    (known.folder / "ci/k.yaml").write_text("known: ../known.yaml\n")
    for flags in ([], ["known.yaml"]):
        options = {"known": flags, "bundled_known": False, "environ": {}, "cwd": known.folder}
        assert len(load_matrix(Path("ci/k.yaml"), descriptors(), **options).known) == 1


def test_the_manuals_example_covers_what_it_says(known):
    page = (Path(__file__).parents[2] / "docs/known-failures.md").read_text()
    known.file.write_text(page.split("```yaml\n")[1].split("```")[0])
    ids = [f"mine/test_math.py::test_accuracy[{each}-float16]" for each in ("sin", "cos")]
    assert known.verdicts(*(case(each, worst_error=9) for each in ids)) == "known regression"


@SEEDED
@given(st.sets(IDS, min_size=1, max_size=4), IDS)
@example({"null", "~", "1", "1.0", "0x1", "yes", " ", "<<", "=", "a #b", "\U0001f600\x00"}, "")
def test_accept_round_trips_any_id_and_message(known, ids, message):
    known.file.unlink(missing_ok=True)
    failed = [case(each, message=message, worst_error=1e-7 / 3) for each in ids]
    assert known.accept(*failed) == 0
    assert set(known.verdicts(*failed).split()) == {"known"}
    assert known.verdicts(case(max(ids, key=len) + "x")) == "regression"
    assert known.accept(*(case(each, "pass") for each in ids)) == 0
    assert known.file.read_text() == "known:\n"


def test_accept_keeps_reasons_links_comments_and_other_cases(known):
    known.file.write_text(
        "# head\nknown:\n  # above\n  - reason: 'bug #4'\n    link: http://x/#y\n"
        "    target: pocl\n    worst_error: 2  # measured\n    case: [a, b, elsewhere]\n"
        "  # of c\n  - {reason: old, case: c, target: pocl}\n# foot\n"
    )
    run = case("a", worst_error=5.0), case("b", "pass"), case("c", "pass"), case("d", "crash")
    assert known.accept(*run) == 0
    assert known.verdicts(*run, case("elsewhere", worst_error=2)) == "known ok ok known known"
    assert known.verdicts(case("a", worst_error=5.1)) == "regression"
    worse = known.judge(run[0])[0]
    assert (worse.known, worse.link) == ("bug #4", "http://x/#y")
    text = known.file.read_text()
    assert text.startswith("# head\nknown:\n  # above\n  # worst_error: 2  # measured\n  - reason")
    assert "  # of c\n  # (That was" in text
    assert text.endswith("# foot\n")
    # The same results again, which still say `fixed`.
    assert command.main(Namespace(run=known.folder, out=known.file)) == 0
    assert known.file.read_text() == text


@pytest.mark.parametrize("entry", ["case: a", "pattern: '*'", "case: a, target: [llvm, pocl]"])
def test_a_fix_on_one_target_leaves_the_entry_for_another(known, entry):
    known.write(entry).accept(case(status="pass"), selection=Selection(targets=("pocl",)))
    assert known.verdicts(case(status="pass"), case(), case(target="llvm")) == "ok regression known"
    both = case(status="pass"), case(status="pass", target="llvm")
    known.accept(*both)
    assert known.verdicts(*both) == "ok ok"
    assert ("reason" in known.file.read_text()) == ("pattern" in entry)


def test_a_fix_on_one_driver_leaves_the_entry_for_another(known):
    known.write("case: a, platform: portable").accept(case(status="pass"))
    assert known.verdicts(case(status="pass")) == "ok"
    older = ready("pocl", "opencl-cpu", "Portable Computing Language", "3.0")
    assert known.baseline().judge(case(), older).verdict == "known"


def test_a_systems_failure_is_told_by_its_whole_message_wherever_it_ran(known):
    said = "{}/t.cpp:{}\nExpected equality of:\n  {}\n  at 0x7ffd1234567{}, after {} ms"
    known.accept(case(message=said.format("/a/b", 5, "sum", 0, 12)))
    same, other = (said.format("/c/d", 9, name, 8, 340) for name in ("sum", "product"))
    more = f"{same}\n{other}"
    seen = known.verdicts(*(case(message=each) for each in (same, other, more)))
    assert seen == "known regression regression"


def test_a_flake_that_is_red_becomes_intermittent(known):
    attempts = AttemptRecord(Status.CRASH), AttemptRecord(Status.PASS)
    flaky = replace(case(status="pass", attempts=attempts), verdict=Verdict.FLAKY)
    known.accept(flaky, policy=Policy(fail_on_flaky=True))
    assert known.verdicts(case(status="crash"), case(status="pass")) == "known ok"


@pytest.mark.parametrize(
    ("other", "run", "said"),
    [
        (case("b", "error"), {}, "b on pocl has the status error"),
        (case("b", "not-run"), {}, "not-run"),
        (replace(case("b", "pass"), verdict=Verdict.FIXED), {}, "xfail"),
        (case("b"), {"interrupted": True}, "interrupted"),
        (case("b"), {"targets": [TargetRecord("cuda", "cuda", TargetState.UNAVAILABLE)]}, "cuda"),
    ],
)
def test_accept_writes_nothing_when_it_refuses(known, capsys, other, run, said):
    assert known.accept(case(), other, **run) == 1
    assert said in capsys.readouterr().err
    assert not known.file.exists()
