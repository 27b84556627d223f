"""The host's side of each_type.h."""

from kernelgate import Device
from kernelgate.testing import (
    CHAR,
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    LONG,
    SHORT,
    UCHAR,
    UINT,
    ULONG,
    USHORT,
)

TYPES = (CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, HALF, FLOAT, DOUBLE)
WIDTHS = (2, 3, 4, 8, 16)


def type_macros(device: Device) -> dict[str, int]:
    return {f"HAS_{gate.upper()}": int(device.is_open(gate)) for gate in ("fp16", "fp64")}


def padded(width: int) -> int:
    """The elements that a vector takes up."""
    return 4 if width == 3 else width
