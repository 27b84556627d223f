"""Following the count logs as they grow, so that a test's count costs the same in a long suite."""

import json
import os
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from kernelgate.recording.counts import COMPLETE, LOGS

_COUNTER_BYTES = 8


class Follower:
    def __init__(self, folder: Path) -> None:
        #: The APIs for which some process has loaded the counting library.
        self.watched: set[str] = set()
        self._doubted: set[str] = set()
        self._folder = folder
        self._bytes_read: Counter[str] = Counter()
        #: By a test's mark: the file and slot of each of its counters, with its API and device.
        self._counters: dict[int, list[tuple[Path, int, str, str]]] = defaultdict(list)

    def take(self, mark: int) -> Counter[tuple[str, str]]:
        """The launches of a test that has ended, by API and device."""
        for log in (self._folder / LOGS).glob("*.log"):
            for kind, *fields in self._new_lines(log):
                if kind == "launch":
                    slot, its_mark, api, _, device = fields
                    self._counters[its_mark].append((log.with_suffix(""), slot, api, device))
                elif kind == "problem":
                    self._doubted.add(fields[2])
                elif kind == "watching":
                    self.watched.add(fields[2])
        launches: Counter[tuple[str, str]] = Counter()
        for file, slot, api, device in self._counters.pop(mark, ()):
            with file.open("rb", buffering=0) as counters:
                counters.seek(slot * _COUNTER_BYTES)
                launches[api, device] += int.from_bytes(
                    counters.read(_COUNTER_BYTES), sys.byteorder
                )
        return launches

    def may_have_missed(self, api: str) -> bool:
        return api in self._doubted or not (self._folder / COMPLETE).exists()

    def _new_lines(self, log: Path) -> list[Any]:
        if log.stat().st_size == self._bytes_read[log.name]:
            return []
        with log.open("rb") as file:
            file.seek(self._bytes_read[log.name])
            *whole, _ = file.read().split(b"\n")
        self._bytes_read[log.name] += sum(len(line) + 1 for line in whole)
        return [json.loads(os.fsdecode(line)) for line in whole]
