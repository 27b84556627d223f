"""The launches of scan.cl, which prefix sums and unique share."""

import math
from pathlib import Path

from kernelgate import Array, Device, Program
from kernelgate.testing import accumulator, grid, group_size

SCAN_SOURCE = Path(__file__).with_name("scan.cl")


def scan_rows(
    device: Device, program: Program, totals_program: Program, x: Array, exclusive: bool = False
) -> Array:
    """`program` is built for x's type, and `totals_program` for its accumulator."""
    assert group_size(device) > 1, "with groups of one, the totals would never get fewer"
    rows, n = x.shape
    tiles, sizes = math.ceil(n / group_size(device)), grid(device, n, rows)
    within = device.empty(x.shape, accumulator(x.dtype))
    totals = device.empty((rows, tiles), within.dtype)
    out = device.empty(x.shape, x.dtype)
    program.scan_tiles(x, within, totals, n, int(exclusive), **sizes)
    if tiles > 1:
        totals = scan_rows(device, totals_program, totals_program, totals)
    program.add_earlier_tiles(within, totals, out, n, **sizes)
    return out
