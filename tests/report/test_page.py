"""index.html, driven in the system's Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from kernelgate.report.files import write_reports
from kernelgate.report.formats import html
from kernelgate.results.model import Case, Status, Verdict
from report import samples
from report.samples import failure, with_cases

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
RED = samples.red_results()
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        stop = pytest.fail if os.environ.get("KERNELGATE_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, since a new tab costs more than a test."""
    return browser.new_page()


@pytest.fixture
def visit(tab, tmp_path):
    """Open the page of some results. It must raise no error and load nothing else."""
    address, faults = (tmp_path / "index.html").as_uri(), []

    def note_error(error):
        faults.append(error)

    def note_request(request):
        if request.url.partition("#")[0] != address:
            faults.append(request.url)

    def open_page(results, width=1280, scheme="light"):
        write_reports(results, tmp_path)
        tab.set_viewport_size({"width": width, "height": 720})
        tab.emulate_media(color_scheme=scheme)
        tab.goto(address)
        return tab

    tab.on("pageerror", note_error)
    tab.on("request", note_request)
    yield open_page
    tab.remove_listener("pageerror", note_error)
    tab.remove_listener("request", note_request)
    assert faults == []


def listed(page):
    return page.locator("#list .case .title")


def unfold_all(page):
    """Open every fold, and the folds that opening them makes."""
    page.wait_for_function("""async () => {
        for (let shut; (shut = document.querySelector("details:not([open])")); ) {
            const toggled = new Promise((done) => shut.addEventListener("toggle", done));
            shut.open = true;
            await toggled;
        }
        return true;
    }""")


@pytest.mark.parametrize(
    ("results", "verdict"),
    [(samples.green_results(), "Passed"), (RED, "Failed"), (samples.cuda_required(), "Incomplete")],
)
def test_the_first_screen_has_the_verdict_and_the_matrix(visit, results, verdict):
    page = visit(results)
    expect(page.locator("h1")).to_have_text(verdict)
    expect(page.locator(".matrix")).to_be_in_viewport(ratio=1)
    cells = page.locator(".matrix tr", has_text="fp16").locator(".mark")
    expect(cells).to_have_text(["4 passed", "4 skipped", "4 unavailable"])


def test_a_cause_shows_its_log_source_and_command_and_leads_to_its_cases(visit):
    page = visit(RED)
    cause = page.locator(".cause", has_text="count.cl did not build")
    expect(cause).to_contain_text("changes address space")
    expect(cause.locator(".command")).to_contain_text(
        "--case 'atomics/test_count.py::test_count[0]'"
    )
    expect(cause.locator(".source")).to_contain_text("atomic_add(plain, 1);")
    cause.get_by_text("List all 100 cases like it").click()
    expect(page.locator("#count")).to_contain_text("100 of 181")


def test_a_target_shows_its_device_gates_and_ignored_devices(visit):
    target = visit(RED).locator("#targets details", has_text="opencl-cpu")
    target.locator("summary").click()
    for text in ("Portable Computing Language", "lacks cl_khr_fp16", "which is below 1.2"):
        expect(target.get_by_text(text)).to_be_visible()


def test_filters_combine_and_survive_a_reload(visit):
    page = visit(RED)
    page.get_by_label("Result", exact=True).select_option("failed")
    expect(page.locator("#count")).to_have_text("103 of 181")
    page.get_by_label("Target", exact=True).select_option("llvm")
    page.reload()
    expect(listed(page)).to_have_text(["runtime/test_odd.py::test_crash"])
    page.get_by_label("Suite", exact=True).select_option("fp16")
    expect(page.locator("#list")).to_have_text("No case matches.")
    page.get_by_role("button", name="Clear").click()
    expect(listed(page)).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    expect(listed(page)).to_have_count(181)


def test_search_finds_all_its_words_in_ids_and_messages(visit):
    page = visit(RED)
    page.get_by_role("searchbox").fill("sigsegv TEST_ODD")
    expect(listed(page)).to_have_text(["runtime/test_odd.py::test_crash"])


