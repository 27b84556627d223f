"""Which refusals of a recorded launch say only that the target lacks something.

The program suited the device that recorded it, and may have been generated for that device. So a
missing feature or a lower limit is no fault of its own. Any other refusal is.
"""

import re
from collections.abc import Collection

from kernelgate.errors import BuildError, DeviceLost, LaunchError
from kernelgate.recording.replay_source import ReplaySource

_LIMIT = r"over the (?:device's )?limit|the device's limit is|has no equivalent on this backend"
_LAUNCH_LIMIT = re.compile(
    rf"{_LIMIT}|cannot allocate|out of memory|INVALID_WORK_(?:GROUP|ITEM)_SIZE"
    r"|MEM_OBJECT_ALLOCATION_FAILURE|INVALID_IMAGE_SIZE|the device has no \w* ?image"
)
#: Built-ins and types that OpenCL C 1.2 lacks, or has only by an extension, and vendors' own.
_OPTIONAL = (
    r"(?:sub_group|work_group|get_(?:max_|num_|enqueued_num_)?sub_group|intel|amd|arm|__builtin)_?\w*"
    r"|get_(?:global|local)_linear_id|get_enqueued_local_size|to_(?:global|local|private)"
    r"|atomic_(?:load|store|init|exchange|fetch_\w+|compare_\w+|work_item_fence|flag_\w+)"
    r"|memory_(?:order|scope)\w*|ctz|enqueue_kernel|queue_t|pipe|_*generic|_*(?:read|write)_only"
    r"|async_work_group_strided_copy|CLK_\w+|cl_\w+"
)
_BUILD_LIMIT = re.compile(
    "|".join(
        (
            _LIMIT,
            r"not in the portable subset|is reserved in OpenCL C|takes three positive sizes",
            r"llvm has no such built-in",
            r"the build option \S+ is not supported|the driver refused the options",
            r"uses too much (?:shared|local|global constant) data|local memory .*exceeds limit",
            r"requires .*(?:extension|support)|does not support (?:the|OpenCL)",
            rf"(?:undeclared|undefined|unknown type|implicit decl).*['\"](?:{_OPTIONAL})['\"]",
            rf"['\"](?:{_OPTIONAL})['\"] is undefined",
            # Valid C that C++ refuses, as docs/portable-subset.md lists it.
            r"(?:initialize|assign).* with an [lr]value of type '[^']*(?:\*|\])",
            r"(?:incompatible pointer types|discards qualifiers|to '[^']*\*' from incompatible)",
            r'a value of type "[^"]*\*" cannot be (?:used to initialize|assigned to)',
            r"cannot jump from|transfer of control bypasses|address of a temporary",
        )
    )
)
_OPTIONAL_TYPES = {"cl_khr_fp64": r"\bdouble\d*\b", "cl_khr_fp16": r"\bhalf\d*\b"}


def why_not_built(error: BuildError, source: ReplaySource, features: Collection[str]) -> str:
    """Empty if the program should have built."""
    lines = str(error).splitlines()
    errors = [line for line in lines if re.search(r"\berror\b", line, re.IGNORECASE)] or lines
    # Later errors may follow from the first.
    first = next(iter(errors), "").replace(str(source.root), "").strip()
    if _BUILD_LIMIT.search(first) or (lines and _BUILD_LIMIT.search(lines[0])):
        return first
    enabled = re.findall(r"OPENCL\s+EXTENSION\s+(\w+)\s*:\s*enable", source.everything)
    for name in sorted({*enabled, *_OPTIONAL_TYPES}.difference(features)):
        if re.search(_OPTIONAL_TYPES.get(name, "atom" if "atomics" in name else name), first):
            return f"it lacks {name}: {first}"
    if source.linked and re.search(r"redefinition|already been de|conflicting types", first):
        return f"the program was linked from parts that do not build as one source: {first}"
    return ""


def why_not_launched(error: LaunchError) -> str:
    """Empty if the launch should have run."""
    is_limit = not isinstance(error, DeviceLost) and _LAUNCH_LIMIT.search(str(error))
    return str(error) if is_limit else ""
