import json
import lzma

import pytest

from kernelgate.config import limits
from kernelgate.errors import ConfigError
from kernelgate.results.file import dump_results, load_results
from kernelgate.results.model import Case, Results, Status, TargetRecord, TargetState, Verdict


def test_results_read_back_whole(tmp_path):
    case = Case("s/t.py::t[\udc80]", "a", Status.FAIL, Verdict.REGRESSION, message="\0\n\udcff é")
    results = Results((TargetRecord("a", "llvm", TargetState.READY),), (case,))
    (tmp_path / "results.json").write_text(dump_results(results))
    assert load_results(tmp_path) == results


def test_an_infinite_error_is_still_json():
    text = dump_results(Results((), (Case("a", "b", worst_error=float("inf")),)))
    assert json.loads(text, parse_constant=pytest.fail)["cases"][0]["worst_error"] > 1e308


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"version": 99}', "upgrade Kernelgate"),
        ('{"version": 1, "targets": [], "cases": [{"id": 3}]}', "cases.0.id"),
        ('{"version": 1, "targ', "not a results file"),
        ("[]", "no version"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, text, said):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(ConfigError, match=said):
        load_results(tmp_path)


def test_packed_results_read_back_whole(tmp_path):
    results = Results((), (Case("a", "b", message="é"),))
    (file := tmp_path / "results.json.xz").write_bytes(
        lzma.compress(dump_results(results).encode())
    )
    assert load_results(file) == results


@pytest.mark.parametrize(
    ("packed", "said"),
    [
        (lzma.compress(b'{"version": 1, "targets": [], "cases": []}')[:-8], "cut short"),
        (lzma.compress(b"{}")[:6] + b"x" * 50, "not a results file: Corrupt"),
        (lzma.compress(b" " * (limits.MEGABYTE + 1)), "the limit is 1 MB"),
    ],
    ids=["cut", "damaged", "large"],
)
def test_a_packed_file_that_cannot_be_read_says_why(tmp_path, monkeypatch, packed, said):
    monkeypatch.setattr(limits, "RESULTS_MEGABYTES", 1)
    (file := tmp_path / "results.json.xz").write_bytes(packed)
    with pytest.raises(ConfigError, match=said):
        load_results(file)
