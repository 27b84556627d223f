"""No file of a run holds the value of a variable that is named like a secret."""

from kernelgate.results.file import load_results

SECRET = "987654321"
CONFIG = """
targets: [llvm]
suites: [./mine]
systems:
  - {name: leaky, command: [sh, -c, 'printenv MY_TOKEN; exit 1'], min_launches: 0}
"""
TESTS = """
def test_says_it(device):
    print("printed", os.environ["MY_TOKEN"])
    assert os.environ["MY_TOKEN"] == "another"

def test_builds_it(device):
    source = "kernel void k(global int *x) { *x = %s; }" % os.environ["MY_TOKEN"]
    device.build(source).k(device.zeros(1, np.int32), global_size=1)
"""


def test_messages_logs_attempts_and_generated_sources_are_masked(project):
    project.write("kernelgate.yaml", CONFIG)
    project.tests(TESTS)
    project.write("mine/test_broken.py", "import os\nraise ValueError(os.environ['MY_TOKEN'])")
    ran = project.run("--coverage", "--retries=1", env={"MY_TOKEN": SECRET})
    results = load_results(ran.out)
    red = [case for case in results.cases if case.verdict.red]
    assert ["${MY_TOKEN}" in case.message + case.log for case in red] == [True] * 3
    assert any("${MY_TOKEN}" in file.text for file in results.coverage.files)
    files = [file for file in ran.out.rglob("*") if file.is_file()]
    assert [file.name for file in files if SECRET in file.read_text()] == []
