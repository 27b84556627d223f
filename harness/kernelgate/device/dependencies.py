"""The one record of what a case depended on: its builds' files, and all that Python had read.

Python keeps what it reads, in modules, caches and fixtures. So a case depends on every file that
its process had imported or opened by the time that it ended.
"""

import hashlib
import os
import re
import sys
import sysconfig
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from kernelgate.errors import KernelgateError
from kernelgate.toolchain.compiler import find_preprocessor
from kernelgate.toolchain.dialect.preprocess import files_read
from kernelgate.toolchain.includes import Includes
from kernelgate.toolchain.source import Source

#: In place of a hash: there was no such file.
ABSENT = "absent"
#: In place of a hash: a change cannot be ruled out.
UNKNOWN = "unknown"

_OURS = f"{Path(__file__).parents[1]}/"
_STANDARD = f"{sysconfig.get_path('stdlib')}/"
_INSTALLED = re.compile(r".*/(?:site|dist)-packages/(([^/]+).*)")
_BINARY = re.compile(r"\.so(?:\.\d+)*$")
_BYTECODE = re.compile(r"/__pycache__/([^./]+)[^/]*\.pyc$")
_KERNEL = re.compile(rb"(?:kernel|__global__)\s+void\s+(\w+)")
_INCLUDE = re.compile(rb'#include\b|#\s+include\s*\\?["<]|__has_include')
_TEXT_BYTES = 8 << 20
_SPAWNING = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork")
_EVENTS = frozenset({"open", "ctypes.dlopen", "os.rename", *_SPAWNING})


@dataclass(frozen=True)
class Dependencies:
    """Each dictionary gives files' hashes."""

    #: What this case's builds read or looked for, by absolute path.
    built: dict[str, str] = field(default_factory=dict)
    #: What its process has read since its last case. It holds for that process's later cases too.
    read: dict[str, str] = field(default_factory=dict)
    process: str = ""
    #: Those of both that belong to the project, by names that are the same on every machine.
    project: dict[str, str] = field(default_factory=dict)


def hash_file(path: str) -> str:
    try:
        status = Path(path).stat()
        if not Path(path).is_file():
            return ABSENT
        if _BINARY.search(path):  # A library may have gigabytes, and is never compared in a merge.
            return f"{status.st_size}@{status.st_mtime_ns}"
        with Path(path).open("rb") as file:
            if status.st_size <= _TEXT_BYTES:
                return _hash(file.read())
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except (OSError, ValueError):
        return ABSENT


def _hash(content: bytes | None) -> str:
    if content is None:
        return ABSENT
    if len(content) <= _TEXT_BYTES and b"\0" not in content:  # Git may change line endings.
        content = content.replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()[:16]


def files_of_build(source: Source, includes: Includes) -> dict[str, str]:
    files = {str(path): _hash(content) for path, content in includes.files.items()}
    paths = [str(source.path)] if source.path else []
    if not includes.complete:
        files["files that a macro or an option names"] = UNKNOWN
        with suppress(KernelgateError):  # The build itself reports a broken compiler.
            paths += files_read(source, find_preprocessor())
    return files | {path: hash_file(path) for path in paths if not path.startswith(_OURS)}


