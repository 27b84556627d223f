"""Asks the drivers what they have, and explains why the loader found none.

A failure of one platform or one query affects no other.
"""

import ctypes
import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyopencl as cl

from kernelgate.backends.opencl.choice import DeviceRecord, PlatformRecord
from kernelgate.backends.opencl.options import VENDORS_FOLDER
from kernelgate.backends.protocol import Discovery
from kernelgate.config.facts import FEATURES, Facts, FactValue, Version

_INFO = cl.device_info
# A simulator claims all three, and runs on the CPU.
_TYPES = {
    "cpu": cl.device_type.CPU,
    "gpu": cl.device_type.GPU,
    "accelerator": cl.device_type.ACCELERATOR,
}
_INT32_ATOMICS = {
    f"cl_khr_{space}_int32_{level}_atomics"
    for space in ("global", "local")
    for level in ("base", "extended")
}
_SUBGROUPS = {"cl_khr_subgroups", "cl_intel_subgroups", "__opencl_c_subgroups"}
_ORDERED_ATOMICS = {
    f"__opencl_c_atomic_{name}" for name in ("order_acq_rel", "order_seq_cst", "scope_device")
}
_WORK_GROUP_FUNCTIONS = "__opencl_c_work_group_collective_functions"
# ValueError covers text that is not UTF-8 and versions that do not parse.
_QUERY_ERRORS = (cl.Error, ValueError)


def list_platforms() -> list[PlatformRecord]:
    """Every platform, in the loader's order. Raises `cl.Error` if the loader itself fails."""
    try:
        platforms = cl.get_platforms()
    except cl.Error as error:
        if error.code == cl.status_code.PLATFORM_NOT_FOUND_KHR:
            return []
        raise
    return [_platform_record(platform, index) for index, platform in enumerate(platforms)]


def _platform_record(platform: cl.Platform, index: int) -> PlatformRecord:
    error = ""
    try:
        devices = platform.get_devices()
    except cl.Error as failure:
        devices, error = [], str(failure)
    return PlatformRecord(
        name=_label(platform, cl.platform_info.NAME) or "unnamed platform",
        vendor=_label(platform, cl.platform_info.VENDOR),
        version=_label(platform, cl.platform_info.VERSION),
        devices=tuple(_device_record(device, place) for place, device in enumerate(devices)),
        error=error,
        index=index,
    )


def _label(owner: Any, query: int) -> str:
    """A text that no condition reads, so a failed query may leave it empty."""
    try:
        return str(owner.get_info(query)).strip()
    except _QUERY_ERRORS:
        return ""


def _device_record(device: cl.Device, index: int) -> DeviceRecord:
    facts = _facts(device.get_info)
    return DeviceRecord(
        name=str(facts.values.get("name") or "unnamed device"),
        type=str(facts.values.get("type", "other")),
        vendor=str(facts.values.get("vendor", "")),
        driver_version=_label(device, _INFO.DRIVER_VERSION),
        facts=facts,
        simulated="type" in facts.values and len(_types(device.type)) > 1,
        index=index,
    )


def _facts(get: Callable[[Any], Any]) -> Facts:
    """Makes only the queries that the device's version obliges it to answer."""
    values: dict[str, FactValue] = {}
    failed: dict[str, str] = {}

    def ask(fact: str, query: str, convert: Callable[[Any], FactValue]) -> None:
        try:
            values[fact] = convert(get(getattr(_INFO, query)))
        except _QUERY_ERRORS as error:
            failed[fact] = f"CL_DEVICE_{query}: {error}"

    ask("name", "NAME", str.strip)
    ask("vendor", "VENDOR", str.strip)
    ask("type", "TYPE", lambda bits: next(iter(_types(bits)), "other"))
    ask("opencl", "VERSION", _version)
    ask("max_group_size", "MAX_WORK_GROUP_SIZE", int)
    ask("local_memory", "LOCAL_MEM_SIZE", int)
    ask("max_allocation", "MAX_MEM_ALLOC_SIZE", int)
    ask("compute_units", "MAX_COMPUTE_UNITS", int)
    ask("images", "IMAGE_SUPPORT", bool)
    ask("denormals", "SINGLE_FP_CONFIG", _keeps_subnormals)
    ask("rounding", "SINGLE_FP_CONFIG", _rounding)
    ask("profile", "PROFILE", lambda text: text.strip().removesuffix("_PROFILE").lower())
    embedded = values.get("profile") == "embedded"
    if embedded:  # The full profile demands them.
        ask("nonfinite", "SINGLE_FP_CONFIG", lambda bits: bool(bits & cl.device_fp_config.INF_NAN))

    features: set[str] = set()
    try:
        features.update(get(_INFO.EXTENSIONS).split())
    except _QUERY_ERRORS as error:
        failed[FEATURES] = f"CL_DEVICE_EXTENSIONS: {error}"

    if "cl_khr_fp16" in features:
        ask("half_denormals", "HALF_FP_CONFIG", _keeps_subnormals)
        ask("half_rounding", "HALF_FP_CONFIG", _rounding)
    elif FEATURES not in failed:  # Only the embedded profile lets vload_half and vstore_half flush.
        values["half_denormals"] = not embedded
        values["half_rounding"] = "nearest"

    version = values.get("opencl")
    if not isinstance(version, Version):
        failed["opencl_c"] = failed["opencl"]
    elif version >= Version(3):
        # CL_DEVICE_OPENCL_C_VERSION stays at 1.2 on most 3.0 devices.
        ask("opencl_c", "OPENCL_C_ALL_VERSIONS", _highest_version)
        try:
            features.update(each.name for each in get(_INFO.OPENCL_C_FEATURES))
        except _QUERY_ERRORS as error:
            failed[FEATURES] = f"CL_DEVICE_OPENCL_C_FEATURES: {error}"
    elif version >= Version(1, 1):
        ask("opencl_c", "OPENCL_C_VERSION", _version)
    else:
        values["opencl_c"] = Version(1)

    core_atomics = isinstance(version, Version) and version >= Version(1, 1)
    # OpenCL C 2.0 has all that 3.0 made optional, and no names for it.
    language = values.get("opencl_c")
    is_c2 = isinstance(language, Version) and Version(2) <= language < Version(3)
    for fact, present, grounds in (
        ("int32_atomics", core_atomics or features >= _INT32_ATOMICS, ("opencl", FEATURES)),
        ("subgroups", bool(features & _SUBGROUPS), (FEATURES,)),
        ("ordered_atomics", is_c2 or features >= _ORDERED_ATOMICS, ("opencl_c", FEATURES)),
        (
            "work_group_functions",
            is_c2 or _WORK_GROUP_FUNCTIONS in features,
            ("opencl_c", FEATURES),
        ),
    ):
        doubts = [failed[each] for each in grounds if each in failed]
        if present or not doubts:
            values[fact] = present
        else:
            failed[fact] = doubts[0]
    return Facts(values, frozenset(features), failed)


