"""Retries, repeats, and giving up."""

COUNTING = """
def visit(name):
    with open(name, "a") as file:
        file.write("x")
        return file.tell()
"""
FLAKY = """
def test_flaky(device):
    pid = device.call(lambda native: os.getpid())
    with open("pids", "a") as file:
        print(pid, file=file)
    check_iota(device, offset=int(visit("flaky") % 3 != 0))
"""


def test_nothing_is_retried_unless_asked(project):
    project.tests(COUNTING + FLAKY)
    assert project.run().verdicts() == {"test_flaky": "regression"}
    assert (project.root / "flaky").read_text() == "x"


def test_a_case_that_passes_on_a_retry_is_flaky_and_lists_each_attempt(project):
    project.tests(COUNTING + FLAKY)
    ran = project.run("--retries", 5)
    case = ran.cases()["test_flaky"]
    assert (ran.code, case["status"], case["verdict"]) == (0, "pass", "flaky")
    assert [attempt["status"] for attempt in case["attempts"]] == ["fail", "fail", "pass"]
    assert len(set((project.root / "pids").read_text().split())) == 3
    assert project.run("--retries", 2, "--fail-on-flaky").code == 1


def test_retries_do_not_mend_what_stays_wrong_or_turns_to_a_skip(project):
    project.tests(
        COUNTING
        + """
def test_wrong(device): check_iota(device, offset=1)
def test_gives_up(device):
    if visit("skips") > 1: pytest.skip("never mind")
    check_iota(device, offset=1)
"""
    )
    ran = project.run("--retries", 2)
    assert set(ran.verdicts().values()) == {"regression"}
    assert len(ran.cases()["test_wrong"]["attempts"]) == 3


def test_repeat_finds_a_rare_failure(project):
    project.tests(
        COUNTING
        + """
def test_rare(device): check_iota(device, offset=int(visit("rare") == 7))
def test_sound(device): visit("sound"); touch(device)
"""
    )
    ran = project.run("--repeat", 10)
    assert ran.statuses() == {"test_rare": "fail", "test_sound": "pass"}
    assert "repetition 7 of 10" in ran.cases()["test_rare"]["message"]
    assert len((project.root / "sound").read_text()) == 10


def test_a_target_that_dies_again_and_again_is_given_up_on(project):
    project.tests("""
        @pytest.mark.parametrize("fate", "xxoxxxoo")
        def test_it(device, fate):
            device.call(lambda native: fate == "x" and os.abort())
        """)
    ran = project.run("--give-up-after", 3)
    cases = list(ran.cases().values())
    assert [case["status"] for case in cases[:6]] == ["crash", "crash", "pass", *["crash"] * 3]
    assert [case["verdict"] for case in cases[6:]] == ["missing"] * 2
    assert "3 cases in a row" in cases[-1]["message"]


def test_a_known_failure_hides_neither_a_crash_nor_a_pass(project):
    project.write("known.yaml", "known: [{pattern: '*', status: fail, reason: off by one}]")
    project.tests(
        COUNTING
        + """
def test_crashes_at_times(device):
    if visit("a") in (2, 3): device.call(lambda native: os.abort())
    check_iota(device, offset=1)
def test_passes_at_first(device): check_iota(device, offset=int(visit("b") > 2))
"""
    )
    ran = project.run("--known", "known.yaml", "--repeat", 2, "--retries", 1)
    assert list(ran.verdicts().values()) == ["regression", "fixed"]
