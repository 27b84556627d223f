"""The conformance table in summary.md and index.html. test_large_page.py drives it."""

from dataclasses import replace

from hypothesis import given

from kernelgate.report.digest import Digest
from kernelgate.report.formats.html import render_html
from kernelgate.results.conformance import with_conformance
from kernelgate.results.merge import merge
from kernelgate.results.model import Case, Results, Run, Status, Verdict
from report import samples
from report.samples import ANY_TEXT, LLVM, POCL, SEEDED
from report.test_markdown import GITHUB_COMMENT_LIMIT, outside_code, summary


def results_with(reason="sin is off", link="https://example.invalid/1", gate="mine", bundled=True):
    both = ("fp16", gate)
    cases = (
        Case("s/t.py::a", "llvm", Status.PASS, Verdict.OK, features=("barriers",)),
        Case(
            "s/t.py::b", "llvm", Status.FAIL, Verdict.KNOWN, known=reason, link=link, features=both
        ),
        Case("s/t.py::b", "opencl-cpu", Status.SKIP, Verdict.OK, message=reason, features=both),
    )
    return with_conformance(Results((LLVM, POCL), cases, Run(bundled=bundled)))


def test_the_summary_has_each_state_and_the_reasons_below():
    text = summary(results_with())
    assert "| Half precision (`fp16`) | ✕ **1 known** | unsupported |" in text
    assert "| Barriers and local memory | ✓ 1 | *untested* |" in text
    assert "- Known, 1 on `llvm`: `sin is off` <https://example.invalid/1>" in text
    assert "- Unsupported on `opencl-cpu`: `the device lacks cl_khr_fp16`" in text
    assert "no case of them: half_storage, fp64," in text


def test_the_table_leads_only_for_the_bundled_suites():
    for bundled in (True, False):
        text = summary(results_with(bundled=bundled))
        assert (text.index("| Feature |") < text.index("| Suite |")) == bundled


def test_older_results_say_that_they_have_no_table_and_those_without_gates_say_nothing():
    old = samples.green_results()
    for render in (summary, lambda results: render_html(Digest(results))):
        assert "have no conformance table" in render(old)
        assert "Conformance" not in render(with_conformance(old))
        assert "conformance table" not in render(with_conformance(old))
    mixed = merge([replace(old, targets=(replace(LLVM, name="old"),), cases=()), results_with()])
    assert "whose cases name no features: `old`" in summary(mixed)


@SEEDED
@given(ANY_TEXT)
def test_reasons_links_and_gates_never_leave_code(text):
    hostile = summary(results_with(f"z{text}z", f"z{text}z", f"z{text}z"))
    assert outside_code(hostile) == outside_code(summary(results_with("z", "z", "z")))


def test_the_page_follows_only_web_addresses():
    page = render_html(Digest(results_with(samples.HOSTILE, "javascript:alert(1)")))
    assert 'href="javascript' not in page
    assert "<script>window.hacked" not in page


def test_a_huge_table_fits_a_comment():
    targets = tuple(replace(LLVM, name=f"t{n}") for n in range(14))
    failed = Case("s/t.py::t", "t0", Status.FAIL, Verdict.KNOWN)
    for rows in (30, 900):
        cases = tuple(
            replace(
                failed, target=f"t{n % 14}", known=f"{n}{'日' * 99}", features=(f"g{n % rows}",)
            )
            for n in range(900)
        )
        text = summary(with_conformance(Results(targets, cases)))
        assert len(text.encode()) < GITHUB_COMMENT_LIMIT
        assert ("| `g29` |" in text) == (rows == 30)
        assert "more not shown" in text
