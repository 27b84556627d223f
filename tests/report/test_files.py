import pytest

from kernelgate.report.files import FORMATS, write_reports
from kernelgate.results.file import load_results
from kernelgate.results.folder import MANIFEST_FILE
from kernelgate.results.model import Results
from report import samples


@pytest.mark.parametrize(
    "results", [samples.red_results(), samples.hostile_results(), Results((), ())]
)
def test_the_reports_can_be_made_again_from_results_json(tmp_path, results):
    first, second = tmp_path / "new" / "first", tmp_path / "second"
    write_reports(results, first)
    write_reports(load_results(first), second)
    for name in FORMATS:
        assert (first / name).read_text("utf-8") == (second / name).read_text("utf-8")


def test_writing_again_replaces_the_reports_and_keeps_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_reports(samples.red_results(), tmp_path)
    write_reports(samples.green_results(), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {*FORMATS, MANIFEST_FILE, "notes.txt"}
    assert load_results(tmp_path) == samples.green_results()
