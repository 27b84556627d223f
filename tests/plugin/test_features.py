"""Features reach the results, however the cases were run or not run."""

CONFIG = """
    targets: [llvm]
    suites: [./mine]
    gates: {Big-Groups: "true", never: "false"}
"""
TESTS = """
    @pytest.mark.gate("big-groups", "full_size")
    @pytest.mark.feature("barriers", "a project's own word")
    def test_a(device): touch(device)

    @pytest.mark.gate("never", "fp64")
    def test_b(device): touch(device)

    @pytest.mark.not_on("llvm")
    def test_c(device): touch(device)

    @pytest.mark.skipif(True, reason="no")
    def test_d(device): touch(device)

    def test_e(device): pytest.skip("no")

    @pytest.mark.gate("fp16")
    def test_f(device): touch(device)

    def test_g(device):
        if Path("stop").exists():
            raise KeyboardInterrupt
        touch(device)

    @pytest.mark.gate("fp16")
    def test_h(device): touch(device)
"""


def cells(ran):
    return {each["feature"]: (each["state"], each["passed"]) for each in ran.results["conformance"]}


def test_an_interrupted_run_says_what_it_lost_and_a_resumed_one_equals_plain_pytest(project):
    project.write("kernelgate.yaml", CONFIG)
    project.tests(TESTS)
    stop = project.write("stop", "")
    assert cells(project.run())["fp16"] == ("untested", 1)
    stop.unlink()
    resumed = project.run("--resume")
    assert cells(resumed) == {
        "fp16": ("passes", 2),
        "fp64": ("untested", 0),
        "barriers": ("passes", 1),
        "big_groups": ("passes", 1),
        "never": ("unsupported", 0),
    }
    kinds = [resumed.cases()[f"test_{letter}"]["kind"] for letter in "bcde"]
    assert kinds == ["", "marker", "marker", ""]
    expected = resumed.results["conformance"]
    assert project.pytest("--kg-config", "kernelgate.yaml").results["conformance"] == expected