def test_each_count_links_to_as_many_cases(visit):
    reasons = enumerate(["", "too big", "too big for now"])
    page = visit(
        with_cases(
            *(
                Case(f"s/t.py::t[{n}]", "llvm", Status.SKIP, Verdict.OK, 0, why)
                for n, why in reasons
            )
        )
    )
    links = page.locator("#skips td a, .matrix tr:last-child td a, .verdict .tally a").all()
    assert len(links) == 8
    for link in links:
        count = link.inner_text().split()[0]
        link.dispatch_event("click")
        expect(listed(page)).to_have_count(int(count))


@pytest.mark.parametrize("name", ["plain", "a&b=c #+%20 é <script>\udcff\n"])
def test_a_link_opens_its_case_in_a_fresh_page(visit, name):
    id = f"s/t.py::t[{name}]"
    page = visit(with_cases(failure(id, "this one"), failure(id, "the other", target="llvm")))
    link = page.get_by_text("Link to this case").first.evaluate("link => link.href")
    page.goto("about:blank")
    page.goto(link)
    expect(listed(page)).to_have_count(1)
    expect(page.locator("#list .case[open] pre")).to_have_text("this one")
    expect(page.locator("#list .case")).to_be_in_viewport()


def test_the_keyboard_alone_searches_moves_opens_and_clears(visit):
    page = visit(RED)
    page.keyboard.type("/test_odd")
    expect(listed(page)).to_have_count(7)
    for key in ("Enter", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#list .case[open] .command code")).to_have_text(
        "kernelgate run --target llvm --seed 7 --out reports/rerun-b3f598"
        " --case runtime/test_odd.py::test_fixed"
    )
    page.keyboard.press("Escape")
    expect(page.locator("#count")).to_have_text("181 of 181")


def test_markup_in_names_logs_and_sources_stays_text(visit):
    page = visit(samples.hostile_results())
    unfold_all(page)
    script = "<script>window.hacked=1</script>"
    case = page.locator("#list .case").first
    for part in (".title", ".fold > pre", ".source"):
        expect(case.locator(part)).to_contain_text(script)
    expect(case.locator(".fold > pre")).to_contain_text(r"\x00\x0b\x9b \xff \ud800")
    assert page.evaluate("window.hacked") is None
    assert page.locator("script").count() == 2
    assert page.locator("i").count() == 0


@pytest.mark.parametrize("results", [RED, samples.hostile_results()], ids=["red", "long names"])
def test_a_phone_needs_no_sideways_scrolling(visit, results):
    page = visit(results, width=360)
    if results is not RED:
        unfold_all(page)
    for box in ("html", "#matrix .scroll"):
        assert page.locator(box).evaluate("box => box.scrollWidth <= box.clientWidth")


def test_dark_mode_follows_the_system(visit):
    page = visit(RED, scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 23)")


def test_each_mark_has_a_sign_of_its_own(visit):
    marks = visit(RED).locator(".legend .mark")
    signs = marks.evaluate_all("all => all.map((m) => getComputedStyle(m, '::before').content)")
    assert len(set(signs)) == len(signs) == 9


def test_evidence_beyond_the_budget_is_left_out_and_said_to_be(visit, monkeypatch):
    monkeypatch.setattr(html, "MAX_EVIDENCE", 1_500)
    cases = (failure(f"s/t.py::t[{n}]", "wrong", log=str(n) * 1_000) for n in range(2))
    page = visit(with_cases(*cases))
    page.get_by_role("searchbox").fill("wrong")
    unfold_all(page)
    expect(page.locator("#list .fold > pre")).to_contain_text(["0" * 1_000, "results.json has it"])


def test_the_verdict_and_the_causes_need_no_script(browser, tmp_path):
    write_reports(RED, tmp_path)
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((tmp_path / "index.html").as_uri())
        assert page.locator("h1").inner_text() == "Failed"
        assert "expected 0.5, got 0.25" in page.locator("#red").inner_text()
