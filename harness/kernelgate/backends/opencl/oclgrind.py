"""Oclgrind's settings, and what its log means. This module loads no driver."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from kernelgate.config.model import Target
from kernelgate.errors import DeviceLost, SanitizerFailure, SanitizerFinding

UNINITIALIZED = "OCLGRIND_UNINITIALIZED"
#: Oclgrind's own 32 KiB would refuse kernels that GPUs run. It gets as much as llvm has.
LOCAL_MEMORY = ("OCLGRIND_LOCAL_MEM_SIZE", str(256 << 10))
SETTINGS = {
    "OCLGRIND_DATA_RACES": "1",
    UNINITIALIZED: "1",
    # It is silent for good after so many. That hides nothing: the first ends the process.
    "OCLGRIND_MAX_ERRORS": "50",
    "OCLGRIND_QUICK": "0",  # It would run only the first and the last group.
    "OCLGRIND_INTERACTIVE": "0",
}
_SHOWN_REPORTS = 3

_KINDS = {
    r"data race": "data race",
    r"[Uu]ninitialized": "uninitialised read",
    r"^Invalid read of size": "out-of-bounds read",
    r"^Invalid write of size": "out-of-bounds write",
    r"exceeds static array size": "out-of-bounds index",
    r"divergence detected \(barrier": "divergent barrier",
    r"divergence detected \(async": "divergent asynchronous copy",
    r"not aligned|^Unaligned": "misaligned access",
}
_FATAL = "OCLGRIND FATAL ERROR"
# The line that it quotes after a place is the wrong one, since it ignores #line and #include.
_PLACE = re.compile(r"At line (\d+)(?: \(column \d+\))? of (.*):(?:\n.*)?")
_BETWEEN_REPORTS = re.compile(r"\n\n+(?=\S)")
_KERNEL = re.compile(r"Kernel: +(\S+)")
# Without a #line, it has its own name for the source, and the line that it quotes is right.
_OWN_PLACE = re.compile(r"(At line \d+(?: \(column \d+\))? of )input\.cl:(\n.*)?")


def unoptimised(environ: Mapping[str, str]) -> str:
    """Optimised code loses its lines, and aborts the check of uninitialised values."""
    return f"{environ.get('OCLGRIND_BUILD_OPTIONS', '')} -cl-opt-disable".strip()


def fault_in(log: str, folder: Path | None = None) -> DeviceLost:
    """What a log that is not empty means. `folder` is where the program was built."""

    def place(match: re.Match[str]) -> str:
        name = folder / match[2] if folder and match[2].startswith("./") else match[2]
        return f"at {name}:{match[1]}"

    # Each work-item reports the same fault again.
    distinct: dict[tuple[str, ...], str] = {}
    for report in _BETWEEN_REPORTS.split(log):
        if not report.startswith("Oclgrind: "):  # Its note that it will say no more.
            words = _PLACE.sub(place, report).rstrip().expandtabs(2)
            distinct.setdefault((_kind(report), *map(place, _PLACE.finditer(report))), words)
    if not distinct:
        return SanitizerFailure(log)
    (kind, *places), first = next(iter(distinct.items()))
    kernel = _KERNEL.search(first)
    where = "".join([f" in kernel '{kernel[1]}'" if kernel else "", *(f" {p}" for p in places[:1])])
    reports = "\n\n".join(list(distinct.values())[:_SHOWN_REPORTS])
    if first.startswith(_FATAL):
        return SanitizerFailure(f"Oclgrind cannot run the code{where}\n{reports}")
    return SanitizerFinding(f"{kind}{where}\n{reports}")


def _kind(report: str) -> str:
    headline = report.partition("\n")[0]
    known = (kind for pattern, kind in _KINDS.items() if re.search(pattern, headline))
    return next(known, headline[:1].lower() + headline[1:])


def attach(target: Target, log: Path) -> Target:
    environ = {**os.environ, **target.env}
    name, size = LOCAL_MEMORY
    settings = {
        **SETTINGS,
        # Programs write buffers in parts and read images, which this check takes for faults.
        UNINITIALIZED: target.env.get(UNINITIALIZED, "0"),
        # The process goes on after a finding, and its later tests must be checked too.
        "OCLGRIND_MAX_ERRORS": str(2**31 - 1),
        "OCLGRIND_LOG": str(log),
        # Inlining a function with `restrict` pointers leaves an intrinsic that it does not know.
        "OCLGRIND_BUILD_OPTIONS": f"{unoptimised(environ)} -disable-llvm-passes",
        "OCLGRIND_NUM_THREADS": environ.get("OCLGRIND_NUM_THREADS", "1"),
        name: environ.get(name, size),
        # A cached binary may be optimised, and has no source to quote.
        "PYOPENCL_NO_CACHE": "1",
    }
    return replace(target, env={**target.env, **settings})


def faults_by_kernel(log: str) -> dict[str, DeviceLost]:
    # `fault_in` drops the line after a place, so the quoted one moves down by one.
    log = _OWN_PLACE.sub(r"\1<source>:\n\2", log.strip())
    reports: dict[str, list[str]] = {}
    for report in filter(None, _BETWEEN_REPORTS.split(log)):
        kernel = _KERNEL.search(report)
        reports.setdefault(kernel[1] if kernel else "", []).append(report)
    return {kernel: fault_in("\n\n".join(each)) for kernel, each in reports.items()}
