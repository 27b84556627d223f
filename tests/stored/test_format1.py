"""Files that the release at f5a5807 wrote, or read, still open whole.

`format1/` holds what that release made of `format1/project`, with only paths changed: a run with
`--retries 1 --seed 7`, a merge of two shards, an interrupted run and its whole folder, and
`written.yaml` after `accept` of the merge. `reference.json.xz` is its reference run, cut to one
case of each form on each target. Never write them again with a later release.
"""

import json
import lzma
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml

from kernelgate.backends import descriptors
from kernelgate.cli import main
from kernelgate.known.file import read_known
from kernelgate.matrix import load_matrix
from kernelgate.results.file import dump_results, load_results
from kernelgate.results.model import Status, Verdict

STORED = Path(__file__).with_name("format1")
RUNS = [STORED / f"{name}.json" for name in ("whole", "merged", "interrupted")]
REFERENCE = STORED / "reference.json.xz"
MERGED_SELECTION = ("--target", "llvm", "-k", "not timeout and not test_error and not flaky")


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)


def assert_holds(now, stored, where="top"):
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(now[key], value, key)
    elif isinstance(stored, list):
        for pair in zip(now, stored, strict=True):
            assert_holds(*pair, where)
    else:
        assert now == stored, where


def command(*words):
    return main(list(map(str, words)))


def test_the_stored_runs_have_every_status_and_verdict():
    cases = [case for file in (*RUNS, REFERENCE) for case in load_results(file).cases]
    assert {case.status for case in cases} == set(Status)
    assert {case.verdict for case in cases} == set(Verdict)
    for field in ("attempts", "accuracy", "sources", "gate", "link", "built_late", "log"):
        assert any(getattr(case, field) for case in cases), field


@pytest.mark.parametrize("file", [*RUNS, REFERENCE], ids=lambda file: file.name)
def test_every_stored_field_of_results_survives_loading(file):
    raw = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
    assert_holds(json.loads(dump_results(load_results(file))), json.loads(raw))


@pytest.mark.parametrize("file", RUNS, ids=lambda file: file.name)
def test_report_and_diff_work_on_stored_results(file, tmp_path):
    assert command("report", file, "--out", tmp_path) == 1
    assert set(load_results(tmp_path).cases) == set(load_results(file).cases)
    code = command("diff", file, tmp_path, "--out", tmp_path)
    assert code == (3 if file.stem == "interrupted" else 0)


@pytest.mark.parametrize("file", [STORED / "accepted.yaml", STORED / "project/written.yaml"])
def test_every_stored_key_of_known_failures_survives_loading(file):
    stored = yaml.safe_load(file.read_text())["known"]
    for section, entry in zip(read_known(file)[1], stored, strict=True):
        loaded = section.model_dump(by_alias=True)
        if "except" in entry:
            entry["except"] = [{"case": e} if isinstance(e, str) else e for e in entry["except"]]
        for key, value in entry.items():
            listed = isinstance(loaded[key], list) and not isinstance(value, list)
            assert_holds(loaded[key], [value] if listed else value, key)


def test_configs_with_every_key_open():
    def load(name):
        return load_matrix(Path(name), descriptors(), environ={}, cwd=STORED / "project")

    llvm, absent, _ = load("kernelgate.yaml").targets
    assert (llvm.timeout, llvm.env, llvm.wrapper, llvm.workers) == (3, {"STORED": "1"}, ("env",), 1)
    assert (llvm.build_options, llvm.expects) == (("-DSTORED=1",), ("fp64",))
    assert (absent.optional, absent.options.library) == (True, "/no/such/library.so")
    lib, app = load("every_key.yaml").systems
    assert (lib.min_passed, lib.timeout, lib.env["clang"]) == (2, 30, {"MODE": "fast"})
    assert (app.build, app.build_timeout, app.junit) == (("make",), 90, "app.xml")


def test_a_stored_run_is_a_baseline_for_todays(project):
    shutil.copytree(STORED / "project", project.root, dirs_exist_ok=True)
    # That release had no checks on llvm, which stop a stray write before it does its damage.
    config = project.root / "kernelgate.yaml"
    config.write_text(config.read_text().replace("name: llvm", "name: llvm\n    checks: []"))
    known = project.root / "written.yaml"
    shutil.copy(STORED / "accepted.yaml", known)
    assert command("accept", STORED / "merged.json", "--out", known) == 0
    text = known.read_text()
    assert all(each in text for each in ("# Above the list.", "# After a key.", "# Below the"))
    assert "kind: stray-write" in text
    assert project.run(*MERGED_SELECTION).code == 0
    assert command("diff", STORED / "merged.json", project.root / "reports/latest") == 0

    known.write_text("known:\n")
    assert command("accept", STORED / "merged.json", "--out", known) == 0
    verdicts = project.run(*MERGED_SELECTION).verdicts()
    assert [name for name, each in verdicts.items() if each == "regression"] == []


def test_accept_updates_the_entries_of_failures_that_are_now_findings(project):
    shutil.copytree(STORED / "project", project.root, dirs_exist_ok=True)
    known = project.root / "written.yaml"
    shutil.copy(STORED / "accepted.yaml", known)
    selection = ("--target", "llvm", "-k", "test_stray or test_crash or test_wrong")
    ran = project.run(*selection)
    red = {name for name, each in ran.verdicts().items() if each == "regression"}
    assert red == {"test_stray", "test_crash"}
    assert command("accept", ran.out, "--out", known) == 0
    assert project.run(*selection).code == 0


def test_a_stored_folder_serves_as_out_and_nothing_is_set_aside(project):
    out = project.root / "reports/latest"
    out.mkdir(parents=True)
    with tarfile.open(STORED / "folder.tar.xz") as archive:
        for member in archive:
            (out / member.name).write_bytes(archive.extractfile(member).read())
    project.tests("def test_it(device): check_iota(device)")
    assert project.run().code == 0
    assert not list(out.glob("*.bak"))
