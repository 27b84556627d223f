"""A foreign pytest suite whose plugins report results in ways of their own."""

import json

SUITE = """
import unittest, pytest

def test_check(check): check.equal(1, 2)

@pytest.mark.xfail(reason="old")
def test_check_xfail(check): check.equal(1, 2)

@pytest.mark.xfail(reason="old", strict=True)
def test_check_strict(check): check.equal(1, 2)

def test_all_skipped(subtests):
    for n in range(2):
        with subtests.test(n=n): pytest.skip("no device")

def test_one_skipped(subtests):
    with subtests.test(): pytest.skip("no half")
    with subtests.test(): pass

class TestOld(unittest.TestCase):
    def test_all_skipped(self):
        with self.subTest(n=1): self.skipTest("no device")

calls = []
@pytest.mark.flaky(reruns=1)
def test_flaky():
    calls.append(1)
    assert len(calls) == 2

@pytest.mark.flaky(reruns=1)
def test_never(): assert 0
"""


def test_no_plugin_turns_a_failure_or_a_skip_into_a_clean_pass(project):
    system = {"name": "lib", "pytest": ["checks", "-p", "no:hypothesispytest"]}
    project.write("kernelgate.yaml", json.dumps({"targets": ["llvm"], "systems": [system]}))
    project.write("checks/test_it.py", SUITE)
    cases = project.run().cases()
    assert {name: (case["status"], case["verdict"]) for name, case in cases.items()} == {
        "test_check": ("fail", "regression"),
        "test_check_xfail": ("fail", "known"),
        "test_check_strict": ("fail", "known"),
        "test_all_skipped": ("skip", "ok"),
        "test_one_skipped": ("pass", "ok"),
        "TestOld::test_all_skipped": ("skip", "ok"),
        "test_flaky": ("pass", "flaky"),
        "test_never": ("fail", "regression"),
    }
