"""Runs before a target's tox environment: stamps its folder, installs what this machine lacks."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path

from tox_stamp import write_stamp

from kernelgate.backends.cuda.discover import driver_fault
from kernelgate.backends.opencl.sanitizer import find_library
from kernelgate.backends.opencl.workarounds.pocl_linker import system_can_link
from kernelgate.errors import MissingTool

POCL = "pocl-cpu=7"


def main(target: str) -> int:
    write_stamp(target)
    if target == "cuda" and not driver_fault():
        return _install("pycuda")
    if target == "pocl-latest" and (code := _install_pocl(Path(os.environ["KERNELGATE_POCL"]))):
        return code
    if target in ("opencl-cpu", "pocl-latest") and not system_can_link():
        return _install("ziglang")
    if target == "sanitize":
        return _install_oclgrind()
    if target == "rusticl" and not _has_rusticl():
        return _give_up("rusticl is not installed", "apt install mesa-opencl-icd")
    return 0


def _give_up(reason: str, remedy: str) -> int:
    print(f"{reason}. Remedy: {remedy}", file=sys.stderr)
    return 3


def _has_rusticl() -> bool:
    vendors = Path(os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors")
    return "rusticl" in vendors.name.lower() or any(vendors.glob("*rusticl*.icd"))


def _install_pocl(prefix: Path) -> int:
    """Only into tox's own folder. A prefix that the user named is left for the run to judge."""
    if (prefix / "lib/libpocl.so.2").exists() or not prefix.is_relative_to(sys.prefix):
        return 0
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if installer is None:
        remedy = "install micromamba, or set KERNELGATE_POCL to the prefix of a PoCL 7"
        return _give_up("PoCL 7 comes from conda-forge, and PATH has no installer", remedy)
    channel = ["--override-channels", "-c", "conda-forge"]
    return subprocess.call([installer, "create", "-y", "-q", "-p", prefix, *channel, POCL])


def _install_oclgrind() -> int:
    try:
        find_library()
    except MissingTool:
        return subprocess.call([sys.executable, "-m", "pip", "install", "pyopencl[oclgrind]"])
    return 0


def _install(package: str) -> int:
    """At the versions that Kernelgate's extras allow."""
    if find_spec(package):
        return 0
    declared = next(each for each in requires("kernelgate") or () if each.startswith(package))
    return subprocess.call([sys.executable, "-m", "pip", "install", declared.partition(";")[0]])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
