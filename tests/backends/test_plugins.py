"""Other people's backends. The one used here is the example in the manual."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs/contributing.md").read_text()
OWN_OPTIONS = """
import dataclasses, enum

class Volume(enum.Enum):
    QUIET, LOUD = "quiet", "loud"

@dataclasses.dataclass(frozen=True)
class Options(llvm.Options):
    volume: Volume = Volume.QUIET
    api_key: str = ""

DESCRIPTORS = replace(*DESCRIPTORS, options=Options)
"""


def install(project, entry="noisy"):
    for name, text in re.findall(r"```python\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL):
        project.write(name, text)
    project.write("noisy-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: noisy\nVersion: 1\n")
    project.write("noisy-1.dist-info/entry_points.txt", f"[kernelgate.backends]\nnoisy = {entry}\n")
    return {"PYTHONPATH": str(project.root)}


def test_an_installed_backend_runs_cases_and_its_own_gate_harms_no_other(project):
    env = install(project)
    with (project.root / "noisy.py").open("a") as file:
        file.write("DESCRIPTORS = replace(*DESCRIPTORS, gates={'volume': ('true',)})\n")
    project.tests("""
        def test_wrong(device): check_iota(device, offset=1)

        @pytest.mark.gate("volume")
        def test_gated(device): check_iota(device)
    """)
    ran = project.run("--target", "noisy", "--target", "llvm", env=env)
    assert ran.statuses("noisy") == {"test_wrong": "fail", "test_gated": "pass"}
    assert "launching iota" in ran.cases("noisy")["test_wrong"]["log"]
    assert ran.statuses("llvm") == {"test_wrong": "fail", "test_gated": "error"}


def test_a_repro_folder_runs_without_the_package_and_without_its_secrets(project):
    env = install(project)
    with (project.root / "noisy.py").open("a") as file:
        file.write(OWN_OPTIONS)
    project.write("kernelgate.yaml", "targets: [{name: noisy, volume: loud, api_key: hidden-1}]")
    project.tests("def test_wrong(device): check_iota(device, offset=1)")
    case = project.run("--suite", "./mine", env=env).cases("noisy")["test_wrong"]["id"]
    wrote = project.command("repro", "reports/latest", case, "--out", "bug", env=env)
    assert wrote.code == 0, wrote.output
    script = (wrote.out / "repro.py").read_text()
    assert ("Volume('loud')" in script, "hidden-1" in script) == (True, False)
    assert "noisy 1" in (wrote.out / "README.md").read_text()

    (project.root / "noisy.py").unlink()
    ran = subprocess.run([sys.executable, wrote.out / "repro.py"], capture_output=True, text=True)
    assert (ran.returncode, "launching iota" in ran.stdout) == (1, True), ran.stdout


def test_requires_holds_for_a_backend_that_never_reads_it(project):
    project.write("kernelgate.yaml", "targets: [{name: noisy, requires: [local_memory < 8]}]")
    ran = project.command("devices", env=install(project))
    assert "does not meet `requires`: needs local_memory < 8" in " ".join(ran.output.split())


def test_the_contract_fails_a_backend_only_where_it_is_wrong(project):
    env = install(project)
    driver = project.root / "noisy.py"
    swap = (
        "geometry = replace(geometry, local_size=geometry.local_size and geometry.local_size[::-1])"
    )
    driver.write_text(driver.read_text().replace('print("launching", kernel)', swap))
    ran = project.pytest("test_noisy.py", "-q", "--tb=no", env=env)
    assert re.findall(r"FAILED \S+::(\w+)", ran.output) == ["test_the_first_dimension_is_x"]
    assert re.search(r"1 failed, \d+ passed in", ran.output)


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("absent", "absent of the package noisy does not load (ModuleNotFoundError"),
        ("os.path", "must be a Descriptor"),
        ("clash", "adds a second backend named 'cuda'"),
    ],
)
def test_a_broken_plugin_is_named(project, entry, said):
    env = install(project, entry)
    project.write(
        "clash.py",
        "from noisy import *\nDESCRIPTORS = [replace(*DESCRIPTORS, name='cuda')]",
    )
    ran = project.command("devices", env=env)
    assert ran.code == 2
    assert said in " ".join(ran.output.split())
    assert "Traceback" not in ran.output
