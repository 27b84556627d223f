"""The tool that publishes the reference run, and what it has published."""

import lzma
import runpy
from pathlib import Path

import pytest

from kernelgate.errors import ConfigError
from kernelgate.results.file import load_results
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


def test_the_published_run_opens_and_gives_the_published_summary():
    published = TOOL["REFERENCE"]
    results = load_results(published / "results.json.xz")
    summary = TOOL["FORMATS"]["summary.md"](TOOL["Digest"](results))
    assert summary == (published / "summary.md").read_text(encoding="utf-8")
    assert outcome_of(results).exit_code == 0
    assert "(level quick, full and exhaustive, seed 0," in summary
    assert (published / "results.json.xz").stat().st_size < TOOL["MOST_BYTES"]
