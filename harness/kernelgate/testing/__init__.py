"""What suites share: types, shapes, launch ranges, and operations as rows of data."""

from kernelgate.device.poison import holds_poison
from kernelgate.numerics.compare import judge_elements, wrong_elements_of
from kernelgate.numerics.formats import Values
from kernelgate.numerics.judge import Judgement
from kernelgate.testing.accuracy import accumulator, division_roundings, division_ulp
from kernelgate.testing.choices import Choice, cases, full, parametrize
from kernelgate.testing.operations import Expected, Operation, build, operation_cases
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
from kernelgate.testing.shapes import (
    GROUP,
    MATRICES,
    SIZES,
    Grid,
    Shape,
    grid,
    group_size,
    round_up,
    shrunk,
    thinned,
)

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
    "Grid",
    "Judgement",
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
    "holds_poison",
    "judge_elements",
    "operation_cases",
    "parametrize",
    "random_values",
    "round_up",
    "shrunk",
    "thinned",
    "wrong_elements_of",
]
