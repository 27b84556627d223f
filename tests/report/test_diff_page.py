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
    assert page.locator("script, img, i").count() == 0
    assert "<script>" in page.inner_text("#broke")


def test_one_cause_is_shown_once_and_names_all_its_cases(visit):
    cases = [samples.failure(f"s/t.py::test[{n}]", "SIGSEGV", Status.CRASH) for n in range(2500)]
    page = visit(samples.with_cases(*cases))
    assert page.locator(".cause:has-text('SIGSEGV')").count() == 1
    page.click("text=Cases 2,001 to 2,500")
    assert "test[2499]" in page.inner_text("#broke")
