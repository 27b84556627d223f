"""Workers share builds and queues. No case is lost, run twice or timed out by that."""

#: The device process holds a lock as another's build would, and `call` then waits for it.
WAITING = """
def wait(native, seconds):
    import threading
    from kernelgate.toolchain.cache import lock_file
    from kernelgate.toolchain.locks import claim, first_or_after

    def build():
        with claim(lock):
            held.set()
            time.sleep(seconds)

    lock, held = lock_file(os.getpid()), threading.Event()
    threading.Thread(target=build, daemon=True).start()
    held.wait()
    with first_or_after(lock):
        time.sleep(1)

@pytest.mark.case_timeout(3.5)
def test_waits_for_a_builder_that_hangs(device):
    device.call(wait, 100)
"""

QUEUED = """
def note(name):
    with open("ran", "a") as file:
        file.write(name + "\\n")

@pytest.fixture(scope="module")
def late():
    yield
    raise ValueError("the teardown of late")

def test_long(run_seed, level, rng, request):
    note("long")
    deadline = time.monotonic() + 20
    while "queued" not in Path("ran").read_text():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    request.getfixturevalue("late")

def test_queued():
    note("queued")
"""

OTHERS = """
@pytest.mark.parametrize("number", range(2))
def test_other(number):
    while not Path("ran").exists():
        time.sleep(0.05)
    time.sleep(0.7)
"""

SPARES = """
def pid(native):
    return os.getpid()

def test_spares(device, monkeypatch):
    monkeypatch.setenv("KERNELGATE_CACHE_DIR", "cache")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(3))
    with device.spares() as (spare,), device.spares() as more:
        assert not more
        assert (its := spare.call(pid)) != device.call(pid)
    assert not Path(f"/proc/{its}").exists()
    with pytest.raises(kernelgate.ArgumentError, match="ended with"):
        spare.call(pid)
"""


def test_a_spare_is_lent_once_and_ends_with_its_block(project):
    project.write("kernelgate.yaml", "targets: [llvm]\nsuites: [./mine]\n")
    project.tests(SPARES)
    assert list(project.run().statuses().values()) == ["pass"]


def test_waiting_for_a_build_counts_against_neither_time_out(project):
    project.write("kernelgate.yaml", "targets: [llvm]\ntimeout: 3\nsuites: [./mine]\n")
    project.tests(WAITING)
    assert list(project.run().statuses().values()) == ["pass"]


def test_a_case_behind_a_long_one_is_taken_back_and_runs_once(project):
    project.tests(QUEUED, "mine/test_a.py")
    project.tests(OTHERS, "mine/test_b.py")
    ran = project.run(workers=2)
    assert list(ran.statuses(None).values()) == ["error", "pass", "pass", "pass"]
    assert "the teardown of late" in ran.results["cases"][0]["message"]
    assert (project.root / "ran").read_text().split() == ["long", "queued"]
