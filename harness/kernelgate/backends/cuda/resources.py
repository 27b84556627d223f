"""What each kernel needs, from the assembler's report and the PTX."""

import re
from collections.abc import Sequence
from math import prod

from kernelgate.backends.protocol import KernelResources

REPORT_OPTION = "--ptxas-options=-v"
_REPORT_LINE = re.compile(r"^(?:ptxas info +:|(?:ptxas +\.)? +\d+ bytes stack frame).*\n?", re.M)
_ASKS_FOR_REPORT = re.compile(r"ptxas\b.*(?:-v|--verbose)\b")
_LAUNCH_BOUNDS = re.compile(r"\.entry ([\w$]+)[^{;]*?\.maxntid ([\d, ]+)")


def read_resources(log: str) -> dict[str, KernelResources]:
    """By symbol. A kernel's part of the report goes on with the functions that it calls."""
    found = {}
    for part in log.split("Compiling entry function '")[1:]:
        found[part.partition("'")[0]] = KernelResources(
            registers=max(_figures(part, "registers"), default=0),
            spills=sum(_figures(part, "bytes spill stores")),
            stack=max(_figures(part, "bytes (?:stack frame|cumulative stack size)"), default=0),
            shared_memory=max(_figures(part, "bytes smem"), default=0),
        )
    return found


def _figures(text: str, unit: str) -> list[int]:
    return [int(each) for each in re.findall(rf"(\d+) {unit}", text)]


def without_report(log: str, options: Sequence[str]) -> str:
    """The log as it would be without `REPORT_OPTION`. `options` are the user's."""
    return log if _ASKS_FOR_REPORT.search(" ".join(options)) else _REPORT_LINE.sub("", log).strip()


def read_launch_bounds(ptx: str) -> dict[str, int]:
    """The most threads in a block, by the symbol of each kernel that has `__launch_bounds__`."""
    found = _LAUNCH_BOUNDS.findall(ptx)
    return {symbol: prod(map(int, sizes.split(","))) for symbol, sizes in found}
