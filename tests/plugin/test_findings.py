"""llvm's findings, and checks that are turned off, from a real run to all that a user sees."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from project import Project

CONFIG = """
targets:
  - llvm
  - {name: fast, backend: llvm, checks: [bounds, alignment]}
  - {name: shuffled, backend: llvm, sanitize: true}
  - opencl-cpu
suites: [./mine]
"""
KERNELS = """\
#include "put.h"
kernel void shift(global int *out, int stray) {
    local int tile[8];
    int i = get_local_id(0);
    tile[i] = i;
    out[i] = tile[(i + 1) % 8] * (stray < 0);
    if (stray > 0) put(out, stray);
}
kernel void poke(global int *out, int at) { put(out, at); }
#ifdef TRAP
kernel void trap() { __builtin_trap(); }
#endif
"""
TESTS = """
unchecked = pytest.mark.unchecked

def build(device, **defines):
    return device.build(Path(__file__).parents[1] / "kernels/k.cl", defines)

def shift(device, stray=0):
    build(device).shift(device.zeros(8, np.int32), stray, global_size=8, local_size=8)

def test_race(device): shift(device)
def test_same_race(device): shift(device)
def test_stray(device): build(device).poke(device.zeros(8, np.int32), 8, global_size=1)
@pytest.mark.only_on("llvm")
def test_crash(device): build(device, TRAP=1).trap(global_size=1)
def test_wrong(device): check_iota(device, 1)

@unchecked("race", "Uninitialized", reason="<b>times</b> zero")
def test_off(device): shift(device)

@unchecked("race", "uninitialised", reason="times zero")
def test_off_in_a_trial(device):
    touch(device)
    with device.trial() as trial:
        shift(trial)

@pytest.mark.only_on("llvm")
@unchecked("race", "uninitialised", reason="times zero")
def test_other_checks_stay_on(device): shift(device, 8)

@unchecked("race")
def test_no_reason(device): touch(device)
@unchecked("race", reason=" ")
def test_blank_reason(device): touch(device)
@unchecked("race", "it is quite benign")
def test_reason_as_a_name(device): touch(device)
@unchecked("rase", reason="r")
def test_misspelt(device): touch(device)
@unchecked(reason="r")
def test_no_name(device): touch(device)
"""


def write_project(project, config=CONFIG):
    project.write("kernelgate.yaml", config)
    project.write("kernels/k.cl", KERNELS)
    project.write("kernels/put.h", "void put(global int *p, int at) {\n    p[at] = 1;\n}\n")
    project.tests(TESTS)


def on_github(project):
    return {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(project.root)}


def annotated(ran):
    lines = [line for line in ran.output.splitlines() if line.startswith("::error file=kernels")]
    return sorted(line.removeprefix("::error ").partition(",title")[0] for line in lines)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    write_project(project := Project(tmp_path_factory.mktemp("findings")))
    return project


@pytest.fixture(scope="module")
def ran(home):
    return home.run(env=on_github(home))


def test_a_marker_turns_off_only_what_it_names(ran):
    cases = ran.cases()
    assert cases["test_race"]["kind"] == "sanitizer-finding"
    assert cases["test_off"]["status"] == cases["test_off_in_a_trial"]["status"] == "pass"
    assert cases["test_other_checks_stay_on"]["message"].startswith("out-of-bounds write")


def test_a_case_records_only_checks_that_its_target_has(ran):
    assert ran.cases()["test_off"]["unchecked"] == [
        {"check": check, "reason": "<b>times</b> zero"} for check in ("race", "uninitialised")
    ]
    for target in ("fast", "opencl-cpu"):
        case = ran.cases(target)["test_off"]
        assert (case["status"], case["unchecked"]) == ("pass", [])


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("no_reason", "needs reason="),
        ("blank_reason", "needs reason="),
        ("reason_as_a_name", "write reason='it is quite benign'"),
        ("misspelt", "did you mean 'race'?"),
        ("no_name", "takes names"),
    ],
)
def test_a_wrong_marker_is_an_error_on_every_target(ran, name, said):
    for target in ("llvm", "opencl-cpu"):
        case = ran.cases(target)[f"test_{name}"]
        assert case["status"] == "error"
        assert said in case["message"]


def test_every_report_counts_what_was_turned_off(ran):
    page, summary = ((ran.out / name).read_text() for name in ("index.html", "summary.md"))
    for text in (ran.output, page, summary):
        assert "by 6 cases and 1 target" in text
        assert "race, uninitialised" in text
        assert "times zero" in text
    assert "<b>times" not in page
    rows = {
        suite.get("name"): [p.get("value") for p in suite.iterfind(".//*[@name='unchecked']")]
        for suite in ElementTree.parse(ran.out / "junit.xml").getroot()
    }
    assert "race, uninitialised, 2 cases: times zero" in rows["llvm"]
    assert ["checks:" in row for row in rows["fast"]] == [True]
    assert rows["opencl-cpu"] == []


def test_diff_names_what_is_newly_off_and_only_that(home, ran):
    older = home.command("diff", ran.out, "--targets", "opencl-cpu", "llvm").output
    assert "the race check is newly off for mine/test_it.py::test_off on llvm: <b>" in older
    target = home.command("diff", ran.out, "--targets", "llvm", "fast").output
    assert "the `checks:` of fast newly lacks race, uninitialised" in target
    assert "newly" not in home.command("diff", ran.out, ran.out).output


def test_a_finding_is_shown_whole_and_once_on_its_own_line(ran):
    for line in ran.cases()["test_race"]["message"].splitlines():
        assert f"\n  {line}\n" in ran.output
    places = annotated(ran)
    assert places.count("file=kernels/k.cl,line=5") == 1
    assert {"file=kernels/put.h,line=2", "file=kernels/k.cl,line=11"} <= set(places)


def test_oclgrinds_findings_are_annotated_too(project):
    write_project(project, "targets: [{backend: opencl-cpu, sanitize: true}]\nsuites: [./mine]")
    ran = project.run("-k", "test_race or test_stray", env=on_github(project))
    if reason := ran.results["targets"][0]["reason"]:
        pytest.skip(reason)
    race, stray = annotated(ran)
    assert race in ("file=kernels/k.cl,line=5", "file=kernels/k.cl,line=6")
    assert stray == "file=kernels/put.h,line=2"


def test_the_hint_about_the_order_goes_only_with_wrong_values(ran):
    cases = ran.cases("shuffled")
    assert [name for name in cases if "shuffled order" in cases[name]["message"]] == ["test_wrong"]


@pytest.mark.parametrize("name", ["test_race", "test_other_checks_stay_on"])
def test_a_repro_shows_the_same_finding_under_the_same_checks(home, ran, name):
    case = ran.cases()[name]
    made = home.command("repro", ran.out, case["id"], "--target", "llvm", "--out", name)
    assert made.code == 0
    shown = subprocess.run([sys.executable, made.out / "repro.py"], capture_output=True, text=True)
    assert f"FAULT: {case['message']}" in shown.stdout
