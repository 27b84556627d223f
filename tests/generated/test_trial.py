"""`device.trial`: what happens in one is no evidence of its case."""

import pytest

TESTS = """
    SPIN = "kernel void spin(volatile global int *flag) { while (!*flag) {} }"

    def test_faults(device):
        with device.trial() as trial, pytest.raises(kernelgate.DeviceCrash):
            trial.call(lambda native: os.abort())
        with device.trial(launch_timeout=0.2) as trial:
            with pytest.raises(kernelgate.DeviceTimeout, match="after 0.2 s"):
                trial.build(SPIN).spin(trial.zeros(1, np.int32), global_size=1)
        check_iota(device)

    def test_sources(device):
        with device.trial() as trial:
            trial.build(SPIN)
        check_iota(device, offset=1)

    def test_nothing_else(device):
        with device.trial() as trial:
            check_iota(trial)

    def test_left_over(device):
        with device.trial() as trial:
            array = trial.zeros(1, np.int32)
        array.get()

    def test_no_time(device):
        with device.trial(launch_timeout=0):
            pass
    """


@pytest.fixture(scope="module")
def ran(shared_project):
    shared_project.tests(TESTS)
    return shared_project.run()


def test_a_crash_and_a_time_out_do_not_fail_the_case(ran):
    assert ran.statuses()["test_faults"] == "pass"


def test_its_sources_are_not_reported(ran):
    assert ran.statuses()["test_sources"] == "fail"
    assert ["iota" in each["text"] for each in ran.results["sources"].values()] == [True]


@pytest.mark.parametrize(
    ("test", "said"),
    [
        ("test_nothing_else", "never used it"),
        ("test_left_over", "ended with its case or trial"),
        ("test_no_time", "launch_timeout takes seconds above 0, not 0"),
    ],
)
def test_misuse_is_an_error(ran, test, said):
    assert ran.statuses()[test] == "error"
    assert said in ran.cases()[test]["message"]
