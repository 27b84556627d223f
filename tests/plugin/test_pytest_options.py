"""pytest's own options, and what an IDE does, with a Kernelgate option."""

import json
import subprocess
from xml.etree import ElementTree

import pytest

CONFIG = "--kg-config=kernelgate.yaml"
TWO_TARGETS = "targets: [llvm, {name: twin, backend: llvm}]\nsuites: [./mine]\n"
KNOWN = "known: [{reason: listed, case: 'mine/test_it.py::test_known'}]"

BREAKS_ON_TWIN = """
def test_first(device): touch(device)
def test_breaks(device):
    touch(device)
    assert device.target == "llvm" or Path("mended").exists()
@pytest.mark.parametrize("n", range(8))
def test_later(device, n):
    touch(device)
    time.sleep(0 if Path("mended").exists() else 0.1)
"""

#: As VS Code's plugin does, it takes the first of these calls for the test's result.
IDE = """
import json, pathlib
seen = {}

def pytest_exception_interact(node):
    seen.setdefault(node.nodeid, "failed")

def pytest_report_teststatus(report):
    if report.when == "call" or (report.when == "setup" and report.skipped):
        seen.setdefault(report.nodeid, report.outcome)

def pytest_sessionfinish():
    pathlib.Path("ide.json").write_text(json.dumps(seen))
"""

VERDICTS = """
def test_right(device): touch(device)
def test_wrong(device): touch(device); assert False
def test_known(device): touch(device); assert False
def test_unused(device): pass
@pytest.mark.gate("fp61")
def test_misspelt(device): touch(device)
@pytest.mark.only_on("cuda", reason="it needs <warps>")
def test_only(device): touch(device)
@pytest.mark.not_on("llvm", reason="no queues")
def test_not(device): touch(device)
@pytest.mark.not_on("cuda", why="no queues")
def test_keyword(device): touch(device)
@pytest.mark.not_on("cuda", "no queues")
def test_positional(device): touch(device)
@pytest.mark.only_on("cuda", reason="warps")
def test_deviceless(): assert True
"""


def with_known(project):
    project.write("known.yaml", KNOWN)
    project.write("kernelgate.yaml", "targets: [llvm]\nsuites: [./mine]\nknown: [known.yaml]")


def keys(ran):
    return [(case["id"], case["target"]) for case in ran.results["cases"]]


def notes(ran):
    return " ".join(ran.results["run"]["notes"])


@pytest.mark.parametrize("workers", [0, 1])
def test_x_and_lf_say_what_they_left_out(project, workers):
    project.write("kernelgate.yaml", TWO_TARGETS)
    project.tests(BREAKS_ON_TWIN)
    stopped = project.pytest(CONFIG, "-x", "-n", workers)
    assert stopped.code in (1, 2)  # xdist calls it an interruption.
    assert len(keys(stopped)) == 20
    assert stopped.statuses("twin")["test_breaks"] == "fail"
    left = [case for case in stopped.results["cases"] if case["status"] == "not-run"]
    assert {(case["verdict"], case["message"]) for case in left} == {
        ("missing", "pytest stopped before this case: stopping after 1 failures")
    }
    assert f"so {len(left)} cases did not run" in notes(stopped)

    project.write("mended", "")
    again = project.pytest(CONFIG, "--lf", "-n", workers)
    assert again.code == 0
    assert keys(again) == [("mine/test_it.py::test_breaks", "twin")]
    assert again.results["run"]["selection"]["cases"] == ["mine/test_it.py::test_breaks"]
    assert "only the 1 case chosen by --lf. Nothing ran on llvm." in notes(again)


def test_lf_with_no_failure_claims_no_omission_and_m_does(project):
    project.tests(
        """
        @pytest.mark.gate("fp64")
        def test_double(device): touch(device)
        @pytest.mark.gate("fp64")
        @pytest.mark.not_on("cuda")
        def test_marked(device): touch(device)
        def test_single(device): touch(device)
        """
    )
    ran = project.pytest(CONFIG, "--lf", "-m", "not not_on", "-k", "fp64")
    assert ran.statuses() == {"test_double": "pass"}
    assert "--lf" not in notes(ran)
    assert "-m 'not not_on'" in notes(ran)


def test_the_prompt_has_the_device_and_changes_no_result(project):
    with_known(project)
    project.write(
        "kernelgate.yaml", (project.root / "kernelgate.yaml").read_text() + "\ntimeout: 6"
    )
    project.tests(
        """
        def test_known(device): touch(device); assert False
        def test_wrong(device):
            x = device.array(np.int32([20, 22]))
            kernelgate.assert_close(x.get(), np.int32([0, 0]), ulp=0)
        def test_crash(device):
            lost = device.array(np.int32([1]))
            device.call(lambda native: os.abort())
        def test_after(device): touch(device)
        """
    )
    process = project.start(CONFIG, "--pdb", module="pytest", stdin=subprocess.PIPE)
    process.stdin.write(
        "time.sleep(6.5)\n"
        "print('sum', x.get().sum() + device.zeros(1, 'int32').get()[0])\n"
        "device.call(lambda native: os.abort())\n"
        "continue\n"
        "lost.get()\n"
        "print('new', device.array(np.int32([5])).get())\n"
        "quit\n"
    )
    ran = project.finish(process)
    assert ran.output.count("entering PDB") == 2
    assert "sum 42" in ran.output
    assert "this array was lost" in ran.output
    assert "new [5]" in ran.output
    assert ran.statuses() == {
        "test_known": "fail",
        "test_wrong": "fail",
        "test_crash": "crash",
        "test_after": "not-run",
    }
    assert "Quitting debugger" in ran.cases()["test_after"]["message"]
    assert ran.code == 2


