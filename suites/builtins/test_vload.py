"""vloadN, vstoreN and their half forms, in each address space and at every alignment allowed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, Program, assert_close
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    Choice,
    Scalar,
    Values,
    cases,
    full,
    group_size,
    parametrize,
    thinned,
)
from kernelgate.testing.accuracy import may_flush
from kernelgate.testing.relaxed import admitted

from .each_type import TYPES, WIDTHS, padded, type_macros
from .faults import Faults
from .rounding import MODES, conversion_inputs, judge_converted, to_floating

SOURCE = Path(__file__).with_name("vload.cl")
#: The work-items for each width. Each shifts its pointer by one element more than the last.
ITEMS = 16
#: The bytes in a work-item's window. All of them fit the 64 KiB of constant memory.
WINDOW = 512
#: The bytes for its vectors: a double for each half, with 3 lanes padded to 4.
ROW = 3072
STORE_SPACES = ("global", "local", "private")
HALF = np.dtype(np.float16)


@dataclass(frozen=True)
class Family(Choice):
    """A function at all of its widths."""

    stem: str
    #: Its number in the kernel.
    number: int
    element: np.dtype[Any]
    widths: tuple[int, ...] = WIDTHS
    mode: str = ""
    #: Its pointer and its steps are aligned to the whole vector.
    aligned: bool = False

    def __str__(self) -> str:
        return f"{self.stem}{self.mode}"

    def name(self, width: int) -> str:
        return f"{self.stem}{width if width > 1 else ''}{self.mode}"


class Layout:
    """Where each lane of each call lies, among the windows' elements and in the rows."""

    def __init__(self, family: Family, lane: np.dtype[Any], items: int) -> None:
        self.family, self.items = family, items
        window, row = WINDOW // family.element.itemsize, ROW // lane.itemsize
        jobs: list[tuple[int, int, int]] = []
        self._calls: list[tuple[str, Values, Values]] = []
        for width in family.widths:
            step = padded(width) if family.aligned else width
            count = (window - ITEMS) // step
            numbers = np.arange(self.items)[:, None]
            shifts = numbers - numbers % step if family.aligned else numbers
            ids = len(jobs) + numbers
            offsets, lanes = np.divmod(np.arange(count * width), width)
            in_windows = ids * window + shifts + offsets * step + lanes
            in_rows = ids * row + offsets * padded(width) + lanes
            self._calls.append((family.name(width), in_windows.ravel(), in_rows.ravel()))
            jobs += [(32 * family.number + width, int(shift), count) for shift in shifts.flat]
        self.jobs = np.array(jobs, np.int32)
        self.windows_size, self.rows_size = len(jobs) * window, len(jobs) * row

    def __iter__(self) -> Iterator[tuple[str, Values, Values]]:
        """For each width: the function's name, and its lanes' indices in windows and in rows."""
        return iter(self._calls)

    def batches(self, values: Values) -> list[Values]:
        """Parts of `values` that every width takes in one launch."""
        room = min(in_rows.size for _, _, in_rows in self)
        return np.array_split(values, -(-values.size // room))

    def launch(
        self, device: Device, program: Program, kernel: str, windows: Values, rows: Values
    ) -> Values:
        """What the kernel wrote to: the rows for `load`, and the windows for `store`."""
        arrays = device.array(windows), device.array(rows)
        sizes = len(self.jobs), group_size(device, self.items)
        program[kernel](device.array(self.jobs), *arrays, global_size=sizes[0], local_size=sizes[1])
        return arrays[1 if kernel == "load" else 0].get()


_layout = cache(Layout)


def layout_of(device: Device, family: Family, lane: np.dtype[Any]) -> Layout:
    return _layout(family, lane, 2 if device.sanitized else ITEMS)


def build_for(device: Device, space: str, **defines: object) -> Program:
    sizes = {"ITEMS": ITEMS, "WINDOW": WINDOW, "ROW": ROW}
    place = {"SPACE": f"__{space}", f"IN_{space.upper()}": 1}
    return device.build(SOURCE, {**type_macros(device), **sizes, **place, **defines})


def random_bits(rng: np.random.Generator, dtype: np.dtype[Any], size: int) -> Values:
    return rng.bit_generator.random_raw(size * dtype.itemsize // 8).view(f"u{dtype.itemsize}")


@pytest.mark.feature("vectors")
@cases(scalar=TYPES, space=["constant", *STORE_SPACES])
def test_vload_reads_its_elements(
    device: Device, rng: np.random.Generator, scalar: Scalar, space: str
) -> None:
    program = build_for(device, space)
    layout = layout_of(device, Family("vload", TYPES.index(scalar), scalar.dtype), scalar.dtype)
    windows = random_bits(rng, scalar.dtype, layout.windows_size)
    rows = layout.launch(
        device, program, "load", windows, np.zeros(layout.rows_size, windows.dtype)
    )
    for name, in_windows, in_rows in layout:
        assert_close(rows[in_rows], windows[in_windows], what=f"the bits of {name}")


@pytest.mark.feature("vectors")
@cases(scalar=TYPES, space=STORE_SPACES)
def test_vstore_writes_only_its_elements(
    device: Device, rng: np.random.Generator, scalar: Scalar, space: str
) -> None:
    program = build_for(device, space)
    layout = layout_of(device, Family("vstore", TYPES.index(scalar), scalar.dtype), scalar.dtype)
    before = random_bits(rng, scalar.dtype, layout.windows_size)
    rows = random_bits(rng, scalar.dtype, layout.rows_size)
    after = layout.launch(device, program, "store", before, rows)
    for name, in_windows, in_rows in layout:
        assert_close(after[in_windows], rows[in_rows], what=f"the bits of {name}")
    assert_rest_unchanged(layout, before, after)


def assert_rest_unchanged(layout: Layout, before: Values, after: Values) -> None:
    expected = before.copy()
    for name, in_windows, _ in layout:
        expected[in_windows] = after[in_windows]
        if name.startswith("vstorea_half3"):
            # It writes a half3, whose fourth element is padding with any value.
            padding = in_windows[2::3] + 1
            expected[padding] = after[padding]
    shape = len(layout.family.widths), layout.items, -1
    what = f"elements that no store names, by width {layout.family.widths}, work-item and place"
    assert_close(after.reshape(shape), expected.reshape(shape), what=what)


HALF_LOADS = [
    Family("vload_half", 11, HALF, (1, *WIDTHS)),
    Family("vloada_half", 12, HALF, aligned=True),
]


@pytest.mark.feature("half_storage")
@cases(function=HALF_LOADS, space=["constant", *STORE_SPACES])
def test_half_load_is_exact(
    device: Device, rng: np.random.Generator, level: str, function: Family, space: str
) -> None:
    program = build_for(device, space)
    layout = layout_of(device, function, FLOAT.dtype)
    faults = Faults()
    values = conversion_inputs(rng, HALF, 192 if level == "quick" else 8192)
    values = values[admitted(device, values)]
    for x in layout.batches(thinned(device, values)):
        windows = np.ones(layout.windows_size, HALF)
        for _, in_windows, _ in layout:
            windows[in_windows] = np.resize(x, in_windows.size)
        # No half is this large, so it shows a lane that was not written.
        blank = np.full(layout.rows_size, 1e9, np.float32)
        rows = layout.launch(device, program, "load", windows, blank)
        for name, in_windows, in_rows in layout:
            halves = windows[in_windows]
            judge_converted(faults, name, halves, rows[in_rows], halves.astype(np.float32))
    faults.conclude()


HALF_STORES = [
    *(Family("vstore_half", n, HALF, (1, *WIDTHS), mode) for n, mode in enumerate(MODES)),
    *(Family("vstorea_half", n, HALF, WIDTHS, mode, True) for n, mode in enumerate(MODES, 5)),
]
# Each costs a slow build.
HALF_SOURCES = [
    *((FLOAT, space) for space in STORE_SPACES),
    (DOUBLE, "local"),
    *((*full(DOUBLE), space) for space in ("global", "private")),
]


@pytest.mark.feature("half_storage")
@parametrize(
    ["function", "scalar", "space"],
    [(function, *source) for function in HALF_STORES for source in HALF_SOURCES],
)
def test_half_store_rounds_once(
    device: Device,
    rng: np.random.Generator,
    level: str,
    function: Family,
    scalar: Scalar,
    space: str,
) -> None:
    program = build_for(device, space, T=scalar.name)
    layout = layout_of(device, function, scalar.dtype)
    values = conversion_inputs(rng, scalar.dtype, 192 if level == "quick" else 8192)
    if may_flush(device, scalar.dtype):
        values = values[(values == 0) | ~(abs(values) < np.finfo(scalar.dtype).tiny)]
    values = values[admitted(device, values)]
    values = values[admitted(device, to_floating(values, HALF, function.mode))]
    faults = Faults()
    for x in layout.batches(thinned(device, values)):
        rows = np.ones(layout.rows_size, scalar.dtype)
        for _, _, in_rows in layout:
            rows[in_rows] = np.resize(x, in_rows.size)
        before = random_bits(rng, HALF, layout.windows_size)
        after = layout.launch(device, program, "store", before, rows)
        assert_rest_unchanged(layout, before, after)
        rounded = to_floating(x, HALF, function.mode)
        for name, in_windows, in_rows in layout:
            got, expected = after[in_windows].view(HALF), np.resize(rounded, in_rows.size)
            judge_converted(faults, name, rows[in_rows], got, expected)
    faults.conclude()
