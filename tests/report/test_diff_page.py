"""The diff's page, driven in the system's Chromium."""

from dataclasses import replace

import pytest

from kernelgate.report.diff import DiffDigest, render_diff
from kernelgate.results.diff import diff_runs
from kernelgate.results.model import Status, Verdict
from report import samples
from report.test_page import browser  # noqa: F401


@pytest.fixture(scope="module")
def tab(browser):  # noqa: F811
    return browser.new_page(viewport={"width": 360, "height": 720})


@pytest.fixture
def visit(tab, tmp_path):
    def open_broken(new):
        """The page for a run whose cases all passed before."""
        passed = (replace(c, status=Status.PASS, verdict=Verdict.OK) for c in new.cases)
        diff = diff_runs(replace(new, cases=tuple(passed)), new)
        page = tmp_path / "diff.html"
        page.write_text(render_diff(DiffDigest(diff, "<i>old", "new")), encoding="utf-8")
        tab.goto(page.as_uri())
        return tab

    return open_broken


def test_the_verdict_links_to_its_cases_and_fits_a_phone(visit):
    page = visit(samples.red_results())
    assert page.inner_text("h1") == "Regressed"
    page.click("header a:has-text('lost')")
    assert "pass → skip" in page.inner_text(":target")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_markup_in_names_and_logs_stays_text(visit):
    page = visit(samples.hostile_results("<script>document.title = 1</script><img src=x>"))
    assert page.locator("main :is(script, img, i)").count() == 0
    assert "<script>" in page.inner_text("#broke")


def test_one_cause_is_shown_once_and_names_all_its_cases(visit):
    cases = [samples.failure(f"s/t.py::test[{n}]", "SIGSEGV", Status.CRASH) for n in range(2500)]
    page = visit(samples.with_cases(*cases))
    assert page.locator(".cause:has-text('SIGSEGV')").count() == 1
    page.click("text=Cases 2,001 to 2,500")
    assert "test[2499]" in page.inner_text("#broke")


@pytest.mark.parametrize("width", [1280, 360])
def test_a_failure_whose_entry_went_is_not_called_worse_and_its_command_can_be_copied(
    tab, tmp_path, width
):
    red = samples.failure("s/t.py::t", "1 of 8 values is wrong", worst_error=5.0)
    known = replace(red, verdict=Verdict.KNOWN, known="rounds to zero")
    diff = diff_runs(samples.with_cases(known), samples.with_cases(red))
    (tmp_path / "diff.html").write_text(render_diff(DiffDigest(diff, "old", "new")))
    tab.set_viewport_size({"width": width, "height": 720})
    tab.goto((tmp_path / "diff.html").as_uri())
    assert (tab.inner_text("header .tally"), diff.exit_code) == ("1 newly red", 1)
    assert "no known-failure entry covers it now" in tab.inner_text(".cause")
    tab.evaluate("() => { navigator.clipboard.writeText = async (text) => { copied = text; }; }")
    tab.get_by_role("button", name="Copy").click()
    assert tab.evaluate("copied").endswith("--case s/t.py::t")
