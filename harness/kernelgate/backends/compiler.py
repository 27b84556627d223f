"""Finding and running the compilers that the translating backends need."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from kernelgate.errors import DeviceCrash, ToolchainError

INSTALL_CLANG = "pip install ziglang (the `llvm` and `cpu` extras bring it)"

# clang and lld catch their own faults, print this, and exit as if the source were wrong.
_CRASH_BANNER = re.compile(r"^PLEASE submit a bug report", re.MULTILINE)


@dataclass(frozen=True)
class Output:
    succeeded: bool
    stdout: bytes
    log: str


def find_zig() -> str | None:
    """The program in pip's `ziglang`, which holds clang and lld."""
    spec = find_spec("ziglang")
    if not (spec and spec.origin):
        return None
    return shutil.which(str(Path(spec.origin).with_name("zig")))


def find_clang() -> tuple[str, ...] | None:
    """The command of pip's clang, else of `clang` on PATH, else of the newest `clang-N`."""
    if zig := find_zig():
        return (zig, "clang")
    if plain := shutil.which("clang"):
        return (plain,)
    numbered = {
        int(match[1]): str(path)
        for folder in reversed(os.get_exec_path())
        for path in Path(folder).glob("clang-*")
        if (match := re.fullmatch(r"clang-(\d+)", path.name)) and shutil.which(path)
    }
    return (numbered[max(numbered)],) if numbered else None


def find_preprocessor() -> tuple[str, ...]:
    """The command of any GCC-compatible compiler."""
    if clang := find_clang():
        return clang
    if other := shutil.which("gcc") or shutil.which("cc"):
        return (other,)
    raise ToolchainError(
        f"portable kernels need a C preprocessor, and PATH has no clang, gcc or cc: {INSTALL_CLANG}"
    )


def file_identity(path: str | Path) -> str:
    """Text that changes when a file is replaced, without reading what may be 200 MB."""
    real = Path(path).resolve()
    status = real.stat()
    return f"{real} {status.st_size} {status.st_mtime_ns}"


def run_compiler(command: Sequence[str], stdin: bytes = b"") -> Output:
    """Run to the end. It stays in our process group, so a time-out kills it with us."""
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    except OSError as error:
        raise ToolchainError(f"cannot run {command[0]}: {error.strerror}") from None
    log = done.stderr.decode(errors="replace").strip()
    if death := _death(done.returncode, log):
        raise DeviceCrash(f"the compiler {death}: {shlex.join(command)}\n{log}".rstrip())
    return Output(done.returncode == 0, done.stdout, log)


def _death(status: int, log: str) -> str | None:
    # A wrapper script passes on its child's signal as 128 plus the number.
    number = -status if status < 0 else status - 128
    if number in set(signal.Signals):
        return f"was killed by {signal.Signals(number).name} (status {status})"
    if status < 0:
        return f"was killed by signal {number}"
    if status and not log:
        return f"exited with status {status} and printed nothing"
    return f"crashed with status {status}" if status and _CRASH_BANNER.search(log) else None
