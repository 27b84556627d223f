"""Coverage and mutants in the reports, the gate and the diff, from made-up counts."""

import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from kernelgate.cli import main
from kernelgate.report.diff import DiffDigest, print_diff, render_diff
from kernelgate.report.files import write_after_run, write_reports
from kernelgate.report.terminal import print_summary
from kernelgate.results.coverage import (
    Branch,
    Coverage,
    FileCoverage,
    Mutation,
    Survivor,
    Tally,
    merge_coverage,
    project_root,
)
from kernelgate.results.diff import diff_runs
from kernelgate.results.file import load_results
from kernelgate.results.folder import MANIFEST_FILE
from kernelgate.results.lost_lines import lost_lines
from kernelgate.results.model import Case, Policy, Results, Run, Shard, Status, Verdict
from kernelgate.results.outcome import outcome_of
from report import samples
from report.test_page import browser  # noqa: F401

TEXT = """\
kernel void clip(global int *x, int n) {
    int i = get_global_id(0);
    if (i >= n) {
        x[0] = -1;
        // Nothing is left to do.
        return;
    }
    x[i] = min(x[i], 9);
}
"""
CLIP = FileCoverage("gpu/clip.cl", TEXT, {2: 8, 3: 8, 4: 0, 6: 0, 8: 8}, (Branch(3, 9, (0, 8)),))
TAIL = replace(CLIP, lines={2: 1, 3: 1, 4: 1, 6: 1, 8: 0}, branches=(Branch(3, 9, (1, 0)),))
SURVIVOR = Survivor(CLIP.path, 3, "    if (i >= n) {", "    if (i > n) {", "comparison")


def measured(*files, floor=None, shard=None, mutation=None):
    case = Case(f"s/t.py::test[{shard}]", "llvm", Status.PASS, Verdict.OK)
    run = Run(shard=shard, policy=Policy(coverage_fail_under=floor))
    return Results((samples.LLVM,), (case,), run, coverage=Coverage(files), mutation=mutation)


def report(*words):
    return main(["report", *map(str, words)])


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def test_counts_add_up_only_within_one_text():
    edited = replace(CLIP, text=f"\n{TEXT}")
    other, both = merge_coverage([CLIP, edited, TAIL]).files
    assert other == edited
    assert (both.lines, both.branches[0].hits) == ({2: 9, 3: 9, 4: 1, 6: 1, 8: 8}, (1, 8))


def test_only_all_is_a_hundred_percent():
    assert (str(Tally(9_999, 10_000)), str(Tally(3, 3))) == ("99.9%", "100.0%")


def test_paths_start_at_the_repository_of_a_config_in_a_subfolder(tmp_path):
    assert project_root(tmp_path / "tests" / "gpu") == tmp_path.resolve()


