from dataclasses import replace

from hypothesis import given
from markdown_it import MarkdownIt

from kernelgate.report.digest import Digest
from kernelgate.report.formats.markdown import render_markdown
from kernelgate.results.model import Case, Results, Run, Status, Verdict
from report import samples
from report.samples import ANY_TEXT, POCL, SEEDED, failure, with_cases

GITHUB_COMMENT_LIMIT = 65_536
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def summary(results):
    return render_markdown(Digest(results))


def outside_code(markdown):
    """The document's structure and prose, with the content of code left out."""
    tokens = [each for block in PARSER.parse(markdown) for each in block.children or [block]]
    return [(t.type, "" if t.type in ("code_inline", "fence") else t.content) for t in tokens]


def test_a_green_run_still_says_what_did_not_run():
    text = summary(samples.green_results())
    assert text.startswith("## ✅ Kernelgate: PASSED\n")
    assert "| `fp16` | ✓ 4 passed | 4 skipped | *4 unavailable* |" in text
    assert "`cuda` **did not run** (optional): `PyCUDA is not installed`" in text
    assert "Gate `fp16`, 4 on `opencl-cpu`: `the device lacks cl_khr_fp16`" in text


def test_an_unavailable_required_target_is_not_a_pass():
    text = summary(samples.cuda_required())
    assert "Kernelgate: INCOMPLETE" in text
    assert "required target cuda is unavailable" in text


def test_one_cause_is_shown_once_with_its_log_and_command():
    text = summary(samples.red_results())
    assert text.startswith("## ❌ Kernelgate: FAILED on `llvm`, `opencl-cpu`")
    assert text.count(samples.BUILD_LOG + "\nrerun: kernelgate run") == 1
    assert "and 99 more cases like it" in text


@SEEDED
@given(ANY_TEXT)
def test_text_from_drivers_and_users_never_leaves_code(text):
    # The letter keeps the text from being blank, and the suites in one order.
    hostile = summary(samples.hostile_results(f"z{text}z"))
    hostile.encode()
    assert outside_code(hostile) == outside_code(summary(samples.hostile_results("z")))


def test_mentions_links_and_html_stay_in_code():
    text = summary(samples.hostile_results())
    assert "@octocat" in text
    prose = "".join(content for _, content in outside_code(text))
    assert not any(part in prose for part in ("@octocat", "example.invalid", "<script"))


def test_a_huge_run_fits_a_comment_and_says_what_it_left_out():
    wide = "日" * 3000
    targets = tuple(
        replace(POCL, name=f"t{n}", warnings=(wide,), problems=(wide,)) for n in range(40)
    )
    cases = []
    for n in range(400):
        id, target, message = f"s{n}/t.py::t{n}", f"t{n % 40}", f"{n} {wide}\n" * 20
        cases += [
            failure(id, message, Status.CRASH, target),
            Case(f"{id}k", target, Status.CRASH, Verdict.KNOWN, message=message),
            Case(f"{id}s", target, Status.SKIP, Verdict.OK, message=message),
        ]
    text = summary(Results(targets, tuple(cases), Run(notes=(wide,) * 50)))
    assert len(text.encode()) < GITHUB_COMMENT_LIMIT
    assert "more not shown" in text
    assert ("text", "Devices") in outside_code(text)  # No fence was left open above it.


def test_a_case_with_an_endless_id_does_not_crowd_out_the_red_cases():
    text = summary(with_cases(failure("s/t.py::t[" + "x" * 50_000 + "]", "wrong sum")))
    assert "wrong sum\nrerun: see index.html" in text
