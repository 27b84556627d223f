import os
import subprocess
from dataclasses import replace

import pytest

from kernelgate.report.rerun import rerun_command
from kernelgate.results.model import Level, Results, Run, Selection
from report.samples import POCL, failure

CASE = failure("mine/t.py::t", "wrong")


def test_the_command_repeats_what_shaped_the_case():
    run = Run(config="ci.yaml", selection=Selection(suites=("./mine",)), level=Level.FULL, seed=7)
    assert rerun_command(Results((POCL,), (), run), CASE) == (
        "kernelgate run ci.yaml --target opencl-cpu --suite ./mine --level full --seed 7 "
        "--out reports/rerun-6a9890 --case mine/t.py::t"
    )


def test_a_target_that_fell_back_to_a_cpu_is_named_too():
    results = Results((replace(POCL, warnings=("no GPU, so a CPU is used",)),), ())
    assert (
        rerun_command(results, CASE)
        == "kernelgate run --target opencl-cpu --out reports/rerun-6a9890 --case mine/t.py::t"
    )


@pytest.mark.parametrize("ascii_only", [False, True])
@pytest.mark.parametrize("id", ["t[a b]", "t['\"\\]", "t[$(echo x);`echo y`*]", "t[é\n\x1b\udcff]"])
def test_a_shell_hands_the_id_over_unchanged(id, ascii_only):
    command = rerun_command(Results((), ()), replace(CASE, id=id), ascii_only=ascii_only)
    script = f'kernelgate() {{ printf %s "${{@: -1}}"; }}; {command}'
    assert subprocess.check_output(["bash", "-c", script]) == os.fsencode(id)
    assert command.isprintable()
