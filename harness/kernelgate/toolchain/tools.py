"""Running a compiler, and telling a refused kernel from a dead compiler and a faulty machine."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kernelgate.errors import DeviceCrash, ToolchainError

# clang and lld catch their own faults, print this, and exit as if the source were wrong.
_CRASH_BANNER = re.compile(r"^PLEASE submit a bug report|: internal compiler error: ", re.MULTILINE)
# A message about the source, with the line that it quotes: the kernel's words, not the tool's.
_ABOUT_THE_SOURCE = re.compile(
    r"^.*\d\)?: (?:(?:fatal )?error|warning|note|remark|catastrophic error: #error)\b.*(?:\n.*)?"
    r"|^ *\d* *\|.*",
    re.MULTILINE,
)
_NO_MEMORY = re.compile(
    r"out.?of.?(?:host.)?memory|bad_alloc|cannot allocate memory|memory exhausted"
    r"|memory allocation failure"
    # How the drivers of clang and gcc say that their child got SIGKILL.
    r"|unable to execute command: Killed|Killed signal terminated",
    re.IGNORECASE,
)
_NO_PROGRAM = re.compile(r"Executable \".*\" doesn't exist|cannot execute .*No such file")
#: What a shell, `env` or the loader exits with when it cannot start a program.
_NOT_STARTED = (126, 127)


@dataclass(frozen=True)
class ToolResult:
    succeeded: bool
    stdout: bytes
    log: str


def run_compiler(
    command: Sequence[str], stdin: bytes = b"", *, env: Mapping[str, str] | None = None
) -> ToolResult:
    """Run to the end, with `env` added to the environment.

    Raises `ToolchainError` if it is missing or out of memory, and `DeviceCrash` if it dies or
    fails without a word. It stays in our process group, so a time-out kills it with us.
    """
    env = env or {}
    shown = shlex.join(["env", *map("=".join, env.items()), *command] if env else command)
    try:
        done = subprocess.run(
            command, input=stdin, capture_output=True, check=False, env={**os.environ, **env}
        )
    except OSError as error:
        raise machine_fault(f"cannot run {command[0]}: {error.strerror}", shown) from None
    status, log = done.returncode, done.stderr.decode(errors="replace").strip()
    if not status:
        return ToolResult(True, done.stdout, log)
    # A wrapper script passes on its child's signal as 128 plus the number.
    number = -status if status < 0 else status - 128
    name = next((each.name for each in signal.Signals if each == number), f"signal {number}")
    killed = status < 0 or number in set(signal.Signals)
    fate = f"was killed by {name} (status {status})" if killed else f"exited with status {status}"
    if ran_out_of_memory(log):
        raise machine_fault(f"the compiler ran out of memory, and {fate}", shown, log)
    if number == signal.SIGKILL:
        raise machine_fault(f"the compiler {fate}, most likely for lack of memory", shown, log)
    if status in _NOT_STARTED or _NO_PROGRAM.search(_own_words(log)):
        raise machine_fault(f"the compiler, or a part of it, is missing: it {fate}", shown, log)
    if not (killed or log):
        fate += " and printed nothing"
    elif not killed:
        if not _CRASH_BANNER.search(log):
            return ToolResult(False, done.stdout, log)
        fate = f"crashed with status {status}"
    raise DeviceCrash(f"the compiler {fate}: {shown}\n{log}".rstrip())


def ran_out_of_memory(log: str) -> bool:
    """Whether a failed compiler says so itself."""
    return bool(_NO_MEMORY.search(_own_words(log)))


def machine_fault(what: str, *details: str) -> ToolchainError:
    headline = f"{what}; the environment is at fault, not the kernel"
    return ToolchainError("\n".join(filter(None, [headline, *details])))


def _own_words(log: str) -> str:
    return _ABOUT_THE_SOURCE.sub("", log)
