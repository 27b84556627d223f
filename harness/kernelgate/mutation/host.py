"""A device process that builds a mutant in place of a file, and soon gives up on a hang."""

import math
import time
from contextlib import suppress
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

_LEAST_SECONDS = 0.01


class _Process(DeviceProcess):
    #: The seconds left for all launches of the present case. Builds do not count.
    patience = math.inf

    def ask(self, stage: str, method: str, *args: Any) -> Any:
        if method != "launch":
            return super().ask(stage, method, *args)
        started = time.monotonic()
        self.tell(stage, method, *args)
        try:
            return self.wait(round(min(self.timeout, max(self.patience, _LEAST_SECONDS)), 2))
        finally:
            self.patience -= time.monotonic() - started
            if self.patience < 0:  # Or a loop of quick launches would never end.
                self.stop()
                raise DeviceTimeout(f"it took far longer than with no mutant while {stage}")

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

    def set_mutant(self, mutant: Mutant | None, file: Path | None = None) -> None:
        """`file` holds its original, unless that is a text that no file has."""
        if self.running:
            self.process.ask("releasing a program", "release", [], list(self._programs))
        self._programs.clear()
        self._mutant, self._file, self.refusal, self.changed = mutant, file, "", {}
        self.breakdown = False

    def begin_case(self) -> None:
        super().begin_case()
        cast(_Process, self.process).patience = self.patience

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
        if not includes.complete or self._file in map(Path.resolve, includes.found):
            return self._file
        for path in includes.found:
            with suppress(OSError):
                if readable(read_kernel(path)) == mutant.text:
                    return path
        return None
