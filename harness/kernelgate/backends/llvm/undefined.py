"""A failed check of undefined behaviour, which native/checks/undefined.cpp records."""

from ctypes import (
    POINTER,
    Structure,
    Union,
    addressof,
    c_char_p,
    c_ubyte,
    c_uint,
    c_ulong,
    c_ushort,
    string_at,
)


# The next three are laid out by clang: see compiler-rt's ubsan_value.h and ubsan_handlers.h.
class _Type(Structure):
    """Its name follows it. `info` is twice the logarithm of an integer's bits, plus 1 if signed."""

    _fields_ = (("kind", c_ushort), ("info", c_ushort))


class _Detail(Union):
    _fields_ = (("index_type", POINTER(_Type)), ("log_alignment", c_ubyte))


class _Site(Structure):
    _fields_ = (
        ("file", c_char_p),
        ("line", c_uint),
        ("column", c_uint),
        ("type", POINTER(_Type)),
        ("detail", _Detail),
    )


class Finding(Structure):
    _fields_ = (
        ("check", c_char_p),
        ("site", POINTER(_Site)),
        ("operands", c_ulong * 2),
    )

    @property
    def place(self) -> tuple[str, int]:
        """The file and line of the check, which may be in one of our headers."""
        return self.site[0].file.decode(errors="replace"), self.site[0].line

    def explain(self) -> tuple[str, str]:
        """Its kind, and the values that led to it."""
        site, (first, second) = self.site[0], self.operands
        match self.check.decode():
            case "bounds":
                index = _integer(first, site.detail.index_type[0])
                return "out-of-bounds index", f"index {index} of {_name(site.type[0])}"
            case "shift":
                count = _integer(second, site.detail.index_type[0])
                return "shift out of range", f"{_name(site.type[0])} shifted by {count}"
            case "alignment":
                needed = 1 << site.detail.log_alignment
                return "misaligned access", f"{_name(site.type[0])} {_off(first, needed)}"
            case "assumption":
                return "misaligned access", f"a pointer {_off(first, second)}"
            case sign:
                left, right = (_integer(each, site.type[0]) for each in (first, second))
                kind = "division by zero" if sign == "/" and not right else "signed overflow"
                return kind, f"{left} {sign} {right} in {_name(site.type[0])}"


def _off(address: int, alignment: int) -> str:
    return f"needs a multiple of {alignment} bytes, and is {address % alignment} past one"


def _name(kind: _Type) -> str:
    return string_at(addressof(kind) + 4).decode(errors="replace")


def _integer(word: int, kind: _Type) -> int:
    size = (1 << (kind.info >> 1)) // 8
    data = word.to_bytes(8, "little")[:size] if size <= 8 else string_at(word, size)
    return int.from_bytes(data, "little", signed=bool(kind.info & 1))
