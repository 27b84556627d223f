import json
from dataclasses import replace
from pathlib import Path

import pytest

from kernelgate.cli import main
from kernelgate.report.files import write_reports
from kernelgate.results.file import load_results
from kernelgate.results.model import Shard
from report.samples import green_results

GREEN = green_results()


@pytest.fixture(autouse=True)
def two_shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    for index, name in enumerate("ab"):
        run = replace(GREEN.run, shard=Shard(index + 1, 2))
        write_reports(replace(GREEN, run=run, cases=GREEN.cases[index::2]), Path(name))


def test_a_shard_alone_is_incomplete_until_the_other_joins_it_in_place(capfd):
    assert main(["report", "a", "--out", "a"]) == 3
    assert "shard 2/2 is missing" in capfd.readouterr().out
    assert main(["report", "a", "b/results.json", "--out", "a"]) == 0
    assert set(load_results(Path("a")).cases) == set(GREEN.cases)
    assert "merged from 2 shards" in Path("a/summary.md").read_text()


@pytest.mark.parametrize(("targets", "code"), [("llvm", 0), ("llvm, cuda", 3), ("opencl", 3)])
def test_the_configs_required_targets_must_have_run(monkeypatch, targets, code):
    monkeypatch.setenv("KERNELGATE_TARGETS", "llvm")
    Path("ci.yaml").write_text(f"targets: [{targets}]\nsuites: [./elsewhere]")
    assert main(["report", "a", "b", "--out", "all", "--config", "ci.yaml"]) == code


def test_bad_input_is_refused_and_nothing_is_written(capfd):
    Path("empty").mkdir()
    Path("b/results.json").write_text(json.dumps({"version": 99}))
    for folder, why in (("empty", "cannot read results"), ("b", "upgrade Kernelgate")):
        assert main(["report", "a", folder, "--out", "all"]) == 2
        assert why in capfd.readouterr().err
    assert not Path("all").exists()


def test_a_users_file_in_the_folder_is_kept():
    Path("index.html").write_text("mine")
    assert main(["report", "a", "b", "--out", "."]) == 0
    assert Path("index.html.1.bak").read_text() == "mine"


def test_runs_that_divide_a_configs_targets_show_a_lost_job(project):
    targets = "[llvm, {name: b, backend: llvm}, {name: c, backend: llvm}]"
    project.write("kernelgate.yaml", f"targets: {targets}\nsuites: [./mine]")
    project.tests("def test_it(device): check_iota(device)")
    outs = [project.run("--target", each, "--out", each).out for each in ("llvm", "b", "c")]
    merged = [project.command("report", *outs[:count], "--out", "all") for count in (1, 2, 3)]
    assert [each.code for each in merged] == [0, 3, 0]
    assert "also requires b, c" in merged[0].output
    assert "required target c is unavailable" in merged[1].output
