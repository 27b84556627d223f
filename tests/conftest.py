import contextlib
import os
from pathlib import Path

import pytest

from kernelgate.backends import descriptors
from kernelgate.config.bundled import CONFIGS
from kernelgate.device.api import open_device
from kernelgate.matrix import load_matrix
from project import Project


@pytest.fixture(scope="session")
def device_on():
    """`device_on("llvm")` is that target's Device, kept for the whole session."""
    devices = {}
    with contextlib.ExitStack() as stack:

        def get(name):
            if name not in devices:
                matrix = load_matrix(
                    CONFIGS / "default.yaml",
                    descriptors(),
                    targets=[name],
                    environ=os.environ,
                    cwd=Path.cwd(),
                )
                devices[name] = stack.enter_context(open_device(matrix.targets[0]))
            return devices[name]

        yield get


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    """For one run whose results several tests read."""
    return Project(tmp_path_factory.mktemp("project"))
