import pytest

from kernelgate.cli import main
from kernelgate.results.file import dump_results
from report import samples

TESTS = """
def test_breaks(device): check_iota(device, {0})
def test_mended(device): check_iota(device, 1 - {0})
def test_skips(device): pytest.skip("not today") if {0} else touch(device)
def test_name_{0}(device): touch(device)
"""


def test_two_real_runs_show_each_change(project, capsys):
    project.tests(TESTS.format(0))
    old = str(project.run("--out", "old").out)
    project.tests(TESTS.format(1) + "# Edited.\n")
    new = str(project.run("--out", "new", "--seed", 3).out)
    capsys.readouterr()
    assert main(["diff", old, new, "--out", new]) == 1
    output = capsys.readouterr().out
    assert "REGRESSED: 1 broke, 1 lost, 1 fixed, 1 new, 1 vanished" in output
    assert "pass -> skip  mine/test_it.py::test_skips" in output
    assert "seed: 0 -> 3" in output
    assert "suite source: " in output
    assert "test_breaks" in (project.root / "new/diff.html").read_text()
    assert main(["diff", new, new, "--out", new]) == 0
    assert "4 cases unchanged (1 still red)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (".", "give two runs"),
        (". nowhere", "nowhere: cannot read results"),
        (". --targets llvm lvm", "no target 'lvm'"),
        (". . --out index.html", "is not a diff"),
        (". . --out results.json", "cannot write"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results.json").write_text(dump_results(samples.green_results()))
    (tmp_path / "index.html").write_text("mine")
    assert main(["diff", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "mine"