@pytest.fixture(scope="module")
def in_ide(shared_project):
    with_known(shared_project)
    shared_project.tests(VERDICTS)
    shared_project.write("ide.py", IDE)
    root = shared_project.root
    flags = ["-p", "ide", f"--rootdir={root}", "--junitxml=pytest.xml", "-rs"]
    return shared_project.pytest(CONFIG, *flags, ".", env={"PYTHONPATH": str(root)})


def test_an_ide_and_junitxml_see_each_verdict(shared_project, in_ide):
    expected = {"right": "passed", "known": "skipped", "only": "skipped", "not": "skipped"}
    expected |= dict.fromkeys(["wrong", "unused", "misspelt", "keyword", "positional"], "failed")
    expected = {f"test_{name}[llvm]": outcome for name, outcome in expected.items()}
    expected["test_deviceless"] = "failed"
    seen = json.loads((shared_project.root / "ide.json").read_text())
    assert {name.partition("::")[2]: outcome for name, outcome in seen.items()} == expected
    tags = {"passed": [], "skipped": ["skipped"], "failed": ["failure"]}
    written = ElementTree.parse(shared_project.root / "pytest.xml").iter("testcase")
    assert {each.get("name"): [child.tag for child in each] for each in written} == {
        name: tags[outcome] for name, outcome in expected.items()
    }


def test_a_folder_above_the_suite_keeps_its_ids(in_ide):
    assert in_ide.cases()["test_known"]["id"] == "mine/test_it.py::test_known"
    assert in_ide.verdicts()["test_known"] == "known"
    assert in_ide.results["run"]["selection"]["suites"] == ["mine"]


@pytest.mark.parametrize("name", ["results.json", "junit.xml", "index.html", "../../pytest.xml"])
def test_a_markers_reason_reaches_the_reports(in_ide, name):
    text = (in_ide.out / name).read_text()
    assert "not on llvm: no queues" in text
    assert "only on cuda: it needs" in text


def test_a_skip_is_placed_at_its_test(in_ide):
    [line] = [each for each in in_ide.output.splitlines() if "SKIPPED" in each and "queues" in each]
    assert "mine/test_it.py" in line


def test_a_marker_that_would_do_nothing_is_an_error(in_ide):
    assert "takes reason=, not why=" in in_ide.cases()["test_keyword"]["message"]
    assert "write reason='no queues'" in in_ide.cases()["test_positional"]["message"]
    assert "takes no `device`" in in_ide.cases(None)["test_deviceless"]["message"]


def test_listed_node_ids_run_alone_even_outside_the_rootdir(project):
    project.write("kernelgate.yaml", TWO_TARGETS.replace("./mine", "./mine, ./other"))
    (project.root / "root").mkdir()
    source = """
        @pytest.mark.parametrize("text", ["a::b c"])
        def test_same(device, text): touch(device)
        @pytest.mark.level("full")
        def test_deep(device): touch(device)
        """
    project.tests(source)
    project.tests(source, "other/test_it.py")
    flags = [CONFIG, "--rootdir=root", "--import-mode=importlib"]
    listed = project.pytest(*flags, "--collect-only", "-q").output.splitlines()
    ids = [line for line in listed if "::" in line]
    assert len(set(ids)) == 4
    ran = project.pytest(*flags, ids[-1], "mine/test_it.py::test_deep[twin]")
    assert ran.code == 0
    assert keys(ran) == [
        ("other/test_it.py::test_same[a::b c]", "twin"),
        ("mine/test_it.py::test_deep", "twin"),
    ]


def test_exit_code_3_is_explained_without_a_summary_and_looking_keeps_the_reports(project):
    project.tests("@pytest.mark.not_on('llvm', reason='no')\ndef test_gated(device): touch(device)")
    ran = project.pytest(CONFIG, "--no-header", "--no-summary", "-q")
    assert ran.code == 3
    assert "no case ran" in ran.output
    before = ran.results
    project.tests("def test_other(device): touch(device)")
    looked = project.pytest(CONFIG, "--setup-plan")
    assert looked.code == 0
    assert looked.results == before


@pytest.mark.parametrize(("suites", "code"), [("suites: [./mine]", 0), ("", 4)])
def test_systems_are_said_to_need_the_front_end(project, suites, code):
    system = "systems: [{name: mylib, pytest: [mine]}]"
    project.write("kernelgate.yaml", f"targets: [llvm]\n{system}\n{suites}")
    project.tests("def test_right(device): touch(device)")
    ran = project.pytest(CONFIG, env={"COLUMNS": "200"})
    assert "Systems run only under `kernelgate run`, so pytest leaves out: mylib." in ran.output
    assert ran.code == code
