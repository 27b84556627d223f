"""Reading and writing `results.json`."""

import json
import lzma
import math
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from kernelgate.config import limits
from kernelgate.config.textfile import read_bytes
from kernelgate.device.accuracy import Accuracy
from kernelgate.errors import ConfigError
from kernelgate.results.model import FORMAT_VERSION, Results

RESULTS_FILE = "results.json"
_XZ_MAGIC = b"\xfd7zXZ\0"

T = TypeVar("T")


def to_json(record: object) -> str:
    """Any of the result classes as one line of ASCII, which also carries invalid Unicode."""
    return json.dumps(record, default=_fields, separators=(",", ":"), allow_nan=False)


def from_plain(kind: type[T], data: object) -> T:
    """The reverse of `to_json`, after `json.loads`. Raises pydantic's `ValidationError`."""
    record: T = _adapter(kind).validate_python(data)  # type: ignore[arg-type]
    return record


def dump_results(results: Results) -> str:
    return to_json(results) + "\n"


def load_results(path: Path) -> Results:
    """Read a results file, which `xz` may have packed, or the one in a run's folder."""
    from pydantic import ValidationError

    file = path / RESULTS_FILE if path.is_dir() else path
    try:
        data = json.loads(_unpacked(read_bytes(file, limits.RESULTS_MEGABYTES)))
    except OSError as error:
        raise ConfigError(f"{file}: cannot read results: {error.strerror}") from None
    except (ValueError, RecursionError, lzma.LZMAError) as error:
        raise ConfigError(f"{file}: not a results file: {error}") from None
    version = data.get("version") if isinstance(data, dict) else None
    if not isinstance(version, int):
        raise ConfigError(f"{file}: not a results file: it has no version")
    if version > FORMAT_VERSION:
        raise ConfigError(
            f"{file}: these results are in format {version}, and this Kernelgate reads up to "
            f"{FORMAT_VERSION}; upgrade Kernelgate"
        )
    try:
        return from_plain(Results, data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise ConfigError(f"{file}: not a results file: {where}: {first['msg']}") from None


def replace_file(path: Path, text: str) -> None:
    """Write so that a reader sees the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # Not the draft's name.
    finally:
        draft.unlink(missing_ok=True)


def save_user_file(path: Path, text: str) -> None:
    """Write a file that the user named. A link stays a link, and a file keeps its permissions."""
    file = Path(os.path.realpath(path))
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        mode = file.stat().st_mode if file.exists() else None
        replace_file(file, text)
        if mode is not None:
            file.chmod(mode)
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from None


def _unpacked(content: bytes) -> bytes:
    if not content.startswith(_XZ_MAGIC):
        return content
    most = limits.RESULTS_MEGABYTES
    unpacker = lzma.LZMADecompressor()
    content = unpacker.decompress(content, most * limits.MEGABYTE + 1)
    if len(content) > most * limits.MEGABYTE:
        raise ValueError(f"unpacked, it is too large: the limit is {most:,} MB")
    if not unpacker.eof:
        raise ValueError("it is cut short")
    return content


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter  # Workers only write, and start sooner without it.

    return TypeAdapter(kind)


def _fields(record: Any) -> dict[str, Any]:
    fields = {name: getattr(record, name) for name in record.__dataclass_fields__}
    if (worst := fields.get("worst_error")) is not None:
        fields["worst_error"] = _finite(worst)
    if isinstance(record, Accuracy):
        fields["worst"] = _finite(record.worst)
        fields["profile"] = [(x, _finite(error)) for x, error in record.profile]
    return fields


def _finite(error: float) -> float:
    """JSON has no infinity."""
    return error if math.isfinite(error) else sys.float_info.max
