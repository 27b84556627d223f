"""Finds a target's OpenCL device and opens it. Only device processes import this."""

import os
from dataclasses import replace

from kernelgate.backends.opencl import linker, oclgrind, pocl_cpu
from kernelgate.backends.opencl.choice import choose
from kernelgate.backends.opencl.folders import damage_hint, full_disk, provide_pocl_cache
from kernelgate.backends.opencl.library import why_no_platform
from kernelgate.backends.opencl.vendors import blame_vendors
from kernelgate.backends.protocol import Connection, Discovery
from kernelgate.config.model import Target


def connect_isolated(target: Target) -> Connection:
    from kernelgate.backends.opencl.quarantine import hide_crashing_drivers

    hidden = () if target.sanitize else hide_crashing_drivers()
    connection = connect(target)
    rejected = (*connection.discovery.rejected, *hidden)
    return replace(connection, discovery=replace(connection.discovery, rejected=rejected))


def connect(target: Target) -> Connection:
    # PyOpenCL's own cache is a database that all workers would share, and needs a writable home.
    os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
    provide_pocl_cache()
    log = oclgrind.activate(target.env) if target.sanitize else None
    try:
        import pyopencl as cl
    except ImportError as error:
        remedy = "pip install --force-reinstall pyopencl"
        return Connection(Discovery(None, f"PyOpenCL does not load: {error}", remedy))
    from kernelgate.backends.opencl.discover import survey
    from kernelgate.backends.opencl.runtime import OpenCLDriver
    from kernelgate.backends.opencl.sanitized import OclgrindDriver

    try:
        platforms = survey()
    except cl.Error as error:
        remedy = "check OCL_ICD_VENDORS and the files in /etc/OpenCL/vendors"
        return Connection(Discovery(None, f"the OpenCL loader failed: {error}", remedy))
    if log and not (platforms := [each for each in platforms if each.name == oclgrind.PLATFORM]):
        reason = f"Oclgrind does not load from {os.environ['OCL_ICD_VENDORS']}"
        return Connection(Discovery(None, reason, oclgrind.INSTALL))
    if not platforms and (reason := why_no_platform(target)):
        return Connection(Discovery(None, reason, "reinstall that runtime, or correct `library`"))
    choice = choose(platforms, target)
    if (chosen := choice.candidate) is None:
        return Connection(blame_vendors(choice.discovery, target, bool(platforms)))

    def unavailable(reason: str, remedy: str) -> Connection:
        return Connection(replace(choice.discovery, device=None, reason=reason, remedy=remedy))

    place = chosen.platform.index, chosen.device.index
    if chosen.platform.is_pocl and (reason := full_disk()):
        return unavailable(reason, "free some space, or set POCL_CACHE_DIR")
    on_pocl_cpu = chosen.platform.is_pocl and chosen.device.type == "cpu"
    if on_pocl_cpu and not (linker.provide_linker() or linker.links_by_itself(*place)):
        return unavailable(
            f"{chosen.driver} needs a linker with libgcc and libc, and none was found",
            "pip install 'kernelgate[cpu]', or install gcc and the C library's development files",
        )
    try:
        platform = cl.get_platforms()[chosen.platform.index]
        device = platform.get_devices()[chosen.device.index]
        if on_pocl_cpu and not pocl_cpu.ensure_known(device):
            return unavailable(
                f"{chosen.driver} cannot compile for this CPU, which is newer than its LLVM",
                "install PoCL 3.1 or later: apt install pocl-opencl-icd",
            )
        facts = chosen.device.facts
        if log:
            assert choice.discovery.device
            info = replace(choice.discovery.device, facts=replace(facts, tool=oclgrind.PLATFORM))
            driver = OclgrindDriver(platform, device, facts, log)
            return Connection(replace(choice.discovery, device=info), driver)
        hints = (damage_hint(),) if chosen.platform.is_pocl else ()
        discovery = replace(choice.discovery, crash_hints=hints)
        return Connection(discovery, OpenCLDriver(platform, device, facts))
    except cl.Error as error:
        return unavailable(
            f"{chosen} cannot be opened: {error}",
            "check the driver with clinfo, or `exclude` the device",
        )