def _keeps_subnormals(bits: int) -> bool:
    return bool(bits & cl.device_fp_config.DENORM)


def _rounding(bits: int) -> str:
    """The default rounding mode."""
    return "nearest" if bits & cl.device_fp_config.ROUND_TO_NEAREST else "zero"


def _types(bits: int) -> list[str]:
    return [name for name, bit in _TYPES.items() if bits & bit]


def parse_version(text: str) -> Version | None:
    """Reads a platform's, a device's or a language's version string. None if it is unparsable."""
    match = re.match(r"\s*OpenCL\s+(?:C\s+)?([0-9]+)\.([0-9]+)", text)
    return Version(int(match[1]), int(match[2])) if match else None


def _version(text: str) -> Version:
    if version := parse_version(text):
        return version
    raise ValueError(f"the version {text!r} is unparsable")


def _highest_version(entries: list[Any]) -> Version:
    if not entries:
        raise ValueError("the list is empty")
    # A cl_version packs major, minor and patch into 10, 10 and 12 bits.
    packed = max(entry.version for entry in entries)
    return Version(packed >> 22, packed >> 12 & 0x3FF)


def blame_vendors(unavailable: Discovery, value: str, any_platform: bool) -> Discovery:
    """Adds what is wrong with OCL_ICD_VENDORS, since the loader ignores a bad value in silence.

    The variable may hide a driver that is installed, so advice to install one would mislead.
    """
    faults = _vendors_faults(value)
    if not (faults or any_platform):
        faults = ["it offers no platform"]
    effect = "; ".join(faults) or f"it replaces the drivers of {VENDORS_FOLDER}"
    remedy = "correct or unset OCL_ICD_VENDORS"
    return replace(
        unavailable,
        reason=f"{unavailable.reason}; OCL_ICD_VENDORS is {value}, and {effect}",
        remedy=remedy if faults else f"{remedy}, or {unavailable.remedy}",
    )


def why_no_platform(library: str) -> str:
    """What is wrong with a target's `library`. The loader does not say."""
    if errors := _load_errors(library):
        return f"the OpenCL driver {library} does not load: {errors[0]}"
    return f"{library} offers no OpenCL platform"


def _vendors_faults(value: str) -> list[str]:
    """ocl-icd takes the value for a folder, else for an .icd file, else for a library."""
    if os.path.isdir(value):  # noqa: PTH112 - Path's raises for a folder that is not ours.
        files = sorted(Path(value).glob("*.icd"))
        if not files:
            return ["that folder has no .icd file"]
        return [fault for file in files for fault in _icd_faults(file)]
    if value.endswith(".icd"):
        registered = "/" not in value and (VENDORS_FOLDER / value).exists()
        return _icd_faults(VENDORS_FOLDER / value if registered else Path(value))
    return [f"it is no folder, nor a driver that loads ({why})" for why in _load_errors(value)]


def _icd_faults(file: Path) -> list[str]:
    try:
        library = os.fsdecode(file.read_bytes()).removesuffix("\n")
    except OSError as error:
        return [f"{file} cannot be read: {error.strerror}"]
    if not library.strip() or "\0" in library:
        return [f"{file} names no driver"]
    return [f"{file} names {library!r}, which does not load ({e})" for e in _load_errors(library)]


def _load_errors(library: str) -> list[str]:
    # The loader has tried this library already, so it does not crash the process.
    try:
        ctypes.CDLL(library)
    except OSError as error:
        return [str(error)]
    return []
