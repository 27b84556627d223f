"""Runs before a target's tox environment: stamps its folder, installs what this machine lacks."""

import subprocess
import sys
from importlib.metadata import requires
from importlib.util import find_spec

from tox_stamp import write_stamp

from kernelgate.backends.cuda.probe import driver_fault
from kernelgate.backends.opencl.linker import system_can_link


def main(target: str) -> int:
    write_stamp(target)
    if target == "cuda" and not driver_fault():
        return _install("pycuda")
    if target == "opencl-cpu" and not system_can_link():
        return _install("ziglang")
    return 0


def _install(package: str) -> int:
    """At the versions that Kernelgate's extras allow."""
    if find_spec(package):
        return 0
    declared = next(each for each in requires("kernelgate") or () if each.startswith(package))
    return subprocess.call([sys.executable, "-m", "pip", "install", declared.partition(";")[0]])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
