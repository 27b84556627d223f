"""Making a recording from what the layer left. `native/opencl/recorder.h` describes that."""

import hashlib
import json
import os
import posixpath
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from isal import isal_zlib
from pydantic import TypeAdapter

from kernelgate.errors import ConfigError
from kernelgate.recording.counts import (
    LOGS,
    Origin,
    lineage_of,
    read_lines,
    read_tallies,
    read_tests,
)
from kernelgate.recording.folder import CONTENTS, INDEX
from kernelgate.recording.format import (
    FORMAT,
    Argument,
    Caps,
    Content,
    Device,
    Include,
    Index,
    Launch,
    Memory,
    Omission,
    Program,
    Recording,
    Unit,
)

_ARGUMENTS: TypeAdapter[tuple[Argument, ...]] = TypeAdapter(tuple[Argument, ...])
#: The folder that clCompileProgram's headers are given, since they have none.
_HEADERS = "/embedded-headers"
_OWN_FILE = re.compile(rf"{re.escape(INDEX)}|{CONTENTS}(/[0-9a-f]{{64}})?")


def check_destination(folder: Path) -> None:
    """Raises `ConfigError` unless it is absent, empty, or a recording and nothing else."""
    _check_files(folder, folder.rglob("*"))


def _check_files(folder: Path, files: Iterable[Path]) -> None:
    if not folder.exists():
        return
    names = (each.relative_to(folder).as_posix() for each in files)
    is_ours = _OWN_FILE.fullmatch if (folder / INDEX).is_file() else lambda name: False
    if not (folder.is_dir() and all(map(is_ours, names))):
        raise ConfigError(f"{folder} holds something other than a recording: name a new folder")


def save(scratch: Path, folder: Path, caps: Caps, test_of: Callable[[Origin], str]) -> Recording:
    # The program may have written there as it ran. Only a file that is in the way costs its run.
    in_the_way = [folder / INDEX, folder / CONTENTS, *(folder / CONTENTS).rglob("*")]
    _check_files(folder, filter(os.path.lexists, in_the_way))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # An earlier recording stays whole until the new index takes the place of its own.
        with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as draft:
            contents = _Contents(scratch / CONTENTS, Path(draft))
            launches = tuple(_launches(scratch, contents, test_of))
            omissions = tuple(_omissions(scratch, caps, test_of))
            index = asdict(Index(FORMAT, caps, launches, omissions))
            Path(draft, INDEX).write_text(json.dumps(index, separators=(",", ":")))
            (folder / CONTENTS).mkdir(exist_ok=True)
            names = {each.sha256 for each in contents.stored.values()}
            for name in names:
                Path(draft, name).replace(folder / CONTENTS / name)
            Path(draft, INDEX).replace(folder / INDEX)
        for each in (folder / CONTENTS).iterdir():
            if each.name not in names:
                each.unlink()
    except OSError as error:
        raise ConfigError(f"cannot write the recording {folder}: {error.strerror}") from None
    return Recording(folder, caps, launches, omissions)


class _Contents:
    """Compresses each of the layer's contents when a launch first refers to it."""

    def __init__(self, raw: Path, folder: Path) -> None:
        self._raw, self._folder = raw, folder
        self._programs: dict[str, Program] = {}
        self.stored: dict[str, Content] = {}

    def content(self, digest: str) -> Content:
        if digest not in self.stored:
            data = (self._raw / digest).read_bytes()
            content = self.stored[digest] = Content(hashlib.sha256(data).hexdigest(), len(data))
            # ISA-L writes zlib's format, six times as fast.
            (self._folder / content.sha256).write_bytes(isal_zlib.compress(data, 1))
        return self.stored[digest]

    def program(self, digest: str) -> Program:
        if digest not in self._programs:
            described = json.loads(os.fsdecode((self._raw / digest).read_bytes()))
            if "parts" in described:
                units = [unit for part in described["parts"] for unit in self.program(part).units]
                program = Program(tuple(units), tuple(described["options"].split()))
            else:
                program = Program((self._unit(described),))
            self._programs[digest] = program
        return self._programs[digest]

    def _unit(self, described: Any) -> Unit:
        # Of two headers with one name, OpenCL takes the first.
        headers = {
            posixpath.normpath(posixpath.join(_HEADERS, name)): digest
            for name, digest in reversed(described["headers"])
        }
        files = {**dict(described["includes"]), **headers}
        # Without files the folders mean nothing, and would set equal programs apart.
        folders = [*([_HEADERS] if headers else []), *(described["include_dirs"] if files else [])]
        return Unit(
            self.content(described["source"]),
            tuple(described["options"]),
            tuple(dict.fromkeys(folders)),
            tuple(Include(path, self.content(digest)) for path, digest in files.items()),
        )


def _accepted_launches(scratch: Path) -> Iterator[tuple[Origin, Any]]:
    tests = read_tests(scratch)
    for path in (scratch / LOGS).glob("*.launches"):
        log = path.with_suffix(".log")
        lineage = lineage_of(read_lines(log) if log.exists() else [])
        launches: list[Any] = []
        for line in read_lines(path):
            if "kernel" in line:
                launches.append(line)
            elif launches:
                launches[-1].update(line)
        for each in launches:
            if "refused" not in each:
                yield Origin(tests.get(each["mark"]), lineage), each


def _launches(
    scratch: Path, contents: _Contents, test_of: Callable[[Origin], str]
) -> Iterator[Launch]:
    seen: set[Launch] = set()
    numbers: Counter[tuple[str, str]] = Counter()
    for origin, line in sorted(_accepted_launches(scratch), key=lambda each: each[1]["time"]):
        launch = Launch(
            test=test_of(origin),
            kernel=line["kernel"],
            number=0,
            device=Device(*line["device"]),
            program=contents.program(line["program"]),
            global_size=tuple(line["global_size"]),
            local_size=tuple(line["local_size"]) or None,
            global_offset=tuple(line["global_offset"] or [0] * len(line["global_size"])),
            arguments=_ARGUMENTS.validate_python(line["arguments"]),
            memory=tuple(Memory(contents.content(each), None) for each in line["before"]),
        )
        if launch in seen:  # Another process of the same test made it too.
            continue
        seen.add(launch)
        if "after" in line:
            pairs = zip(launch.memory, map(contents.content, line["after"]), strict=True)
            launch = replace(launch, memory=tuple(Memory(old.before, new) for old, new in pairs))
        numbers[launch.test, launch.kernel] += 1
        yield replace(launch, number=numbers[launch.test, launch.kernel])


def _omissions(scratch: Path, caps: Caps, test_of: Callable[[Origin], str]) -> Iterator[Omission]:
    capped = {
        "cap:launches_per_kernel": "a test's launches of one kernel are sampled, up to a cap of "
        f"{caps.launches_per_kernel}",
        "cap:launch_size": f"its buffers exceed the cap of {_size(caps.launch_size)} for a launch",
        "cap:total_size": f"the recording is near its cap of {_size(caps.total_size)}",
    }
    totals: Counter[tuple[str, str, str]] = Counter()
    for each in read_tallies(scratch):
        if each.kind == "omitted" and each.value:
            totals[test_of(each.origin), each.kernel, each.detail] += each.value
    for (test, kernel, reason), launches in sorted(totals.items()):
        yield Omission(test, kernel, capped.get(reason, reason), launches, reason in capped)


def _size(size: int) -> str:
    return f"{size // 2**20} MiB" if size % 2**20 == 0 else f"{size} bytes"
