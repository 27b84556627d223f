"""Accuracy in the reports and in a diff."""

import math
import re
from dataclasses import replace
from functools import partial

from hypothesis import given
from hypothesis import strategies as st

from kernelgate.report.accuracy import FLOOR, LEFT, RIGHT, TOP, Axes
from kernelgate.report.diff import DiffDigest, print_diff, render_diff
from kernelgate.report.terminal import print_summary
from kernelgate.results.diff import diff_runs
from kernelgate.results.model import Status, Verdict
from report.samples import HOSTILE, SEEDED, accuracy, measuring, with_cases
from report.test_page import browser, tab, visit  # noqa: F401

PROFILE = ((-1e30, 0.5), (1e-30, 0.0), (1.0, 4.00001), (1e30, 1.0))
RESULTS = with_cases(
    measuring(accuracy(0.5, function="cos", bound=None)),
    replace(measuring(accuracy(1, function="exp")), status=Status.FAIL, verdict=Verdict.KNOWN),
    measuring(accuracy(1.499, profile=PROFILE[:2])),
    measuring(accuracy(1), "opencl-cpu"),
    measuring(accuracy(4.00001, width=2, worst_input=("7", "8"), profile=PROFILE), "opencl-cpu"),
)


def test_the_table_says_in_words_what_is_over_its_bound_and_puts_it_first(visit):  # noqa: F811
    page = visit(RESULTS)
    rows = [row.locator("th, p, td.quiet") for row in page.locator(".errors tbody tr").all()]
    assert [[" ".join(text.split()) for text in row.all_text_contents()] for row in rows] == [
        [
            "sin float",
            "4.00001 ULP, over 4 failed at 7, 8, width 2",
            "1.499 ULP, within 4 at 0x1p+3",
        ],
        ["cos float", "not measured", "0.5 ULP, no bound at 0x1p+3"],
        ["exp float", "not measured", "1 ULP, within 4 known at 0x1p+3"],
    ]
    assert page.locator(".errors svg").count() == 2
    page.locator(".errors a.over").click()
    assert "[sin-float2]" in page.locator("#list .case[open] .title").inner_text()


def test_names_stay_text_and_fit_a_phone(visit):  # noqa: F811
    texts = {"function": HOSTILE, "type": HOSTILE, "unit": HOSTILE, "worst_input": (HOSTILE,)}
    page = visit(with_cases(measuring(accuracy(1, profile=PROFILE, **texts))), width=360)
    assert page.locator(".errors").text_content().count("<script>window.hacked") == 4
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@SEEDED
@given(
    st.lists(st.tuples(st.floats(), st.floats(min_value=0)), min_size=1, max_size=5),
    st.none() | st.floats(min_value=0),
)
def test_any_profile_is_drawn_in_order_inside_its_frame(profile, bound):
    record = accuracy(0, bound=bound, profile=profile)
    drawn = Axes([record]).plot(record)
    bars = [(int(x), int(y)) for x, y in re.findall(r"M(\d+) \d+V(\d+)", drawn.within)]
    assert len(bars) == len(record.profile)
    assert [x for x, _ in bars] == sorted(x for x, _ in bars)
    assert all(LEFT <= x <= RIGHT and TOP <= y < FLOOR for x, y in bars)


def test_only_bars_over_the_bound_cross_its_line():
    record = accuracy(math.inf, profile=((1, 2), (2, 1e6), (3, math.inf)))
    drawn = Axes([record]).plot(record)
    [low], [high, top] = (map(int, re.findall(r"V(\d+)", p)) for p in (drawn.within, drawn.beyond))
    assert low > drawn.bound > high > top
    assert drawn.crosses.count("M") == 1


def test_the_terminal_gives_one_line_and_only_if_something_was_measured(printed):
    assert "accuracy: 3 functions measured, 1 over a bound, 1 wrong in another way" in printed(
        partial(print_summary, RESULTS)
    )
    assert "accuracy" not in printed(partial(print_summary, with_cases()))


def test_a_diff_shows_what_moved_and_whether_the_inputs_differ(printed):
    old, new = (with_cases(measuring(accuracy(each, function="<i>"))) for each in (1, 2.5))
    digest = DiffDigest(diff_runs(old, new), "old", "new")
    text = printed(partial(print_diff, digest))
    assert "<i> float on llvm: 1 ULP, within 4 -> 2.5 ULP, within 4  at 0x1p+3" in text
    assert "other inputs" not in text
    page = render_diff(digest)
    assert "2.5 ULP, within 4" in page
    assert "<i>" not in page
    reseeded = DiffDigest(diff_runs(old, replace(new, run=replace(new.run, seed=99))), "old", "new")
    assert "other inputs" in printed(partial(print_diff, reseeded))
