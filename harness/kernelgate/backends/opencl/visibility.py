"""Shows a foreign process one OpenCL platform, or none, whichever loader it uses.

Names cannot do that: all builds of PoCL share one, and many programs simply take platform 0. So
the loader is given the driver's library. With a folder, PyOpenCL's would add pip's drivers.
"""

import ctypes
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from kernelgate.backends.opencl import oclgrind
from kernelgate.backends.opencl.options import CTX, TEST
from kernelgate.backends.opencl.workarounds.pocl_cpu import is_unknown
from kernelgate.config.model import Exposure, Sanitizer
from kernelgate.errors import ToolchainError

#: ocl-icd reads the first. Khronos's loader reads the second, and finds no folder at the first.
_VENDORS, _FILENAMES = "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"
#: What `connect` may have changed for PoCL's sake: its linker, and its cache.
_POCL_VARIABLES = ("PATH", "POCL_CACHE_DIR")
_NO_PLATFORM = "this-target-has-no-opencl"
#: Asks the loader that a C program gets, which need not be PyOpenCL's.
_COUNT_PLATFORMS = """\
import ctypes
count = ctypes.c_uint()
ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(count))
print(count.value)
"""
_LIST_PLATFORMS = """\
import json, pyopencl
platforms = pyopencl.get_platforms()
print(json.dumps([[p.version, [d.name for d in p.get_devices()]] for p in platforms]))
"""


def show(native: Any) -> dict[str, str | None]:
    import pyopencl as cl

    platform, device = native.platform, native.device
    if is_unknown(device):
        raise ToolchainError(
            "this PoCL cannot compile for a CPU that is newer than its LLVM, except in "
            "Kernelgate's own processes; install PoCL 3.1 or later: apt install pocl-opencl-icd"
        )
    library = _library_of(platform.int_ptr)
    _check_alone(platform, library)
    # NVIDIA's OpenCL obeys CUDA's variable, so a GPU needs it as this process has it.
    gpu_variables = () if device.type & cl.device_type.CPU else ("CUDA_VISIBLE_DEVICES",)
    return {
        _VENDORS: library,
        # Only if need be: a new ocl-icd reads both, and lists the platform twice.
        _FILENAMES: library if _run_with(library, _COUNT_PLATFORMS).stdout == "0\n" else None,
        **{name: os.environ.get(name) for name in (*_POCL_VARIABLES, *gpu_variables)},
        **dict.fromkeys((CTX, TEST), f"0:{platform.get_devices().index(device)}"),
        "OCL_ICD_DEFAULT_PLATFORM": None,
        "TVM_TEST_TARGETS": "opencl",
    }


def _library_of(platform_address: int) -> str:
    """cl_khr_icd: a platform starts with its driver's table, whose second is clGetPlatformInfo."""
    table = ctypes.POINTER(ctypes.c_void_p).from_address(platform_address)
    found = (ctypes.c_char_p * 4)()  # A Dl_info, which starts with the file's name.
    if not (ctypes.CDLL(None).dladdr(ctypes.c_void_p(table[1]), found) and found[0]):
        raise ToolchainError("the library of its OpenCL driver cannot be told")
    return str(Path(os.fsdecode(found[0])).absolute())


def _run_with(library: str, script: str) -> subprocess.CompletedProcess[str]:
    inherited = {name: value for name, value in os.environ.items() if name != _FILENAMES}
    return subprocess.run(
        [sys.executable, "-P", "-c", script],
        env={**inherited, _VENDORS: library},
        capture_output=True,
        text=True,
        errors="replace",
    )


def _check_alone(platform: Any, library: str) -> None:
    child = _run_with(library, _LIST_PLATFORMS)
    if child.returncode:
        raise ToolchainError(f"{library} does not load by itself: {child.stderr.strip()}")
    wanted = json.dumps([[platform.version, [each.name for each in platform.get_devices()]]])
    if wanted not in child.stdout:  # A driver may print too.
        raise ToolchainError(f"{library} by itself offers {child.stdout.strip()}, not {wanted}")


EXPOSURE = Exposure(
    show,
    hide={
        **dict.fromkeys((_VENDORS, _FILENAMES), f"{os.devnull}/{_NO_PLATFORM}"),
        **dict.fromkeys((CTX, TEST), _NO_PLATFORM),
    },
    sanitizer=Sanitizer(oclgrind.attach, oclgrind.faults_by_kernel),
)
