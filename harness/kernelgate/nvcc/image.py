"""The blob that a host object embeds for its device code. native/modules.cpp reads it."""

import json
import os
import struct
from dataclasses import asdict, replace
from pathlib import Path

from kernelgate.backends.llvm.compiled import Compiled
from kernelgate.backends.llvm.ir import LOCAL_TAG
from kernelgate.nvcc import counts
from kernelgate.nvcc.settings import VARIABLE, Settings
from kernelgate.toolchain.elf import read_symbols
from kernelgate.toolchain.source import Language, Source

#: A mark, and the sizes of the three parts: a table in text, the library, and JSON for `unpack`.
_HEADER = struct.Struct("<8s3Q")
_MARK = b"kgimage1"


def pack(compiled: Compiled, source: Source, settings: Settings) -> bytes:
    details = {
        "compiled": {**asdict(replace(compiled, counters=None)), "image": None},
        "text": source.text,
        "path": source.path and str(source.path.absolute()),
    }
    rows = _rows(compiled, settings)
    if (counters := compiled.counters) or compiled.kernels:
        name = "a device link" if str(source.path) == os.devnull else source.name
        rows.append(
            ("counters", counters.size if counters else 0, 0, counts.description(counters, name))
        )
    table = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    parts = (table.encode() + b"\0", compiled.image, json.dumps(details).encode())
    return _HEADER.pack(_MARK, *map(len, parts)) + b"".join(parts)


def unpack(blob: bytes) -> tuple[Compiled, Source]:
    _, table_size, image_size, _ = _HEADER.unpack_from(blob)
    start = _HEADER.size + table_size
    details = json.loads(blob[start + image_size :])
    del details["compiled"]["image"]
    compiled = Compiled.from_entry((blob[start : start + image_size], details["compiled"]))
    return compiled, Source(
        details["text"], Language.CUDA, details["path"] and Path(details["path"])
    )


def _rows(compiled: Compiled, settings: Settings) -> list[tuple[str, int, int, str]]:
    """A kind, two numbers and a text. A `local` belongs to the last `kernel`, or to all."""
    rows = [("settings", 0, 0, settings.to_json())]
    # By hand, the variable may spell the same settings in another way.
    rows += [("settings", 0, 0, os.environ.get(VARIABLE, "").replace("\n", " ") or "-")]
    rows += [("symbol", s.offset, s.size, s.name) for s in read_symbols(compiled.image) if s.size]
    rows += [
        ("checked", number, int(LOCAL_TAG in name), name)
        for number, name in enumerate(compiled.variables)
    ]
    rows += [("writable", *span, name) for name, span in compiled.symbols.items()]
    rows += [("local", *span, "-") for span in compiled.local_variables]
    for name, kernel in compiled.kernels.items():
        rows.append(("kernel", len(kernel.parameters), kernel.max_group_size or 0, name))
        rows += [("local", *span, "-") for span in kernel.local_variables]
    return rows
