"""Lets PoCL up to 3.0, which is pip's, compile on a CPU that is newer than its LLVM.

LLVM calls such a CPU "generic". PoCL hands that name to clang, which refuses it, so every build
fails (pocl/pocl#1049). AMD's Zen 4 and 5 it takes for Zen 3, which has no AVX-512, so calls to
512-bit built-ins crash. These versions have no setting for the name, so it is changed in the
device's record in memory, to the name that later versions choose.
"""

import ctypes
import os
import struct
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyopencl as cl

# PoCL picks its library of built-ins by the same flags, and the two must agree on vector registers.
_CPU_BY_FLAG = {
    "avx512f": "skylake-avx512",
    "avx2": "haswell",
    "f16c": "ivybridge",
    "avx": "sandybridge",
    "sse4_1": "penryn",
    "ssse3": "core2",
}
_POINTER = struct.calcsize("P")
_SEARCHED_BYTES = 2048


def is_unknown(device: "cl.Device") -> bool:
    # PoCL's version string ends with the target triple and the CPU's name.
    return "-x86_64-" in device.version and device.version.endswith("-generic")


def ensure_known(device: "cl.Device") -> bool:
    """Whether LLVM knows the name of the device's CPU, now that it was replaced if need be."""
    if is_unknown(device):
        return _rename(device, "generic")
    # Only pip's needs it: a PoCL that was built for one CPU has built-ins that agree with its name.
    is_pips = device.driver_version == "3.0-rc2"
    if device.version.endswith("-znver3") and is_pips and "avx512f" in _cpu_flags():
        _rename(device, "znver3")
    return True


def _cpu_flags() -> set[str]:
    try:
        return set(Path("/proc/cpuinfo").read_text().split())
    except OSError:
        return set()


def _rename(device: "cl.Device", old: str) -> bool:
    try:
        field = _find_cpu_field(device.int_ptr, f"{old}\0".encode())
    except OSError:
        return False
    if field is None or not (flags := _cpu_flags()):
        return False
    name = next((cpu for flag, cpu in _CPU_BY_FLAG.items() if flag in flags), "x86-64")
    strdup = ctypes.CDLL(None).strdup  # PoCL owns the string, and may free it.
    strdup.restype = ctypes.c_void_p
    ctypes.c_void_p.from_address(field).value = strdup(name.encode())
    return True


def _find_cpu_field(device_address: int, name: bytes) -> int | None:
    """The record's layout is private, but the CPU's name always follows the target triple."""
    # Through this file, following a word that is no pointer is an error and not a crash.
    with Path("/proc/self/mem").open("rb", buffering=0) as memory:

        def read(address: int, size: int) -> bytes:
            try:
                return os.pread(memory.fileno(), size, address)
            except (OSError, OverflowError):
                return b""

        record = read(device_address, _SEARCHED_BYTES)
        texts = [read(word, 8) for (word,) in struct.iter_unpack("P", record)]
    for index in range(1, len(texts)):
        if texts[index - 1].startswith(b"x86_64-") and texts[index].startswith(name):
            return device_address + index * _POINTER
    return None
