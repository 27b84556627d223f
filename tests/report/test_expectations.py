"""Shards, flakes and known failures, in every format."""

from dataclasses import replace

import pytest

from kernelgate.report.digest import Digest
from kernelgate.report.files import FORMATS
from kernelgate.report.terminal import print_summary
from kernelgate.results.model import (
    AttemptRecord,
    Case,
    Policy,
    Selection,
    Shard,
    Status,
    Verdict,
)
from report.samples import with_cases

ATTEMPTS = (AttemptRecord(Status.CRASH, 1, "died of SIGSEGV"), AttemptRecord(Status.PASS))
FLAKY = Case("a/t.py::t", "llvm", Status.PASS, Verdict.FLAKY, attempts=ATTEMPTS)
KNOWN = Case("a/t.py::t", "llvm", Status.FAIL, Verdict.KNOWN, message="0", known="rounds down")


def digest_of(*cases, **fields):
    results = with_cases(*cases)
    return Digest(replace(results, run=replace(results.run, **fields)))


@pytest.fixture(params=["terminal", "junit.xml", "summary.md", "index.html"])
def shown(request, printed):
    def render(*cases, **fields):
        digest = digest_of(*cases, **fields)
        if request.param == "terminal":
            return printed(lambda console: print_summary(digest.results, console))
        return FORMATS[request.param](digest)

    return render


def test_a_shard_says_which_it_is(shown):
    assert "shard 2/3" in shown(shard=Shard(2, 3))


def test_a_flaky_case_lists_each_attempt(shown):
    text = shown(FLAKY)
    assert "attempt 1: crash: died of SIGSEGV" in text
    assert "attempt 2: pass" in text


@pytest.mark.parametrize("red", [False, True])
def test_fail_on_flaky_makes_a_flake_red_everywhere(red):
    digest = digest_of(FLAKY, policy=Policy(fail_on_flaky=red))
    assert digest.outcome.exit_code == int(red)
    assert (len(digest.causes), len(digest.tolerated)) == (red, not red)
    assert ("<failure" in FORMATS["junit.xml"](digest)) == red
    assert ("❌ **1 flaky**" in FORMATS["summary.md"](digest)) == red


def test_a_known_failure_gives_its_reason_and_link(shown):
    text = shown(replace(KNOWN, link="https://example.invalid/1"))
    assert "known failure: rounds down" in text
    assert "https://example.invalid/1" in text


@pytest.mark.parametrize(
    ("link", "live"), [("https://example.invalid/1", True), ("javascript:alert", False)]
)
def test_only_web_addresses_become_links(link, live):
    digest = digest_of(replace(KNOWN, link=link))
    assert (f'href="{link}"' in FORMATS["index.html"](digest)) == live
    assert (f"<{link}>" in FORMATS["summary.md"](digest)) == live


def test_a_known_failure_that_did_not_show_gets_a_notice(shown):
    passed = replace(KNOWN, status=Status.PASS, verdict=Verdict.OK)
    assert "a known failure did not show: rounds down" in shown(passed)


def test_the_markdown_folds_those_notices_into_one_line():
    text = FORMATS["summary.md"](digest_of(replace(KNOWN, status=Status.PASS, verdict=Verdict.OK)))
    fold = text.partition("<summary>1 known failure did not show</summary>")[2]
    assert "rounds down" in fold.partition("</details>")[0]


def test_only_a_whole_run_warns_of_an_unmatched_entry(shown):
    assert "matches no case: old entry" in shown(unmatched_known=("old entry",))
    for part in ({"selection": Selection(keyword="x")}, {"shard": Shard(1, 2)}):
        assert "old entry" not in shown(unmatched_known=("old entry",), **part)
    assert "old entry" not in shown(unmatched_known=("old entry",), interrupted=True)
