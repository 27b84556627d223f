"""`printf` writes the right text, and has written it when the kernel ends."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from difflib import ndiff
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, Mismatch, assert_close
from kernelgate.testing import build, cases, grid, random_values

pytestmark = pytest.mark.feature("runtime")

SOURCE = Path(__file__).with_name("printing.cl")


@contextmanager
def must_print(expected: list[str], *, ordered: bool = True) -> Iterator[None]:
    """A `Device` prints again whatever its process printed."""
    output = io.StringIO()
    try:
        with redirect_stdout(output):
            yield
    finally:
        print(output.getvalue(), end="")
    lines = [line[2:] for line in output.getvalue().splitlines() if line.startswith("> ")]
    if not ordered:
        lines, expected = sorted(lines), sorted(expected)
    if lines != expected:
        changes = [line for line in ndiff(expected, lines) if line[0] in "+-"]
        raise Mismatch("\n".join(["the text is wrong (- expected, + printed)", *changes[:12]]))


def test_printf_formats_each_kind_of_value(device: Device) -> None:
    program = build(device, SOURCE)
    status = device.empty(1, np.int32)
    expected = [
        "plain 100%",
        "signed -42 -42 [   -42] [-42   ] [-00042] +42",
        "unsigned 4275878475 fedcba4b FEDCBA4B 0xfedcba4b 37667135113",
        "long -81985529216486895 18364758544493064721 fedcba9876543211",
        "float -12.750000 -12.75 [  -12.750] -1.275000e+01 -12.75",
        "text K words [   ab] [ab   ]",
        "mixed -42 -12.750000 -81985529216486895 4275878475",
    ]
    with must_print(expected):
        values = -42, 0xFEDCBA4B, -0x123456789ABCDEF, -12.75
        program.print_formats(*values, status, global_size=1, local_size=1)
    assert_close(status.get(), [0], what="what printf returned")


@cases(n=[1, 131])
def test_every_work_item_prints_its_line_once(
    device: Device, rng: np.random.Generator, n: int
) -> None:
    program = build(device, SOURCE)
    x = random_values(rng, np.int32, n)
    with must_print([f"item {i} holds {value}" for i, value in enumerate(x)], ordered=False):
        program.print_items(device.array(x), n, **grid(device, n))
