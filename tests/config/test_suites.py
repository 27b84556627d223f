from pathlib import Path

import pytest

from kernelgate.config.model import Suite


@pytest.fixture(autouse=True)
def project(tmp_path):
    for folder in ("ci/mine", "mine", "vision"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "test_a.py").touch()


def test_the_default_is_every_bundled_folder_that_has_tests(load, bundled_suites):
    assert load().suites == (
        Suite("runtime", bundled_suites / "runtime", bundled=True),
        Suite("vision", bundled_suites / "vision", bundled=True),
    )


def test_a_files_paths_start_at_the_file_and_a_flags_at_the_current_folder(load, tmp_path):
    config = Path("ci/m.yaml")
    (tmp_path / config).write_text("suites: [./mine]")
    assert load(path=config).suites == (Suite("mine", tmp_path / "ci/mine"),)
    flagged = load(path=config, suites=["./mine"])
    assert flagged.suites == (Suite("mine", tmp_path / "mine"),)
    assert flagged.notes == ("--suite overrides the suites of m.yaml (./mine).",)


def test_a_bundled_name_beats_a_folder_unless_it_is_written_as_a_path(load):
    assert load(suites=["vision"]).suites[0].bundled
    assert not load(suites=["./vision"]).suites[0].bundled


def test_a_bundled_suite_is_the_same_by_path(load, bundled_suites):
    assert load(suites=[str(bundled_suites / "vision")]).suites == load(suites=["vision"]).suites
    assert load(suites=[str(bundled_suites)]).suites == load().suites


@pytest.mark.parametrize("path", ["mine/test_a.py", ".\\mine\\test_a.py"])
def test_a_file_takes_its_folders_name(load, tmp_path, path):
    assert load(suites=[path]).suites == (Suite("mine", tmp_path / "mine/test_a.py"),)


def test_no_test_is_selected_twice(load):
    suites = load(suites=["mine/test_a.py", "mine", "./mine/", "runtime,Runtime"]).suites
    assert [suite.path.name for suite in suites] == ["mine", "runtime"]


@pytest.mark.parametrize(
    ("suites", "cause"),
    [
        (["mine", "ci/mine"], "two suites are named 'mine'"),
        (["visoin"], "did you mean 'vision'?"),
        (["ci/mien"], "did you mean 'mine'?"),
        (["kernelgate.yaml"], "neither a folder nor a Python, piglit or kernel file"),
        ([""], "name is empty"),
    ],
)
def test_a_bad_suite_flag_names_the_cause(refusal, suites, cause):
    message = refusal("version: 1", suites=suites)
    assert message.startswith("--suite: ")
    assert cause in message


def test_an_optional_suite_runs_only_when_it_is_named(load, bundled_suites, request):
    marker = bundled_suites / "vision" / "optional.txt"
    marker.touch()
    request.addfinalizer(marker.unlink)
    assert [suite.name for suite in load().suites] == ["runtime"]
    assert load(suites=["vision"]).suites == (Suite("vision", marker.parent, bundled=True),)
