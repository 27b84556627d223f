CASE = "mine/test_it.py::test_wrong"


def test_a_case_of_a_run_becomes_a_folder_from_anywhere(project):
    project.write("ci.yaml", "targets: [opencl-cpu]\nsuites: [./mine]\n")
    body = """
        def test_wrong(device, rng):
            check_iota(device, int(rng.integers(1, 1000)))
        """
    project.tests(body)
    message = project.run("ci.yaml", "--seed", 5).cases("opencl-cpu")["test_wrong"]["message"]
    project.tests(body + "# edited\n")
    mine = project.write("elsewhere/taken/repro.py", "mine")

    def repro(case, out):
        return project.command("repro", "../reports/latest", case, "--out", out, cwd="elsewhere")

    wrote = repro(CASE, "new")
    assert wrote.code == 0
    assert "source has changed" in wrote.output
    assert "it exits 1: FAULT" in wrote.output
    assert (wrote.out / "failure.txt").read_text() == message + "\n"

    refused = repro(CASE, "taken")
    assert (refused.code, mine.read_text()) == (2, "mine")
    assert f"did you mean '{CASE}'" in repro(CASE[:-1], "other").output
