"""Asks the drivers what they have. No fault of one platform or query reaches another."""

from collections.abc import Callable
from typing import Any

import pyopencl as cl

from kernelgate.backends.opencl.records import DeviceRecord, PlatformRecord, parse_version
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


def survey() -> list[PlatformRecord]:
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
    """Text that is no fact, and so may be missing."""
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
