"""What suites share: types, shapes, launch ranges, and operations as rows of data."""

from kernelgate.testing.cases import Choice, cases, full
from kernelgate.testing.operations import Expected, Operation, Values, build, operation_cases
from kernelgate.testing.precision import accumulator, division_roundings, division_ulp
from kernelgate.testing.scalars import (
    CHAR,
    DOUBLE,
    FLOAT,
    FLOATS,
    HALF,
    INT,
    INTEGERS,
    LONG,
    SHORT,
    UCHAR,
    UINT,
    ULONG,
    USHORT,
    Scalar,
    random_values,
)
from kernelgate.testing.shapes import GROUP, MATRICES, SIZES, Shape, grid, group_size, round_up

__all__ = [
    "CHAR",
    "DOUBLE",
    "FLOAT",
    "FLOATS",
    "GROUP",
    "HALF",
    "INT",
    "INTEGERS",
    "LONG",
    "MATRICES",
    "SHORT",
    "SIZES",
    "UCHAR",
    "UINT",
    "ULONG",
    "USHORT",
    "Choice",
    "Expected",
    "Operation",
    "Scalar",
    "Shape",
    "Values",
    "accumulator",
    "build",
    "cases",
    "division_roundings",
    "division_ulp",
    "full",
    "grid",
    "group_size",
    "operation_cases",
    "random_values",
    "round_up",
]
