"""A device process that builds a mutant in place of a file, and soon gives up on a hang."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from kernelgate.config.model import Target
from kernelgate.config.textfile import read_kernel
from kernelgate.device.host import DeviceHost
from kernelgate.device.messages import Built
from kernelgate.device.process import DeviceProcess
from kernelgate.errors import (
    BuildError,
    DeviceCrash,
    DeviceTimeout,
    SanitizerFinding,
    ToolchainError,
)
from kernelgate.mutation.mutants import Mutant, readable
from kernelgate.toolchain.compiler import MemoryFile
from kernelgate.toolchain.includes import find_includes
from kernelgate.toolchain.source import Overlay, Source


class _Process(DeviceProcess):
    #: The seconds that the present case's launches may take in all, and that they have taken.
    patience, spent = math.inf, 0.0

    def ask(self, stage: str, method: str, *args: Any) -> Any:
        if method != "launch":
            return super().ask(stage, method, *args)
        started, left = time.monotonic(), self.patience - self.spent
        if left <= 0:  # Or a loop of quick launches would never end.
            raise DeviceTimeout(f"no end after {self.patience:.3g} s of launches while {stage}")
        self.tell(stage, method, *args)
        try:
            return self.wait(min(self.timeout, round(left + 0.005, 2)))
        finally:
            self.spent += time.monotonic() - started

    def _is_spoilt_by(self, answer: object) -> bool:
        """A check stops an access before it does harm, and a restart costs more than a mutant."""
        return super()._is_spoilt_by(answer) and not isinstance(answer, SanitizerFinding)


class MutantHost(DeviceHost):
    process_type = _Process

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        #: The seconds that the next case may spend in its launches.
        self.patience = math.inf
        #: Why the mutant did not build, if it did not.
        self.refusal = ""
        #: Whether the machine kept it from building.
        self.breakdown = False
        #: The keys of the present case's programs.
        self.built: set[str] = set()
        #: For each program that has been built, whether the mutant changed its code.
        self.changed: dict[str, bool] = {}
        self._mutant: Mutant | None = None
        self._file: Path | None = None
        self._stand_in = MemoryFile()
        self._original_hashes: dict[str, str | None] = {}

    def set_mutant(self, mutant: Mutant, file: Path | None) -> None:
        """`file` holds its original, unless that is a text that no file has."""
        self._forget_programs()
        self._mutant, self._file, self.refusal, self.changed = mutant, file, "", {}
        self.breakdown = False

    @contextmanager
    def unmutated(self) -> Iterator[None]:
        kept = self._mutant, self.changed, self.built
        self._forget_programs()
        self._mutant, self.changed = None, {}
        yield
        self._forget_programs()
        self._mutant, self.changed, self.built = kept

    def _forget_programs(self) -> None:
        if self.running:
            self.process.ask("releasing a program", "release", [], list(self._programs))
        self._programs.clear()

    def begin_case(self) -> None:
        super().begin_case()
        process = cast(_Process, self.process)
        process.patience, process.spent = self.patience, 0.0

    @property
    def launch_seconds(self) -> float:
        """Of the last case."""
        return cast(_Process, self._process).spent

    def build(self, key: str, source: Source) -> Built:
        self.built.add(key)
        try:
            return self._build(key, source)
        except ToolchainError:
            self.breakdown = True
            raise

    def _build(self, key: str, source: Source) -> Built:
        if self.running and key in self._programs:
            return super().build(key, source)
        if not (mutated := self._mutated(source)):
            self.changed[key] = False
            return super().build(key, source)
        original = self._original_hash(key, source)
        try:
            built = super().build(key, mutated)
        except (BuildError, DeviceCrash, DeviceTimeout) as error:
            self.refusal = str(error)
            raise
        self.changed[key] = original is None or self._hash(key) != original
        return built

    def _original_hash(self, key: str, source: Source) -> str | None:
        """Raises `BuildError` for a program that its test expects not to build."""
        if key not in self._original_hashes:
            try:
                self.process.ask(f"building {source.name}", "build", key, source)
                self._original_hashes[key] = self._hash(key)
            except BuildError:
                self.changed[key] = False
                raise
        return self._original_hashes[key]

    def _hash(self, key: str) -> str | None:
        return cast(str | None, self.process.ask("hashing a program", "code_hash", key))

    def _mutated(self, source: Source) -> Source | None:
        """None if the mutant's file is no part of the source."""
        if not (mutant := self._mutant):
            return None
        # By its text, since a test may read the file itself, and a replay builds a copy.
        result = replace(source, text=mutant.applied_to(source.text))
        if prelude := source.prelude:
            result = replace(result, prelude=replace(prelude, text=mutant.applied_to(prelude.text)))
        if header := self._header(mutant, source):
            text = mutant.applied_to(read_kernel(header))
            self._stand_in.path.write_bytes(text.encode(errors="surrogateescape"))
        elif result == source:
            return None
        return replace(result, overlay=Overlay(header, self._stand_in.path))

    def _header(self, mutant: Mutant, source: Source) -> Path | None:
        includes = find_includes(source)
        if not includes.complete or self._file in [each.resolve() for each in includes.found]:
            return self._file
        for path in includes.found:
            with suppress(OSError):
                if readable(read_kernel(path)) == mutant.text:
                    return path
        return None
