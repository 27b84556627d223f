"""No file of a run holds the value of a variable that is named like a secret."""

from kernelgate.config.privacy import secret_mask
from kernelgate.results.file import load_results

SECRET = "987654321"
LONG = "ghp_A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"
CONFIG = """
targets:
  - llvm
  - {name: gone, backend: llvm, optional: true, wrapper: [sh, -c, 'printenv MY_TOKEN; exit 1']}
suites: [./mine]
systems:
  - {name: leaky, command: [sh, -c, 'printenv MY_TOKEN; exit 1'], targets: [llvm]}
"""
TESTS = """
def test_says_it(device):
    print("printed", os.environ["MY_TOKEN"])
    assert os.environ["MY_TOKEN"] == "another"

def test_builds_it(device):
    source = "kernel void k(global int *x) { *x = 1; } // " + os.environ["MY_TOKEN"]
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
    assert "${MY_TOKEN}" in results.targets[1].reason
    files = [file for file in ran.out.rglob("*") if file.is_file()]
    assert [file.name for file in files if SECRET in file.read_text()] == []


def test_a_failure_that_shows_the_ends_of_a_secret_is_masked_and_can_be_accepted(project):
    project.write("kernelgate.yaml", "targets: [llvm]\nsuites: [./mine]")
    project.tests(TESTS)
    env = {"MY_TOKEN": LONG}
    ran = project.run(env=env)
    failed = load_results(ran.out).cases[0]
    assert "'${MY_TOKEN}...${MY_TOKEN}'" in failed.message
    assert LONG[:6] not in failed.message + failed.log
    assert project.command("accept", str(ran.out), "--out=known.yaml").code == 0
    assert project.run("--known=known.yaml", env=env).code == 0


def test_a_secret_of_several_lines_leaves_later_lines_in_their_places():
    mask = secret_mask([{"MY_KEY": "first\nsecond"}])
    assert mask("// first\nsecond\nx = 1;").split("\n") == ["// ${MY_KEY}", "", "x = 1;"]
