"""Nothing in `--out` is lost: not a user's file, and not the report that a rerun came from."""

import re
import shlex

import pytest

from kernelgate.cli import main
from kernelgate.report.files import FORMATS, write_reports
from kernelgate.results.folder import JOURNAL_FILE, MANIFEST_FILE
from report.samples import green_results


def texts(folder):
    return [file.read_text() for file in folder.iterdir() if file.is_file()]


@pytest.fixture
def report(tmp_path):
    write_reports(green_results(), tmp_path / "run")
    return lambda: main(["report", str(tmp_path / "run"), "--out", str(tmp_path / "out")])


@pytest.mark.parametrize("name", [*FORMATS, MANIFEST_FILE])
@pytest.mark.parametrize("how", ["replaced", "edited", "linked", "dangling"])
def test_a_users_file_survives_where_kernelgate_once_wrote(report, tmp_path, name, how):
    assert report() == 0
    file, elsewhere = tmp_path / "out" / name, tmp_path / "elsewhere"
    text = file.read_text() + "mine" if how == "edited" else "mine"
    file.unlink()
    if how in ("linked", "dangling"):
        file.symlink_to(elsewhere)
    if how != "dangling":
        file.write_text(text)
    assert (report(), report()) == (0, 0)
    (kept,) = file.parent.glob("*.bak")
    assert kept.is_symlink() == (how in ("linked", "dangling"))
    assert not elsewhere.exists() if how == "dangling" else kept.read_text() == text


def test_reports_without_their_manifest_are_still_kernelgates(report, tmp_path):
    report()
    (tmp_path / "out" / MANIFEST_FILE).unlink()
    report()
    assert not list(tmp_path.glob("out/*.bak"))


@pytest.mark.parametrize("command", ["run", "pytest"])
def test_a_run_keeps_files_from_before_and_during_it(project, command):
    project.tests("""
        def test_it(device):
            check_iota(device)
            Path("reports/latest/junit.xml").write_text("during")
    """)
    write_reports(green_results(), project.root / "reports/latest")
    for name in ("index.html", JOURNAL_FILE):
        project.write(f"reports/latest/{name}", f"my {name}")
    ran = project.run() if command == "run" else project.pytest("--kg-target", "llvm", "mine")
    assert ran.code == 0
    assert {"during", "my index.html", f"my {JOURNAL_FILE}"} <= set(texts(ran.out))
    assert "junit.xml.1.bak" in ran.output


def test_diff_and_accept_keep_links_and_refuse_other_files(report, tmp_path):
    run, link, mine = str(tmp_path / "run"), tmp_path / "link.html", tmp_path / "mine.html"
    link.symlink_to(mine)
    assert main(["diff", run, run, "--out", str(link)]) == 0
    assert link.is_symlink()
    mine.write_text("my page")
    assert main(["diff", run, run, "--out", str(link)]) == 2
    assert main(["accept", run, "--out", str(link)]) == 2
    assert mine.read_text() == "my page"


def paste(project, ran):
    return project.command(*shlex.split(re.search("rerun: kernelgate (.*)", ran.output)[1]), "-n0")


def test_a_pasted_rerun_keeps_the_report_that_it_came_from_each_time(project):
    project.tests("def test_it(device): check_iota(device, offset=1)")
    ran = project.run()
    for _ in range(2):
        before = texts(ran.out)
        again = paste(project, ran)
        assert (again.code, again.statuses()) == (1, {"test_it": "fail"})
        assert texts(ran.out) == before
        ran = again


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("test_host.py", "def test_host(): assert False"),
        ("test_host.py", "import nothing_of_that_name"),
        ("conftest.py", "import nothing_of_that_name"),
    ],
)
def test_a_rerun_is_green_once_a_test_with_no_device_passes(project, file, text):
    project.write(
        "kernelgate.yaml", "targets: [llvm, {name: cuda, device: none}]\nsuites: [./mine]"
    )
    project.tests("def test_it(device): check_iota(device)")
    project.write(f"mine/host/{file}", text)
    ran = project.run("--target", "llvm")
    assert ran.code == 1
    project.write("mine/host/conftest.py", "")
    project.write("mine/host/test_host.py", "def test_host(): assert True")
    again = paste(project, ran)
    assert again.statuses(None) == {"test_host": "pass"}
    assert again.code == 0