@pytest.mark.skipif(not shutil.which("genhtml"), reason="lcov is not installed")
def test_genhtml_reads_files_replays_and_two_texts_of_one_path(tmp_path):
    (tmp_path / "gpu").mkdir()
    (tmp_path / CLIP.path).write_text(TEXT)
    replayed = replace(CLIP, path="../<replay>\n.cl", in_project=False)
    twins = [replace(CLIP, path="twin.cl", text=TEXT + end) for end in ("", "\n")]
    write_reports(measured(CLIP, replayed, *twins), tmp_path / "out")
    lcov = (tmp_path / "out/coverage.lcov").read_text()
    assert "SF:gpu/clip.cl\nBRDA:3,0,0,0\nBRDA:3,0,1,8\n" in lcov
    assert lcov.count("SF:out/coverage-sources/") == 3
    command = ["genhtml", "--branch-coverage", "-o", "html", "out/coverage.lcov"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "(12 of 20 lines)" in said
    assert "(4 of 8 branches)" in said


def test_cobertura_has_each_line_and_its_branches(tmp_path):
    write_reports(measured(CLIP), tmp_path)
    root = ElementTree.parse(tmp_path / "coverage.xml").getroot()
    assert (root.get("line-rate"), root.get("branch-rate")) == ("0.6", "0.5")
    lines = root.findall(".//class[@filename='gpu/clip.cl']/lines/line")
    assert {int(line.get("number")): int(line.get("hits")) for line in lines} == CLIP.lines
    assert lines[1].get("condition-coverage") == "50% (1/2)"


@pytest.mark.parametrize("with_manifest", [True, False])
def test_a_run_without_coverage_leaves_none_of_an_earlier_one(tmp_path, with_manifest):
    write_reports(replace(measured(), coverage=None), tmp_path / "plain")
    write_reports(measured(replace(CLIP, in_project=False)), tmp_path / "out")
    if not with_manifest:
        (tmp_path / "out" / MANIFEST_FILE).unlink()
    assert report("plain", "--out", "out") == 0
    assert not list(tmp_path.glob("out/coverage*"))


def test_the_coverage_xml_of_another_tool_moves_only_for_ours(tmp_path):
    write_reports(replace(measured(), coverage=None), tmp_path / "out")
    (tmp_path / "out/coverage.xml").write_text("<coverage/>")
    report("out", "--out", "out")
    assert (tmp_path / "out/coverage.xml").read_text() == "<coverage/>"
    write_after_run(measured(CLIP), tmp_path / "out")
    assert (tmp_path / "out/coverage.xml.1.bak").read_text() == "<coverage/>"


@pytest.mark.parametrize(
    ("files", "floor", "code"), [([CLIP], "60", 0), ([CLIP], "60.1%", 1), ([], "0", 3)]
)
def test_the_gate_decides_the_exit_code_and_junit(tmp_path, files, floor, code):
    write_reports(measured(*files), tmp_path / "run")
    assert report("run", "--out", "out", "--coverage-fail-under", floor) == code
    assert ("<error" in (tmp_path / "out/junit.xml").read_text()) == bool(code)
    assert outcome_of(load_results(tmp_path / "out")).exit_code == code


@pytest.mark.parametrize("floor", ["101", "-1", "nan", "most"])
def test_a_floor_must_be_a_percentage(floor, capsys):
    with pytest.raises(SystemExit):
        report("run", "--out", "out", f"--coverage-fail-under={floor}")
    assert "is not a percentage" in capsys.readouterr().err


@pytest.mark.parametrize(("second", "code"), [(TAIL, 0), (CLIP, 1)])
def test_shards_are_judged_once_merged(tmp_path, second, code):
    for index, file in enumerate([CLIP, second], start=1):
        shard = measured(file, floor=100, shard=Shard(index, 2))
        assert outcome_of(shard).exit_code == 0
        write_reports(shard, tmp_path / str(index))
    assert report("1", "2", "--out", "both") == code
    assert report("1", "--out", "half") == 3


def test_a_shard_that_did_not_measure_keeps_the_gate_from_passing(tmp_path):
    write_reports(measured(CLIP, floor=50, shard=Shard(1, 2)), tmp_path / "1")
    write_reports(replace(measured(shard=Shard(2, 2)), coverage=None), tmp_path / "2")
    assert report("1", "2", "--out", "both") == 3


@pytest.mark.parametrize(("floor", "code"), [(75, 0), (76, 1)])
def test_the_floor_for_mutants_holds_through_a_merge(tmp_path, floor, code):
    halves = Mutation({CLIP.path: 1}, (SURVIVOR,), fail_under=floor), Mutation({CLIP.path: 2})
    for index, mutation in enumerate(halves, start=1):
        shard = measured(CLIP, shard=Shard(index, 2), mutation=mutation)
        write_reports(shard, tmp_path / str(index))
    assert report("1", "2", "--out", "both") == code


def test_the_short_tables_name_the_lines_to_test(tmp_path, printed):
    results = measured(CLIP, mutation=Mutation({CLIP.path: 3}, (SURVIVOR,)))
    text = printed(lambda console: print_summary(results, console))
    assert "gpu/clip.cl 60.0% 50.0% 75.0% 4-6" in " ".join(text.split())
    write_reports(results, tmp_path)
    summary = (tmp_path / "summary.md").read_text()
    assert "| `gpu/clip.cl` | 60.0% | 50.0% | 75.0% | 4-6 |" in summary
    assert "`gpu/clip.cl:3`: `if (i >= n) {` to `if (i > n) {`" in summary


def test_the_page_marks_lines_and_survivors_and_keeps_text_as_text(browser, tmp_path):  # noqa: F811
    text = samples.HOSTILE + "<img src=x>"
    hostile = FileCoverage(text, text, {1: 0}), Survivor(text, 1, text, f"<b>{text}", text)
    saved_on_windows = replace(CLIP, text="\ufeff\f" + TEXT.replace("\n", "\r\n"))
    mutation = Mutation({}, (SURVIVOR, hostile[1]))
    write_reports(measured(saved_on_windows, hostile[0], mutation=mutation), tmp_path)
    ElementTree.parse(tmp_path / "coverage.xml")
    page = browser.new_page(viewport={"width": 360, "height": 720})
    page.goto((tmp_path / "index.html").as_uri())
    missed = page.locator(".covered[open] .miss code").all_inner_texts()
    assert [line.strip() for line in missed] == ["x[0] = -1;", "return;"]
    assert page.inner_text(".part small") == "never true"
    assert page.locator(".part + .survivor :is(del, ins)").all_inner_texts() == [">=", ">"]
    assert page.locator("#coverage :is(script, img, .listing b)").count() == 0
    page.click(".covered:not([open]) summary")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def marked(text, path="k.cl"):
    """Each word is a line, after + if it was reached and - if not."""
    words = text.split()
    hits = {n: int(word[0] == "+") for n, word in enumerate(words, start=1) if word[0] in "+-"}
    return FileCoverage(path, "\n".join(word.lstrip("+-") for word in words), hits)


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("+a +b -c", "+a -b -c", [2]),
        ("+a +b -c", "// // +a -b -c -new", [4]),
        ("+a -b", "// +a -b", []),
        ("+a +b +c +d +e", "-d +e +a +b +c", [1]),
        ("+a +b +c", "+c +b -a", [3]),
        ("+a +deleted +c", "+a +c", []),
        ("+a +return +b +c +return +d", "+a +b +c +return +d -return", []),
        ("+a +uncompiled", "+a uncompiled", [2]),
    ],
)
def test_lost_lines_are_followed_through_edits(old, new, lost):
    found = lost_lines(Coverage((marked(old),)), Coverage((marked(new),)))
    assert [line for each in found for line in each.lines] == lost


def test_a_renamed_file_is_followed_and_one_that_is_not_built_is_named():
    old = Coverage((marked("+a +b"), marked("+x", "dropped.cl")))
    found = lost_lines(old, Coverage((marked("+a -b", "renamed.cl"),)))
    assert [(each.file.path, each.lines, each.gone) for each in found] == [
        ("renamed.cl", (2,), False),
        ("dropped.cl", (1,), True),
    ]


@pytest.mark.parametrize(("floor", "code"), [(None, 0), (70, 1), (90, 0)])
def test_the_diff_shows_lost_lines_and_regresses_on_falling_under_the_gate(printed, floor, code):
    diff = diff_runs(measured(TAIL), measured(CLIP, floor=floor))
    digest = DiffDigest(diff, "old", "new")
    assert diff.exit_code == code
    assert "4  x[0] = -1;" in printed(lambda console: print_diff(digest, console))
    assert "x[0] = -1;" in render_diff(digest)
