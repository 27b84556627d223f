"""The `draws` marker, and `--budget`."""

import pytest

from kernelgate.cli.parser import make_parser

TESTS = """
@pytest.mark.draws(quick=2, full=4)
def test_drawn(device, draw):
    touch(device)
    time.sleep(0.1)
    assert draw < 5

@pytest.mark.not_on("llvm", reason="no need")
@pytest.mark.draws(quick=1)
def test_barred(device, draw): touch(device)

def test_plain(device): check_iota(device)
"""
#: The time is up when a file says so, so that a slow machine cannot change the result.
CLOCK = """
from pathlib import Path
from kernelgate.run.plan import Round
Round.too_late = property(lambda self: Path("spent").exists())
"""


def drawn(ran, target="llvm"):
    return [int(name[11:-1]) for name in ran.cases(target) if name.startswith("test_drawn")]


def test_the_level_says_how_many_draws_run(project):
    project.tests(TESTS)
    assert drawn(project.run()) == [0, 1]
    assert drawn(project.run("--level", "exhaustive")) == [0, 1, 2, 3]


@pytest.mark.parametrize("workers", [0, 2])
def test_a_budget_runs_as_many_draws_as_fit_and_lists_no_others(project, workers):
    project.write(
        "kernelgate.yaml",
        "targets: [llvm, {name: twin, backend: llvm},"
        " {name: gone, backend: llvm, compiler: /none, optional: true}]\nsuites: [./mine]",
    )
    project.write("mine/conftest.py", CLOCK)
    project.tests(TESTS.replace("time.sleep(0.1)", "draw < 9 or Path('spent').touch()"))
    ran = project.run("--budget", "30s", workers=workers)
    assert ran.code == 1
    for target in ("llvm", "twin"):
        # A draw that waits behind a slower one may miss the end.
        assert len(drawn(ran, target)) >= 7
        assert set(drawn(ran, target)) <= set(range(11))
        red = {name for name, verdict in ran.verdicts(target).items() if verdict != "ok"}
        assert red == {f"test_drawn[{draw}]" for draw in drawn(ran, target) if draw >= 5}
        assert [name for name in ran.cases(target) if "barred" in name] == ["test_barred[0]"]
    assert drawn(ran, "gone") == [0, 1]
    extra = len(drawn(ran)) + len(drawn(ran, "twin")) - 4
    assert f"{extra} extra draws ran" in ran.output


def test_a_spent_budget_still_runs_the_quick_draws(project):
    project.tests(TESTS)
    ran = project.run("--budget", "0.001", "--level", "full", workers=1)
    assert (ran.code, drawn(ran)) == (0, [0, 1])
    assert ran.statuses()["test_plain"] == "pass"
    assert "0 extra draws ran" in ran.output


def test_a_diff_does_not_count_fewer_draws_as_lost(project):
    until_nine = TESTS.replace("time.sleep(0.1)", "draw < 9 or Path('spent').touch()")
    project.tests(until_nine.replace("draw < 5", "True"))
    project.write("mine/conftest.py", CLOCK)
    project.run("--budget", "1s", "--out", "long")
    short = project.run("--budget", "0.001", "--out", "short")
    assert len(drawn(project.run("--out", "none"))) == len(drawn(short))
    assert project.command("diff", "long", "short").code == 0
    assert project.command("diff", "long", "none").code == 1


def test_any_draw_can_be_named_without_a_budget(project):
    project.tests(TESTS)
    ran = project.run("--case", "mine/test_it.py::test_drawn[70001]")
    assert ran.statuses() == {"test_drawn[70001]": "fail"}


def test_a_budget_that_no_test_can_use_is_noted(project):
    project.tests(TESTS)
    assert "--budget had no effect" in project.run("--budget", "1m", "-k", "plain").output


def test_a_wrong_marker_is_an_error_that_shows_the_right_one(project):
    project.tests("@pytest.mark.draws(3)\ndef test_a(device, draw): touch(device)")
    ran = project.run()
    assert ran.code == 1
    assert "draws(quick=4, full=200)" in ran.output


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("45s", 45), ("10m", 600), ("10 min", 600), ("1H30M", 5400), ("0.5h", 1800)],
)
def test_a_budget_is_a_time(text, seconds):
    assert make_parser().parse_args(["run", "--budget", text]).budget == seconds


@pytest.mark.parametrize("text", ["", "0", "m", "10ms", "-1m", "ten", "1e9", "inf", "9" * 400])
def test_anything_else_is_refused(text, capsys):
    with pytest.raises(SystemExit):
        make_parser().parse_args(["run", f"--budget={text}"])
    assert "is not a time" in capsys.readouterr().err
