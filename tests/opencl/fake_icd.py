"""Scripts for fake_icd.c. An answer is text, bytes, or a negative number for that error."""

import struct

# OpenCL's query numbers, then the fake's own `enum call`.
KEYS = {
    "platform_version": 0x0901,
    "platform_name": 0x0902,
    "platform_vendor": 0x0903,
    "platform_extensions": 0x0904,
    "icd_suffix": 0x0920,
    "type": 0x1000,
    "compute_units": 0x1002,
    "max_group_size": 0x1004,
    "max_allocation": 0x1010,
    "images": 0x1016,
    "single_config": 0x101B,
    "local_memory": 0x1023,
    "name": 0x102B,
    "vendor": 0x102C,
    "driver": 0x102D,
    "profile": 0x102E,
    "version": 0x102F,
    "extensions": 0x1030,
    "half_config": 0x1033,
    "c_version": 0x103D,
    "c_versions": 0x1066,
    "c_features": 0x106F,
    "build_log": 0x1183,
    "kernel_name": 0x1190,
    "kernel_arguments": 0x1191,
    "kernel_local_memory": 0x11B2,
    "event_status": 0x11D3,
    "get_devices": 1,
    "create_context": 2,
    "build": 3,
    "launch": 4,
}
TYPES = {"cpu": 2, "gpu": 4, "accelerator": 8, "all": 14}
OUT_OF_RESOURCES, OUT_OF_HOST_MEMORY, INVALID_VALUE = -5, -6, -30


def int32(number):
    return struct.pack("i", number)


def int64(number):
    return struct.pack("q", number)


def named_version(name, major, minor=0):
    return struct.pack("I64s", major << 22 | minor << 12, name.encode())


def device(name, kind="gpu", opencl="1.2", **changes):
    """It refuses each query that its version lacks."""
    answers = {
        "name": name,
        "type": int64(TYPES[kind]),
        "vendor": "Fake",
        "driver": "1.0",
        "profile": "FULL_PROFILE",
        "version": f"OpenCL {opencl} fake",
        "extensions": "",
        "compute_units": int32(4),
        "max_group_size": int64(256),
        "max_allocation": int64(1 << 30),
        "local_memory": int64(1 << 15),
        "images": int32(0),
        "single_config": int64(6),
        "build_log": "",
        "kernel_name": "k",
        "kernel_arguments": int32(0),
        "kernel_local_memory": int64(0),
        "event_status": int32(0),
    }
    if opencl != "1.0":
        answers["c_version"] = f"OpenCL C {min(opencl, '1.2')} "
    if opencl == "3.0":
        answers["c_versions"] = named_version("OpenCL C", 3) + named_version("OpenCL C", 1, 2)
        answers["c_features"] = named_version("__opencl_c_int64", 3)
    return _lines("device", answers | changes)


def platform(name, *devices, **changes):
    answers = {
        "platform_name": name,
        "platform_vendor": "Fake",
        "platform_version": "OpenCL 1.2 fake",
        "platform_extensions": "cl_khr_icd",
        "icd_suffix": "FAKE",
    }
    return _lines("platform", answers | changes) + "".join(devices)


def _lines(kind, answers):
    lines = [f"{kind} 0 0 -\n"]
    for key, answer in answers.items():
        data = answer.encode() + b"\0" if isinstance(answer, str) else answer
        outcome = f"{data} -" if isinstance(data, int) else f"0 {data.hex() or '-'}"
        lines.append(f"answer {KEYS[key]} {outcome}\n")
    return "".join(lines)
