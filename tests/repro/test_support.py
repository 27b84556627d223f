"""The code that a folder carries, for each backend, whether or not it can run here."""

import subprocess
import sys

from kernelgate.repro.support import LIBRARIES, copy_harness

#: It prints the libraries that were imported, and then imports each driver.
CODE = """
import importlib, sys
before = set(sys.modules)
import kernelgate.device.server, kernelgate.repro.replay
drivers = [each.driver for each in kernelgate.backends.descriptors().values()]
new = [each for name, each in sys.modules.items() if name not in before]
print(*{each.__name__.split(".")[0] for each in new if "-packages" in str(each)})
assert all(sys.argv[1] in importlib.import_module(each).__file__ for each in drivers)
"""


def test_it_is_complete_and_needs_only_the_libraries_that_the_readme_names(tmp_path):
    copy_harness(tmp_path)
    command = [sys.executable, "-c", CODE, tmp_path]
    imported = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert set(imported) <= {name.replace("-", "_") for name in LIBRARIES}
    assert "numpy" in imported
