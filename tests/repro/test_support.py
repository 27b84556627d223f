"""The code that a folder carries, for each backend, whether or not it can run here."""

import subprocess
import sys

import pytest

from kernelgate.backends import descriptors
from kernelgate.backends.exporting import package_of
from kernelgate.repro.folder import copy_module

#: No folder asks its reader to install these.
ABSENT = ("kernelgate", "pytest", "pydantic", "yaml", "platformdirs", "gmpy2", "rich", "jinja2")


@pytest.mark.parametrize("package", sorted({package_of(name) for name in descriptors()}))
def test_it_imports_without_kernelgate(package, tmp_path):
    modules = [f"{package.removeprefix('kernelgate.')}.standalone", "repro.replay"]
    code = f"import sys; sys.modules.update(dict.fromkeys({ABSENT}))"
    for module in modules:
        copy_module(module, tmp_path / "support")
        code += f"; import support.{module}"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
