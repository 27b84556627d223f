"""The page of a run on eleven targets, used as a maintainer would, on a desktop and on a phone."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from kernelgate.report.files import write_reports
from kernelgate.results.conformance import with_conformance
from kernelgate.results.kernel_source import KernelSource, Role
from kernelgate.results.model import Case, Results, Run, Status, Verdict
from report.samples import LLVM, POCL, accuracy, failure, measuring
from report.test_page import browser, listed  # noqa: F401

TARGETS = ["llvm", *(f"driver-{letter}" for letter in "abcdefghij")]
RACE = """\
data race in kernel 'scan' at scan.h:300, on local memory 'tile', element 1
  scan.cl:90  work-item 0 of group 0 reads    left = tile[t - 1];
  scan.h:300  work-item 1 of group 0 writes   tile[t] = sum;"""


def with_line(number, text):
    return "\n".join(text if line == number else f"// {line}" for line in range(1, 501))


def cases_on(target):
    def case(id, status=Status.PASS, verdict=Verdict.OK, **fields):
        return Case(id, target, status, verdict, **fields)

    yield case("images/test_read.py::test_using_a_single_channel", features=("images",))
    for function in ("cos", "exp", "native_sin", "sin"):
        over = (function, target) in [("sin", "driver-j"), ("exp", "driver-h")]
        measured = measuring(accuracy(9 if over else 1, function=function), target)
        yield replace(measured, verdict=Verdict.KNOWN, known="inexact") if over else measured
    for number in range(3):
        id, fp16 = f"fp16/test_half.py::test_add[{number}]", {"features": ("fp16",)}
        skip = case(id, Status.SKIP, gate="fp16", message="no fp16", **fp16)
        yield case(id, **fp16) if target == "llvm" else skip
    yield case("runtime/test_big.py::test_big", Status.SKIP, message="needs 8 GB")
    for number in range(120 if target in TARGETS[1:3] else 0):
        id, why = f"language/test_it.py::test_it[{number}]", f"defect number {number}"
        yield case(id, Status.FAIL, Verdict.KNOWN, message="a check failed", known=why)
    for number in range(16 if target == "llvm" else 0):
        yield case(f"generated/test_it.py::test_it[{number}]", known=f"rare defect {number}")


def large_results():
    red = [
        failure("mine/test_scan.py::test_scan", RACE, target="llvm", sources=("a", "b", "c")),
        failure("mine/test_sum.py::test_sum", "died of SIGSEGV", Status.CRASH, "driver-j"),
    ]
    sources = {
        "a": KernelSource("scan.cl", with_line(90, "left = tile[t - 1];"), options=("-DN=64",)),
        "b": KernelSource("quirks.h", "#define QUIRK 1", Role.PRELUDE),
        "c": KernelSource("inc/scan.h", with_line(300, "tile[t] = sum;"), Role.HEADER),
    }
    targets = (LLVM, *(replace(POCL, name=name) for name in TARGETS[1:]))
    cases = (*(case for target in TARGETS for case in cases_on(target)), *red)
    return with_conformance(Results(targets, cases, Run(bundled=True), sources))


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    write_reports(large_results(), folder := tmp_path_factory.mktemp("large"))
    return (folder / "index.html").as_uri()


@pytest.fixture(scope="module", params=[1280, 360], ids=["desktop", "phone"])
def tab(browser, address, request):  # noqa: F811
    with browser.new_page(viewport={"width": request.param, "height": 720}) as tab:
        tab.goto(address)
        yield tab


@pytest.fixture
def page(tab, address):
    """Loading it again would cost more than a test, so it only goes back to the top."""
    tab.goto(f"{address}#top")
    yield tab
    assert tab.page_errors() == []


def follow(page, fragment):
    page.goto(f"{page.url.partition('#')[0]}#{fragment}")


def choose(page, name, value):
    page.locator(f"select[name={name}]").select_option(value)


def expect_count(page, count):
    expect(page.locator("#count")).to_have_text(f"{count} of 357")


def test_the_first_screen_names_the_failed_targets_and_folds_what_did_not_show(page):
    expect(page.locator("header")).to_contain_text("2 red cases on llvm and driver-j.")
    assert page.locator(".remark").all_inner_texts() == ["Note\n16 known failures did not show"]
    expect(page.locator("[data-feature=fp16]")).to_be_in_viewport()
    assert page.locator("nav a").first.get_attribute("href") == "#conformance"
    for box in ("html", "#matrix .scroll"):
        assert page.locator(box).evaluate("box => box.scrollWidth <= box.clientWidth")


def test_back_undoes_a_search_a_filter_esc_and_the_navigation(page):
    page.keyboard.type("/half")
    choose(page, "target", "llvm")
    page.keyboard.press("Escape")
    choose(page, "result", "failed")
    page.locator("nav a[href='#skips']").dispatch_event("click")
    expect_count(page, 357)
    for count in (2, 357, 3, 33, 357):
        page.go_back()
        expect_count(page, count)
    assert page.url.endswith("#top")


def test_a_filter_keeps_the_gate_or_the_cause_and_the_heading_names_it(page):
    follow(page, "result=skipped&target=driver-a&gate=fp16")
    choose(page, "target", "driver-b")
    expect(page.locator("#cases h2")).to_have_text("Cases 3 of 357 gate: fp16")
    follow(page, "cause=10")
    choose(page, "target", "driver-b")
    expect(page.locator("#cases h2")).to_have_text("Cases 1 of 357 cause: defect number 7")
    page.locator("#cases h2 button").dispatch_event("click")
    expect_count(page, 129)


def test_a_cell_of_the_conformance_table_leads_to_its_cases(page):
    page.locator("[data-feature=fp16] [data-target=llvm] a").dispatch_event("click")
    expect_count(page, 3)
    expect(page.locator("select[name=feature]")).to_have_value("fp16")
    page.locator("[data-feature=fp16] [data-target=driver-a] > button").press("Enter")
    expect(page.locator(":popover-open")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(page.locator(":popover-open")).to_have_count(0)
    expect_count(page, 3)


def test_accuracy_starts_with_what_is_over_on_which_target(page):
    follow(page, "accuracy")
    overs = page.locator("#accuracy tbody").first.locator("tr")
    expect(overs).to_contain_text(["driver-h", "driver-j"])
    expect(overs.last.get_by_text("sin float")).to_be_in_viewport(ratio=1)
    expect(page.locator(".errors a.over").first).to_be_in_viewport(ratio=1)


def test_a_functions_name_stays_in_view_beside_its_last_target(page):
    row = page.locator(".errors tbody tr").first
    row.locator("td:not(.over)").last.evaluate("cell => cell.scrollIntoView({block: 'end'})")
    expect(row.locator("th")).to_be_in_viewport(ratio=0.9)


def test_accuracy_has_filters_which_back_undoes(page):
    names = page.locator(".errors tbody th")
    page.get_by_label("Search functions").fill("sin")
    expect(names).to_have_text(["sin float", "native_sin float"])
    follow(page, "on=driver-h&errors=over")
    expect(page.locator(".errors tbody :is(th, td):visible")).to_contain_text(["exp", "over 4"])
    expect(page.locator(".errors tbody td:visible")).to_have_count(1)
    page.go_back()
    page.go_back()
    expect(names).to_have_count(4)


def test_a_race_shows_both_its_lines_with_the_macros_and_the_prelude(page):
    cause = page.locator("#red .cause").first
    expect(cause.locator(".faulty:visible")).to_have_text(
        ["300tile[t] = sum;", "90left = tile[t - 1];"]
    )
    for text in ("Built with -DN=64", "Prelude: quirks.h"):
        expect(cause.get_by_text(text)).to_be_visible()
    header = cause.locator(".source").first
    expect(header).not_to_contain_text("// 295")
    header.get_by_text("Show lines 1 to 295").dispatch_event("click")
    expect(header).to_contain_text("// 295")


def test_whole_words_rank_first_and_a_result_is_a_word(page):
    follow(page, "q=sin&target=llvm")
    expect(listed(page)).to_contain_text(["[sin-", "[native_sin-", "using_a_single"])
    follow(page, "q=failed")
    expect(listed(page).nth(1)).to_contain_text("test_sum")
    expect_count(page, 244)  # The messages of known failures have the word too.


def test_every_cause_can_be_reached_as_a_cause(page):
    expect(page.locator("#tolerated .cause")).to_have_count(121)
    page.locator("#tolerated a.cause", has_text="defect number 119").dispatch_event("click")
    expect(page.locator("#cases h2")).to_have_text("Cases 2 of 357 cause: defect number 119")
    expect(page.locator("#list .case[open]")).to_contain_text("a check failed")


def test_the_counts_of_skips_are_on_the_screen_and_links_suit_a_finger(page):
    width = page.viewport_size["width"]
    boxes = page.locator("#skips td a, nav a, #matrix td a, header a").evaluate_all(
        "links => links.map((link) => [link.closest('#skips'), link.getBoundingClientRect()])"
    )
    assert max(box["right"] for in_skips, box in boxes if in_skips) <= width
    assert width > 640 or min(box["height"] for _, box in boxes) >= 32


def test_esc_leaves_the_focus_on_the_case_that_had_it(page):
    follow(page, "result=failed")
    expect_count(page, 2)
    for key in ("j", "Escape"):
        page.keyboard.press(key)
    expect_count(page, 357)
    expect(page.locator("#list summary:focus")).to_contain_text("test_sum")


def test_a_link_to_a_target_that_the_report_lacks_says_so(page):
    follow(page, "target=hip")
    expect(page.locator("[name=target] :checked")).to_have_text("hip (not in this report)")
    expect(page.locator("#list")).to_have_text("This report has no case with the target “hip”.")
    choose(page, "target", "")
    expect_count(page, 357)
