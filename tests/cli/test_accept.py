"""A defect's life, with the real command on a real device."""

TEST = """
def test_iota(device):
    out = device.empty(8, np.int32)
    device.build(Path(__file__).with_name("iota.cl")).iota(out, global_size=8)
    kernelgate.assert_close(out.get(), np.arange(8, dtype=np.int32), ulp=0)
"""


def test_an_accepted_failure_is_green_until_it_is_fixed_or_crashes(project):
    def run(statement, *flags):
        source = f"kernel void iota(global int *out) {{ int i = get_global_id(0); {statement}; }}"
        project.write("mine/iota.cl", source)
        ran = project.run(*flags)
        (case,) = ran.cases().values()
        return (ran.code, case["status"], case["verdict"]), case["message"]

    project.tests(TEST)
    assert run("out[i] = i + 1")[0] == (1, "fail", "regression")
    assert project.command("accept", "reports/latest", "--out", "known.yaml").code == 0
    assert run("out[i] = i + 1", "--known", "known.yaml")[0] == (0, "fail", "known")

    project.write("kernelgate.yaml", "targets: [llvm]\nsuites: [./mine]\nknown: known.yaml\n")
    outcome, message = run("out[i] = i")
    assert outcome == (1, "pass", "fixed")
    assert "known.yaml:2" in message
    outcome, message = run("__builtin_trap()")
    assert outcome == (1, "crash", "regression")
    assert "known.yaml:2: the status is crash, not fail" in message


def test_a_failure_unlike_another_files_entry_does_not_take_its_reason(project):
    project.tests(TEST)
    project.write(
        "mine/iota.cl", "kernel void iota(global int *out) { out[get_global_id(0)] = 9; }"
    )
    entry = "{reason: It crashes., link: 'https://example.org', status: crash, pattern: '*'}"
    project.write("theirs.yaml", f"known:\n  - {entry}\n")
    assert project.run("--known", "theirs.yaml").code == 1
    assert project.command("accept", "reports/latest", "--out", "ours.yaml").code == 0
    written = (project.root / "ours.yaml").read_text()
    assert "Not yet explained: 8 of 8" in written
    assert "crashes" not in written
    assert "example.org" not in written
