import runpy
from pathlib import Path

TOOL = Path(__file__).parents[2] / "tools" / "check_build_order.py"
TESTS = """
def test_in_time(device):
    device.build(IOTA)
    touch(device)
    check_iota(device)  # The same program again.

def test_late(device):
    touch(device)
    check_iota(device)
"""


def test_only_a_new_program_after_a_launch_or_a_read_fails_the_check(project, capsys):
    project.tests(TESTS)
    ran = project.run()
    assert ran.code == 0
    capsys.readouterr()
    assert runpy.run_path(str(TOOL))["main"](ran.out) == 1
    [line] = capsys.readouterr().out.splitlines()
    assert line.startswith("mine/test_it.py::test_late on llvm built ")
