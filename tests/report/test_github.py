import io
import subprocess
from dataclasses import replace

import pytest

from kernelgate.report.github import publish
from kernelgate.report.rerun import rerun_command
from kernelgate.report.terminal import print_summary
from kernelgate.results.model import Status
from report.samples import BUILD_LOG, failure, hostile_results, red_results, with_cases


def published(results, **environ):
    stream = io.StringIO()
    publish(results, environ, stream)
    return stream.getvalue().splitlines()


def test_nothing_is_printed_outside_github():
    assert published(red_results()) == []


def test_the_summary_is_appended(tmp_path):
    file = tmp_path / "step.md"
    file.write_text("earlier")
    published(red_results(), GITHUB_STEP_SUMMARY=str(file))
    assert file.read_text().startswith("earlier\n## ❌ Kernelgate: FAILED")


def test_a_summary_that_cannot_be_written_is_a_warning(tmp_path):
    [line] = published(red_results(), GITHUB_STEP_SUMMARY=str(tmp_path))
    assert line.startswith("warning: cannot write")


@pytest.mark.parametrize(
    "error", [BUILD_LOG, "error: count.cl:2:28: undeclared", "count.cl(2): error: undefined"]
)
def test_a_cause_is_one_escaped_annotation_at_the_kernels_line(tmp_path, error):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/count.cl").touch()
    log = "mine/test_count.py:9: in test_count"
    cases = [
        failure(f"mine/t.py::t[{n},a]", f"100%\n{error}", Status.BUILD_ERROR, log=log)
        for n in range(100)
    ]
    [line] = published(with_cases(*cases), GITHUB_ACTIONS="true", GITHUB_WORKSPACE=str(tmp_path))
    assert line.startswith(
        "::error file=mine/count.cl,line=2,title=BUILD-ERROR mine/t.py%3A%3At[0%2Ca] on opencl-cpu"
        "%2C and 99 more cases::100%25%0A"
    )


def test_annotations_stay_within_githubs_limits():
    cases = [failure(f"a/t.py::t{n}", f"{n} " + "x" * 9000) for n in range(30)]
    lines = published(with_cases(*cases), GITHUB_ACTIONS="true")
    assert len(lines) == 10
    assert lines[-1].endswith("21 more errors; see the summary")
    assert max(len(line.split("::", 2)[2]) for line in lines) <= 4096


@pytest.mark.parametrize("text", ["::error::x", "a\n \t::add-mask::x\r::y", "a ###[error]x"])
def test_no_text_on_the_terminal_is_a_workflow_command(printed, text):
    output = printed(lambda console: print_summary(hostile_results(text), console))
    assert "##[" not in output
    assert not [line for line in output.splitlines() if line.lstrip().startswith("::")]


def test_a_rerun_command_that_is_no_workflow_command_still_names_its_case():
    case = replace(failure("", ""), id="t[##[error]]")
    command = rerun_command(red_results(), case)
    script = f'kernelgate() {{ printf %s "${{@: -1}}"; }}; {command}'
    assert "##[" not in command
    assert subprocess.check_output(["bash", "-c", script], text=True) == case.id
