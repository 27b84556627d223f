"""The words of OpenCL C, and what C++ calls them."""

import re

from kernelgate.toolchain.scalars import SCALAR_SIZES, VECTOR_SIZES


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


GLOBAL = words("__global global")
LOCAL = words("__local local")
CONSTANT = words("__constant constant")
ADDRESS_SPACES = GLOBAL | LOCAL | CONSTANT | words("__private private")
KERNEL = words("__kernel kernel")
TAGS = words("struct union enum")
TYPEOF = words("typeof __typeof __typeof__")
ATTRIBUTE = words("__attribute__ __attribute")
ACCESS = words("__read_only read_only __write_only write_only __read_write read_write")
IMAGES = words(
    """image1d_t image1d_buffer_t image1d_array_t image2d_t image2d_array_t image2d_depth_t
    image2d_array_depth_t image3d_t"""
)
#: Only a platform with images has these.
IMAGES_AND_SAMPLERS = IMAGES | {"sampler_t"}
QUALIFIERS = (
    ADDRESS_SPACES
    | ACCESS
    | KERNEL
    | words("const volatile restrict __restrict __restrict__ __const __volatile__")
    | words("typedef static extern register inline __inline __inline__")
)
_ATOMICS = {f"atomic_{each}" for each in words("int uint long ulong float double flag")}
TYPES = frozenset({*SCALAR_SIZES, *VECTOR_SIZES, *IMAGES_AND_SAMPLERS, *_ATOMICS}) | words(
    "void bool _Bool signed unsigned size_t ptrdiff_t intptr_t uintptr_t event_t cl_mem_fence_flags"
)

# Free for any use in OpenCL C. The second group are special to some compiler. The third are our
# own templates, which a call with a vector would find beside the user's function.
_TAKEN_IN_CPP = words(
    """alignas alignof and and_eq asm auto bitand bitor catch char8_t char16_t char32_t class compl
    concept const_cast consteval constexpr constinit co_await co_return co_yield decltype delete
    dynamic_cast explicit export friend mutable namespace new noexcept not not_eq nullptr operator
    or or_eq protected public reinterpret_cast requires static_assert static_cast template this
    thread_local throw try typeid typename using virtual wchar_t xor xor_eq

    assert linux offsetof unix main

    choose lane_of value_of"""
)
_RESPELLED = {
    "restrict": "__restrict__",
    "register": "",
    "_Bool": "bool",
    "_Alignof": "alignof",
    "_Static_assert": "static_assert",
    "typeof": "__typeof__",
} | dict.fromkeys(ADDRESS_SPACES | ACCESS | KERNEL, "")

_TYPE = rf"(?:{'|'.join(SCALAR_SIZES)})(?:2|3|4|8|16)?"
_WIDTH = "(2|3|4|8|16)"
_ROUNDING = "(?:_(rt[ezpn]))?"
_CONVERT = re.compile(rf"convert_({_TYPE})(_sat)?{_ROUNDING}")
_AS = re.compile(rf"as_({_TYPE}|size_t|ptrdiff_t|u?intptr_t)")
_LOAD_OR_STORE = re.compile(rf"(vload|vstore){_WIDTH}")
_LOAD_HALF = re.compile(rf"vload(a?)_half{_WIDTH}?")
_STORE_HALF = re.compile(rf"vstore(a?)_half{_WIDTH}?{_ROUNDING}")

#: Only a platform with sub-groups has these, and the others refuse them by name.
C11_ATOMICS = re.compile(rf"{'|'.join(_ATOMICS)}|atomic_\w+_explicit")
#: The names that need sub_groups.hpp, or a header that it includes.
SINCE_OPENCL_2 = re.compile(
    rf"{C11_ATOMICS.pattern}|(sub_group|work_group|memory_order|memory_scope)_\w+"
    r"|get_(\w*sub_group\w+|\w+_linear_id|enqueued_local_size)"
)
_WORK_GROUP_FUNCTION = re.compile(
    r"work_group_(barrier|all|any|broadcast|(reduce|scan_(in|ex)clusive)_(add|min|max))"
)


def cpp_name(opencl_name: str) -> str:
    """What the translated text calls a user's function or variable."""
    return f"kg_name_{opencl_name}" if opencl_name in _TAKEN_IN_CPP else opencl_name


def cpp_word(word: str) -> str:
    return _RESPELLED.get(word, cpp_name(word))


def waits(name: str) -> bool:
    """Whether a built-in waits for other work-items, and so takes its file and line first."""
    return name in ("barrier", "wait_group_events") or bool(_WORK_GROUP_FUNCTION.fullmatch(name))


def builtin_template(name: str) -> str | None:
    """The template behind a built-in whose name holds a type, a width or a rounding mode."""
    if match := _CONVERT.fullmatch(name):
        saturate = "true" if match[2] else "false"
        return f"::kg::convert<{match[1]}, {saturate}, {_rounding(match[3])}>"
    if match := _AS.fullmatch(name):
        return f"::kg::reinterpret<{match[1]}>"
    if match := _LOAD_OR_STORE.fullmatch(name):
        return f"::kg::{match[1]}<{match[2]}>"
    if match := _LOAD_HALF.fullmatch(name):
        return f"::kg::load_half<{_width_and_stride(match)}>"
    if match := _STORE_HALF.fullmatch(name):
        return f"::kg::store_half<{_width_and_stride(match)}, {_rounding(match[3])}>"
    return None


def _rounding(suffix: str | None) -> str:
    return f"::kg::rounding::{suffix or 'usual'}"


def _width_and_stride(match: re.Match[str]) -> str:
    width = int(match[2] or 1)
    return f"{width}, {4 if match[1] and width == 3 else width}"
