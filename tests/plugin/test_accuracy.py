"""Accuracy records and progress, from a test's call to the controller."""

import json

from kernelgate.results.accuracy import gather
from kernelgate.results.file import load_results

MEASURING = """
@pytest.mark.parametrize("width", [1, 2, 4])
def test_sin(device, width):
    touch(device)
    worst = np.float32("nan" if width == 2 else width)
    device.record_accuracy(kernelgate.Accuracy(
        function="sin", type="float", width=np.int64(width), worst=worst, bound=4,
        worst_input=(f"input {width}",), count=10, profile=np.array([[width, worst]]),
    ))
    assert worst <= 4
"""
WITHOUT_WAITING = """
import runpy
import kernelgate.report.progress
kernelgate.report.progress.PLAIN_LINE_SECONDS = 0.0
runpy.run_module("kernelgate", run_name="__main__")
"""


def not_json(word):
    raise AssertionError(f"{word} is not JSON")


def test_records_come_through_workers_the_journal_and_a_merge(project):
    project.tests(MEASURING)
    project.run("--shard", "1/2", "--out", "one", workers=1)
    project.run("--shard", "2/2", "--out", "two")
    assert "--resume found" in project.run("--shard", "1/2", "--out", "one", "--resume").output
    ran = project.command("report", "one", "two", "--out", "both")
    json.loads((ran.out / "results.json").read_text(), parse_constant=not_json)
    [measured] = gather(load_results(ran.out).cases).values()
    whole, infinite = measured.accuracy, float("inf")
    assert (whole.worst, whole.worst_input, whole.count) == (infinite, ("input 2",), 30)
    assert whole.profile == ((1, 1), (2, infinite), (4, 4))
    assert measured.case.status == "fail"
    assert "1 function measured, 1 over a bound" in (ran.out / "summary.md").read_text()


def test_a_workers_progress_is_shown_while_its_case_runs(project):
    project.write("sooner.py", WITHOUT_WAITING)
    project.tests("""
        def test_long(device):
            touch(device)
            deadline = time.monotonic() + 60
            while not Path("seen").exists():
                assert time.monotonic() < deadline
                device.progress(np.uint64(3 << 30), 1 << 32)
                time.sleep(0.01)
    """)
    for workers in (0, 1):
        (project.root / "seen").unlink(missing_ok=True)
        process = project.start("run", "-n", workers, module="sooner", env={"PYTHONPATH": "."})
        for line in process.stdout:
            if "75%  test_long  on llvm" in line:
                (project.root / "seen").touch()
                break
        assert project.finish(process).statuses() == {"test_long": "pass"}
