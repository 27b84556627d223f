"""The tool that publishes the reference run, and what it has published."""

import lzma
import runpy
from pathlib import Path

import pytest

from kernelgate.errors import ConfigError
from kernelgate.results.conformance import with_conformance
from kernelgate.results.file import load_results
from kernelgate.results.model import (
    Case,
    FeatureState,
    Results,
    Run,
    Selection,
    Status,
    TargetRecord,
    TargetState,
    Verdict,
)
from kernelgate.results.outcome import outcome_of

ROOT = Path(__file__).parents[2]
TOOL = runpy.run_path(str(ROOT / "tools/publish_reference.py"))


@pytest.mark.parametrize(
    ("text", "published"),
    [
        ("/home/me/clone", "."),
        ("at /home/me/clone/suites/a.cl:3", "at suites/a.cl:3"),
        ("-I/home/me/inc file:///tmp/x/y.so", "-I.../inc file://.../y.so"),
        ("/tmp/home/me/clone/a.py", ".../a.py"),
        ("x = a /b/c; see https://example.org/home/x", None),
    ],
)
def test_only_a_machines_folders_are_cut(text, published):
    assert TOOL["without_folders"]([text], {"/home/me/clone"}) == [published or text]


def test_a_target_that_no_run_has_is_missing_until_it_is_added(project, capsys):
    project.tests("def test_it(device): check_iota(device)")
    out, ran = project.root, project.run("--target", "llvm")
    assert TOOL["publish"]([load_results(ran.out)], out) == 3
    assert "required target pocl-3.0 is unavailable" in capsys.readouterr().out
    assert "INCOMPLETE" in (out / "summary.md").read_text()
    assert "overrides the targets" in ran.output
    assert "overrides the targets" not in (out / "summary.md").read_text()
    assert str(out).encode() not in lzma.decompress((out / "results.json.xz").read_bytes())

    project.write("kernelgate.yaml", "targets: [{name: pocl-3.0, backend: llvm}]\nsuites: [./mine]")
    TOOL["publish"]([load_results(out / "results.json.xz"), load_results(project.run().out)], out)
    assert "pocl-3.0 is unavailable" not in capsys.readouterr().out
    cases = load_results(out / "results.json.xz").cases
    assert {case.target for case in cases} == {"llvm", "pocl-3.0"}


def test_runs_that_do_not_add_up_are_not_published(project):
    project.tests("def test_it(device): check_iota(device)")
    runs = [load_results(project.run("--seed", seed).out) for seed in "12"]
    with pytest.raises(ConfigError, match="repeated in 2 runs"):
        TOOL["publish"](runs, project.root)
    assert not (project.root / "results.json.xz").exists()


def run_of(name, status=Status.PASS, source="one", **more):
    """A run with one case on each of the targets in `name`."""
    verdict = Verdict.OK if status is Status.PASS else Verdict.REGRESSION
    names = name.split()
    targets = tuple(TargetRecord(each, "llvm", TargetState.READY) for each in names)
    cases = tuple(Case("s/t.py::t", each, status, verdict, features=("fp64",)) for each in names)
    return with_conformance(Results(targets, cases, Run(suites_hash=source, started=name, **more)))


def replace_in(out, *runs):
    TOOL["publish"](TOOL["replacing"](load_results(out / "results.json.xz"), list(runs)), out)
    return load_results(out / "results.json.xz")


def test_a_new_run_replaces_its_own_targets_and_no_others(tmp_path):
    old = [run_of(names, Status.FAIL) for names in ("cuda opencl", "intel", "llvm")]
    TOOL["publish"](old, tmp_path)
    results = replace_in(tmp_path, run_of("cuda"), run_of("intel"))
    origins = {c.target: results.part_of(c).run.started for c in outcome_of(results).red_cases}
    assert origins == {"opencl": "cuda opencl", "llvm": "llvm"}
    passing = {c.target for c in results.conformance if c.state is FeatureState.PASSES}
    assert passing == {"cuda", "intel"}
    assert (len(results.cases), len(results.parts)) == (4, 4)

    results = replace_in(tmp_path, run_of("cuda opencl intel llvm", source="two"))
    assert (len(results.cases), outcome_of(results).red_cases) == (4, ())


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (run_of("cuda", source="two"), r"source differs .*\(one on llvm; two on cuda\)"),
        (run_of("cuda", selection=Selection(keyword="t")), "cuda chose its cases"),
    ],
)
def test_a_run_of_other_cases_replaces_nothing(tmp_path, run, message):
    TOOL["publish"]([run_of("cuda"), run_of("llvm")], tmp_path)
    before = (tmp_path / "results.json.xz").read_bytes()
    with pytest.raises(ConfigError, match=message):
        replace_in(tmp_path, run)
    assert (tmp_path / "results.json.xz").read_bytes() == before


def test_the_readme_gets_a_column_for_each_device_between_its_markers(tmp_path):
    readme = tmp_path / "README.md"
    runs = [run_of("cuda cuda-exhaustive", Status.FAIL), run_of("llvm llvm-sm_75")]
    readme.write_text("above\n<!-- conformance -->\nstale\n")
    with pytest.raises(ConfigError, match="needs the markers"):
        TOOL["publish"](runs, tmp_path, readme)
    readme.write_text(readme.read_text() + "<!-- /conformance -->\nbelow\n")
    TOOL["publish"](runs, tmp_path, readme)
    lines = readme.read_text(encoding="utf-8").splitlines()
    assert (lines[0], lines[-1], "stale" in lines) == ("above", "below", False)
    assert lines[3].startswith("| Feature | cuda | llvm | pocl-3.0 |")
    assert lines[5].startswith("| Double precision | **1** | ✓ | ? |")


def test_the_published_run_opens_and_gives_the_published_summary_and_table():
    published = TOOL["REFERENCE"]
    results = load_results(published / "results.json.xz")
    summary = TOOL["FORMATS"]["summary.md"](TOOL["Digest"](results))
    assert summary == (published / "summary.md").read_text(encoding="utf-8")
    assert outcome_of(results).exit_code == 0
    assert "(level quick, full and exhaustive, seed 0," in summary
    assert (published / "results.json.xz").stat().st_size < TOOL["MOST_BYTES"]
    readme = TOOL["README"].read_text(encoding="utf-8")
    assert TOOL["with_table"](readme, results) == readme
