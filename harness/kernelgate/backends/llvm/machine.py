"""What Linux says about the machine that kernels run on."""

import os
from functools import cache
from pathlib import Path


def cpu_name() -> str:
    return _cpu().get("model name", "x86-64 CPU")


def cpu_vendor() -> str:
    return _cpu().get("vendor_id", "unknown")


def cpu_identity() -> str:
    """What `-march=native` depends on."""
    return " ".join(_cpu().get(key, "") for key in ("vendor_id", "cpu family", "model", "flags"))


def physical_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@cache
def _cpu() -> dict[str, str]:
    fields = {}
    with Path("/proc/cpuinfo").open(errors="replace") as lines:
        for line in lines:
            key, colon, value = line.partition(":")
            if not colon:  # The first processor ends here.
                break
            fields[key.strip()] = value.strip()
    return fields
