"""Compiled programs, kept on disk between runs.

The cache is only ever a short cut: an entry that is missing, damaged or unwritable costs a build.
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from kernelgate.toolchain.eviction import evict
from kernelgate.toolchain.includes import find_includes, fingerprint
from kernelgate.toolchain.locks import first_or_after
from kernelgate.toolchain.source import Parameter, ParameterKind, Source

#: What a build gives: the binary, and what is known about it, as JSON can hold it.
Entry = tuple[bytes, Mapping[str, Any]]

T = TypeVar("T")

_DIGEST_SIZE = hashlib.sha256().digest_size
#: The least time between two measurements of a cache that is being filled.
_EVICTION_SECONDS = 60


def cache_folder() -> Path:
    chosen = os.environ.get("KERNELGATE_CACHE_DIR")
    return Path(chosen) if chosen else platformdirs.user_cache_path("kernelgate")


def lock_file(*names: object) -> Path:
    digest = hashlib.sha256(ascii(names).encode()).hexdigest()
    return cache_folder().absolute() / "locks" / digest


def cached(
    backend: str, key: Sequence[str], build: Callable[[], Entry], source: Source | None = None
) -> Entry:
    """What `build` gives. `key` names all it depends on except Kernelgate and `source`."""
    if source:
        includes = find_includes(source)
        if source.overlay or not includes.complete:
            return build()
        key = [*key, includes.fingerprint(source)]
    name = hashlib.sha256(json.dumps([_own_code(backend), *key]).encode()).hexdigest()
    path = cache_folder() / backend / name
    if entry := _use(path):
        return entry
    with first_or_after(lock_file(name)):
        if entry := _use(path):
            return entry
        binary, details = build()
        if source and fingerprint(source) != key[-1]:  # A header was saved during the build.
            return binary, details
        with suppress(OSError):
            _write(path, json.dumps(details).encode() + b"\n" + binary)
    evict(cache_folder(), _EVICTION_SECONDS)
    return binary, details


def cached_translation(
    backend: str,
    key: Sequence[str],
    source: Source,
    translate: Callable[[], T],
    build: Callable[[T], Entry],
) -> Entry:
    """Like `cached`, but a source whose includes only the preprocessor can find is kept too."""
    if source.overlay or find_includes(source).complete:
        return cached(backend, key, lambda: build(translate()), source)
    translation = translate()
    return cached(backend, [*key, ascii(translation), *source.options], lambda: build(translation))


def with_files_read(entry: Entry, files: Iterable[str | Path]) -> Entry:
    """The entry lasts only while these stay as they are. It is for a compiler's own search path."""
    return entry[0], {**entry[1], "read": {str(each): _stamp(each) for each in files}}


def _use(path: Path) -> Entry | None:
    if not ((entry := _read(path)) and _is_current(entry)):
        return None
    with suppress(OSError):
        os.utime(path)  # Eviction goes by this time, which archives of the cache keep too.
    return entry


def _is_current(entry: Entry) -> bool:
    return all(_stamp(path) == stamp for path, stamp in entry[1].get("read", {}).items())


def _stamp(path: str | Path) -> str:
    try:
        status = Path(path).stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def load_parameters(stored: Sequence[Mapping[str, Any]]) -> tuple[Parameter, ...]:
    """The parameters that `asdict` put into an entry."""
    return tuple(Parameter(**{**each, "kind": ParameterKind(each["kind"])}) for each in stored)


def _read(path: Path) -> Entry | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    digest, body = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
    if hashlib.sha256(body).digest() != digest:
        return None
    details, _, binary = body.partition(b"\n")
    return binary, json.loads(details)


def _write(path: Path, body: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".part")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(hashlib.sha256(body).digest() + body)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@cache
def _own_code(backend: str) -> str:
    """A hash of the translator, the headers and the backend: a version number misses edits."""
    here = Path(__file__).parent
    backends = here.parent / "backends"
    files = [*here.rglob("*"), *backends.glob("*.py"), *(backends / backend).rglob("*")]
    digest = hashlib.sha256()
    for file in sorted(files):
        if file.is_file() and "__pycache__" not in file.parts:
            digest.update(file.name.encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()
