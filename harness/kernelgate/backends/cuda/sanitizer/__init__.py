"""Starts a target's device process, or a system's, under one of compute-sanitizer's tools."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from kernelgate.config.model import Target
from kernelgate.errors import MissingTool, ToolchainError

Tool = Literal["memcheck", "racecheck", "initcheck", "synccheck"]
TOOLS: tuple[Tool, ...] = get_args(Tool)
#: initcheck does not see what this kernel writes.
UNWATCHED_KERNEL = "kernelgate_copy_unwatched"

_PROGRAM = "compute-sanitizer"
_LAUNCHER = Path(__file__).with_name("launcher.py")
_OPTIONS = (
    "--launch-timeout=0",  # The target's own time-out applies.
    "--report-api-errors=no",  # These are a LaunchError already, which a test may expect.
    "--show-backtrace=device",
)
_FOR_DEVICE_PROCESS = (
    "--target-processes=application-only",  # Not the preprocessor.
    # Each report takes milliseconds. The first one ends the process, so none goes unseen.
    "--print-limit=10",
)
_FOR_SYSTEMS = (
    "--target-processes=all",
    "--demangle=simple",
    # The process goes on after a finding, and its later tests must run and be checked too.
    "--print-limit=0",
    "--destroy-on-device-error=kernel",
    # Else a finding could arrive during the next test.
    "--force-blocking-launches",
)
_TOOL_OPTIONS = {
    # Else a read past one buffer may land in the next.
    "memcheck": ("--padding=4096",),
    # Reading back what no kernel wrote, such as a struct's padding, is no fault of a kernel.
    "initcheck": ("--check-api-memory-access=no", f"--kernel-name-exclude=kne={UNWATCHED_KERNEL}"),
}


def prepare(target: Target) -> Target:
    if not target.sanitize:
        return target
    launcher = (sys.executable, "-I", "-S", str(_LAUNCHER))
    command = (*launcher, *_command(target), *_FOR_DEVICE_PROCESS)
    return replace(target, wrapper=(*target.wrapper, *command))


def attach(target: Target, log: Path) -> Target:
    log_file = f"--log-file={str(log).replace('%', '%%')}"
    return replace(target, wrapper=(*target.wrapper, *_command(target), *_FOR_SYSTEMS, log_file))


def _command(target: Target) -> tuple[str, ...]:
    if len(target.options.tools) != 1:
        raise ToolchainError(f"{_PROGRAM} runs one tool at a time, so `tools` must hold one")
    (tool,) = target.options.tools
    return (_find_program(target), f"--tool={tool}", *_OPTIONS, *_TOOL_OPTIONS.get(tool, ()))


def _find_program(target: Target) -> str:
    environ = {**os.environ, **target.env}
    toolkit = Path(environ.get("CUDA_HOME") or environ.get("CUDA_PATH") or "/usr/local/cuda", "bin")
    for folders in (environ.get("PATH", ""), str(toolkit)):
        if found := shutil.which(_PROGRAM, path=folders):
            return found
    raise MissingTool(
        f"{_PROGRAM} is not on PATH, nor in {toolkit}",
        "install the CUDA toolkit, and put its `bin` on PATH or set CUDA_HOME",
    )
