"""Finding and running compilers, and telling a refused kernel from a dead compiler."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from kernelgate.config.facts import Version
from kernelgate.errors import DeviceCrash, MissingTool, ToolchainError
from kernelgate.toolchain.includes import SEARCH_VARIABLES
from kernelgate.toolchain.keep import keep_input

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
INSTALL_CLANG = "pip install ziglang (the `llvm` and `cpu` extras bring it)"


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
    keep_input(command, stdin)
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


def find_compiler(name: str, remedy: str, path: str | None = None, what: str = "compiler") -> str:
    """The compiler that a target names, by its path or by its name on `path`, or else on PATH."""
    if found := shutil.which(name, path=path):
        return found
    if os.sep not in name:
        raise MissingTool(f"the {what} {name} is not on PATH", remedy)
    fault = "is not a program" if Path(name).exists() else "does not exist"
    raise MissingTool(f"the {what} {name} {fault}", remedy)


def ask_version(command: Sequence[str], what: str, lead: str) -> tuple[Version, str]:
    """The version that follows the pattern `lead` in the answer to `--version`, and that answer.

    Ask at every start: a wrapper script stays the same when the compiler behind it changes.
    """
    answer = run_compiler([*command, "--version"])
    banner = f"{answer.stdout.decode(errors='replace')}\n{answer.log}".strip()
    found = re.search(rf"\b(?:{lead}) (\d+)\.(\d+)\.(\d+)", banner)
    if not (answer.succeeded and found):
        said = repr(banner.splitlines()[0]) if banner else "nothing"
        raise ToolchainError(
            f"{shlex.join(command)} is not a working {what}: --version says {said}"
        )
    return Version(*map(int, found.groups())), banner


def compile_text(command: Sequence[str], text: str, file: str | None = None) -> ToolResult:
    """Compile `text`, and return what the compiler made as `stdout`.

    On standard input, a source includes from the current folder. With `file`, it is saved under
    that name in an empty folder instead.
    """
    data = text.encode(errors="surrogateescape")
    if file is None:
        command = [*command, "-", "-o", "-"]
        result = run_compiler(command, data)
    else:
        with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
            given, made = Path(folder, file), Path(folder, "output")
            given.write_bytes(data)
            command = [*command, str(given), "-o", str(made)]
            result = run_compiler(command)
            result = ToolResult(
                result.succeeded, made.read_bytes() if made.exists() else b"", result.log
            )
    if result.succeeded and not result.stdout:
        raise DeviceCrash(
            f"the compiler exited with status 0 and made nothing: {shlex.join(command)}\n"
            f"{result.log}".rstrip()
        )
    return result


def join_logs(*logs: str) -> str:
    return "\n".join(filter(None, logs))


def ignore_search_variables() -> None:
    """clang obeys these despite -nostdinc, and would read headers that the cache does not see."""
    for name in SEARCH_VARIABLES:
        os.environ.pop(name, None)


def file_identity(path: str | Path) -> str:
    """Text that changes when a file is replaced, without reading what may be 200 MB."""
    real = Path(path).resolve()
    status = real.stat()
    return f"{real} {status.st_size} {status.st_mtime_ns}"


class MemoryFile:
    """A file in memory, which needs no writable folder and is not left behind by a killed process.

    It lasts as long as this object does. Other processes of this user can open `path`.
    """

    def __init__(self, content: bytes = b"") -> None:
        descriptor = os.memfd_create("kernelgate")
        weakref.finalize(self, os.close, descriptor)
        self.path = Path("/proc/self/fd").resolve() / str(descriptor)
        self.path.write_bytes(content)