class Reads:
    """What one Python process has read, and the record of each case that it runs."""

    def __init__(self) -> None:
        self._process = os.urandom(8).hex()
        self._hashes: dict[str, str] = {}
        self._new: dict[str, str] = {}
        #: What the process made itself follows from what it read.
        self._written: set[str] = set()
        self._modules: set[str] = set()
        self._last_modules: list[str] = []
        #: The files that hold the text of each kernel.
        self._holders: dict[bytes, set[str]] = {}
        self._kernel_packages: set[str] = set()
        self._busy = threading.local()

    def note_read(self, path: str) -> bytes:
        """Gives the text of a file that is new to the record."""
        path = _BYTECODE.sub(r"/\1.py", path)  # Python may open only that, and not the source.
        if path in self._hashes or path in self._written or _is_ignored(path):
            return b""
        content = b""
        with suppress(OSError, ValueError):
            file = Path(path)
            if file.is_file() and not _BINARY.search(path) and file.stat().st_size <= _TEXT_BYTES:
                content = file.read_bytes()
        self._hashes[path] = self._new[path] = _hash(content) if content else hash_file(path)
        if b"void" in content:
            for name in _KERNEL.findall(content):
                self._holders.setdefault(name, set()).add(path)
        return content

    def note_foreign_read(self, path: str) -> None:
        """For a process that calls its compilers itself, so that their reads go unseen."""
        content = self.note_read(path)
        if _INSTALLED.match(path):
            unseen = bool(_KERNEL.search(content) and _INCLUDE.search(content))
        else:
            unseen = bool(_BINARY.search(path) or _INCLUDE.search(content))
        if unseen and not _is_ignored(path):
            self.note_unseen("what native code or a compiler read")

    def note_written(self, path: str) -> None:
        self._written.add(path)

    def note_unseen(self, what: str) -> None:
        self._new[what] = UNKNOWN

    def take(
        self, root: Path, built: Mapping[str, str], sources: Iterable[Source] = ()
    ) -> Dependencies:
        """The record of the case that has just ended. Names in a merge start from `root`."""
        built = {path: each for path, each in built.items() if path not in self._written}
        read, self._new = self._new, {}
        kernels = {path: each for path, each in built.items() if each != ABSENT}
        for source in sources:
            for name in _KERNEL.findall(source.text.encode(errors="replace")):
                holders = self._holders.get(name, set()) if not source.path else ()
                kernels |= {path: self._hashes[path] for path in holders}
        packages = {match[2] for path in kernels if (match := _INSTALLED.match(path))}
        candidates = read if packages <= self._kernel_packages else self._hashes
        self._kernel_packages |= packages
        present = {path: each for path, each in candidates.items() if each != ABSENT}
        project = {
            name: each
            for path, each in (present | built | kernels).items()
            if each != UNKNOWN and path not in self._written
            if (name := self._name(path, root, path in kernels))
        }
        return Dependencies(built, read, self._process, project)

    def _name(self, path: str, root: Path, is_kernel: bool) -> str:
        """Empty for a file that may rightly differ between machines."""
        if path.startswith(_OURS) or _BINARY.search(path):
            return ""
        if installed := _INSTALLED.match(path):
            return f"import:{installed[1]}" if installed[2] in self._kernel_packages else ""
        return _name_in_project(path, root, is_kernel)

    def note_modules(self) -> None:
        if (names := list(sys.modules)) == self._last_modules:  # Quicker than comparing sets.
            return
        self._last_modules, self._busy.now = names, True
        try:
            for name in set(names) - self._modules:
                self._modules.add(name)
                # Not `getattr`, which would make a lazy module load.
                with suppress(AttributeError, KeyError):
                    file = object.__getattribute__(sys.modules[name], "__dict__")["__file__"]
                    if isinstance(file, str) and not _is_ignored(file):
                        self.note_read(_absolute(file))
                        self._note_shadows(name)
        finally:
            self._busy.now = False

    def _note_shadows(self, module: str) -> None:
        """A new file earlier on the search path would be imported in the module's place."""
        for folder in (Path(each).absolute() for each in sys.path if "." not in module):
            for path in (f"{folder}/{module}.py", f"{folder}/{module}/__init__.py"):
                if not _INSTALLED.match(path) and not os.path.lexists(path):
                    self.note_read(path)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and not getattr(self._busy, "now", False):
            self._busy.now = True
            try:
                self._note_event(event, arguments)
            except (OSError, ValueError):  # The call itself is about to say so.
                pass
            finally:
                self._busy.now = False

    def _note_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _SPAWNING:
            caller = _caller()
            if not (caller.startswith(_OURS) or _INSTALLED.match(caller)):
                self.note_unseen("what another program read")
            return
        if not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        path = _absolute(arguments[0])
        flags = arguments[2] if event == "open" else 0
        if event == "os.rename" and path in self._written:
            self.note_written(_absolute(arguments[1]))
        elif flags & (os.O_TRUNC | os.O_EXCL):
            self.note_written(path)
        elif flags & os.O_WRONLY or path in self._hashes or _is_ignored(path):
            return
        # The kernel files that Kernelgate reads count only for the case that builds them.
        elif not (_caller().startswith(_OURS) and os.path.lexists(path)):
            self.note_read(path)


@cache
def watch_this_process() -> Reads:
    reads = Reads()
    sys.addaudithook(reads.audit)
    return reads


def _absolute(name: Any) -> str:
    return str(Path(os.fsdecode(name)).absolute())


def _caller() -> str:
    """The file of the nearest code that is not Python's own."""
    frame: Any = sys._getframe(3)
    while frame and _is_standard(frame.f_code.co_filename):
        frame = frame.f_back
    return str(frame.f_code.co_filename) if frame else _OURS


def _is_standard(path: str) -> bool:
    return path.startswith(("<frozen", _STANDARD)) and not _INSTALLED.match(path)


def _is_ignored(path: str) -> bool:
    elsewhere = path.startswith((_OURS, "/proc/", "/sys/"))
    return elsewhere or "/.pytest_cache/" in path or _is_standard(path)


@cache
def _name_in_project(path: str, root: Path, is_kernel: bool) -> str:
    file = Path(os.path.normpath(path))
    checkout = next((each for each in (root, *root.parents) if (each / ".git").exists()), root)
    if file.is_relative_to(checkout):
        # Tools keep their caches in hidden folders.
        hidden = any(part.startswith(".") for part in file.relative_to(checkout).parts)
        return os.path.relpath(file, root) if is_kernel or not hidden else ""
    if not file.exists():
        return ""
    folders = [Path(each) for each in sys.path if each and file.is_relative_to(each)]
    if folders:
        return f"import:{file.relative_to(max(folders))}"
    return os.path.relpath(file, root) if is_kernel or file.suffix == ".py" else ""
