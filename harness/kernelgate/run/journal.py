"""Finished cases, written down as they come, so that `--resume` can go on after `kill -9`.

The first line says which run it is. Each further line is one `FinishedCase`.
"""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import kernelgate
from kernelgate.device.dependencies import ABSENT, Dependencies, hash_file
from kernelgate.errors import ConfigError
from kernelgate.results.file import from_plain, replace_file, to_json
from kernelgate.results.folder import JOURNAL_FILE
from kernelgate.results.model import Case, Status
from kernelgate.run.messages import FinishedCase
from kernelgate.run.plan import Plan
from kernelgate.run.targets import probe_targets


class Journal:
    def __init__(self, out: Path, plan: Plan) -> None:
        self._file = out / JOURNAL_FILE
        self._identity = _identity(plan)
        #: With another of these, the same names may lead to other files.
        self._place = ascii([str(plan.root), str(Path.cwd()), sys.prefix, os.getenv("PYTHONPATH")])
        self._targets = plan.matrix.targets

    def read(self) -> list[FinishedCase]:
        """The cases that an earlier run of the same plan finished, and that still hold."""
        try:
            header, *lines = self._file.read_text(errors="replace").split("\n")
            theirs = dict(json.loads(header))
        except FileNotFoundError:
            return []
        except (ValueError, TypeError):
            raise ConfigError(f"{self._file} is damaged; run without --resume") from None
        for what, ours in self._identity.items():
            if theirs.get(what, "") != ours:
                raise ConfigError(
                    f"cannot resume: the run in {self._file.parent} had another {what}"
                    f" ({theirs.get(what)}, now {ours}); repeat its command, or drop --resume"
                )
        if theirs.get("place") != self._place:
            return []
        messages = list(filter(None, map(_parse, lines)))
        replaced = self._replaced_devices(messages)
        return list(
            _unchanged(
                messages,
                lambda case: case.status is not Status.NOT_RUN and case.target not in replaced,
            )
        )

    def _replaced_devices(self, messages: list[FinishedCase]) -> set[str]:
        """The targets that now have another device or driver than any that ran their cases."""
        then = [each.target for each in messages if each.target and each.target.device]
        names = {record.name for record in then}
        return {
            now.name
            for now in probe_targets([target for target in self._targets if target.name in names])
            if now.device
            and not any((old.name, old.device) == (now.name, now.device) for old in then)
        }

    def begin(self, kept: list[FinishedCase]) -> None:
        lines = [json.dumps(self._identity | {"place": self._place}), *map(to_json, kept)]
        replace_file(self._file, "".join(f"{line}\n" for line in lines))

    def add(self, message: FinishedCase) -> None:
        with self._file.open("a") as file:
            file.write(f"{to_json(message)}\n")


def _unchanged(
    messages: list[FinishedCase], wanted: Callable[[Case], bool]
) -> Iterator[FinishedCase]:
    """The wanted cases whose files are all as they were."""
    hash_now = cache(hash_file)

    def holds(files: dict[str, str]) -> bool:
        return all(hash_now(path) == then for path, then in files.items())

    outdated: set[str] = set()
    # What a process had read for a case that is dropped still holds for its next one.
    handed_on: dict[str, Dependencies] = {}
    for message in messages:
        record = message.dependencies
        if not record or record.process in outdated:
            continue
        if not holds(record.read):
            outdated.add(record.process)
            continue
        if earlier := handed_on.pop(record.process, None):
            read, project = earlier.read | record.read, earlier.project | record.project
            record = replace(record, read=read, project=project)
        if wanted(message.case) and holds(record.built):
            yield replace(message, dependencies=record)
        else:
            hashes = set(record.read.values()) - {ABSENT}
            project = {name: each for name, each in record.project.items() if each in hashes}
            handed_on[record.process] = replace(record, project=project)


def _parse(line: str) -> FinishedCase | None:
    try:
        return from_plain(FinishedCase, json.loads(line))
    except ValueError:  # Cut short by the kill. Its case is run again.
        return None


def _build_flags(plan: Plan) -> str:
    files = [each for suite in plan.matrix.suites for each in suite.kernels]
    return hashlib.sha256(ascii(files).encode()).hexdigest()[:16] if files else ""


def _identity(plan: Plan) -> dict[str, str]:
    selection = plan.selection
    return {
        "Kernelgate version": kernelgate.__version__,
        "config": plan.matrix.digest,
        "list of targets": ", ".join(target.name for target in plan.matrix.targets),
        "list of systems": ", ".join(system.name for system in plan.matrix.systems),
        "suite source": plan.suites_hash,
        "-k": repr(selection.keyword),
        "--case": repr(sorted(selection.cases)),
        "command": " ".join(selection.command),
        **({"set of build flags": flags} if (flags := _build_flags(plan)) else {}),
        **({"--coverage": "on"} if plan.matrix.coverage else {}),
        "level": plan.level,
        "seed": str(plan.seed),
        "shard": str(plan.shard or "none"),
        "--repeat": str(plan.policy.repeat),
        "set of known failures": plan.known_hash,
    }
