"""The error allowed to each math function, from the tables in the `builtins` suite."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import numpy.typing as npt

from kernelgate.config.bundled import SUITES
from kernelgate.errors import ArgumentError

Table = Literal["opencl", "cuda"]

#: CUDA's table gives lgamma no bound here, around its negative zeros.
_CUDA_GAPS = {("lgamma", "float32"): (-10.001, -2.264), ("lgamma", "float64"): (-23.0001, -2.2637)}


@dataclass(frozen=True)
class Bound:
    #: 0 is correctly rounded, and None is no bound.
    limit: float | None
    source: str
    #: CUDA's way of counting: whole steps from the correctly rounded value.
    from_rounded: bool = False
    #: A range of the first argument in which only edge values are judged.
    gap: tuple[float, float] | None = None

    @property
    def ulp(self) -> float | None:
        """The limit in ULP from the exact value, as reports show errors."""
        if self.limit is None:
            return None
        return self.limit + 0.5 if self.from_rounded or self.limit == 0 else self.limit

    def __str__(self) -> str:
        if self.limit is None:
            return f"wrong at an edge value ({self.source})"
        if self.limit == 0:
            return f"not correctly rounded ({self.source})"
        origin = " of the rounded value" if self.from_rounded else ""
        return f"beyond {self.limit:g} ULP{origin} ({self.source})"


def has_overload(function: str, dtype: npt.DTypeLike) -> bool:
    return bool(_rows("opencl").get(function, {}).get(np.dtype(dtype).name))


def bound_for(function: str, dtype: npt.DTypeLike, table: Table = "opencl") -> Bound:
    """What CUDA's table lacks is built by the portable subset, and has OpenCL's bound."""
    kind = np.dtype(dtype).name
    if not has_overload(function, dtype):
        raise ArgumentError(f"there is no math function {function!r} of {kind}")
    if table == "cuda" and (cell := _rows("cuda").get(function, {}).get(kind)):
        return Bound(float(cell), "CUDA's table", True, _CUDA_GAPS.get((function, kind)))
    cell = _rows("opencl")[function][kind]
    return Bound(None if cell == "none" else float(cell), "OpenCL C 3.0, full profile")


@cache
def _rows(table: Table) -> Mapping[str, Mapping[str, str]]:
    lines = (SUITES / "builtins" / f"math_{table}.csv").read_text().splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    return {row["function"]: row for row in rows}
