"""Which of ctest's tests a process belongs to.

ctest tells a test nothing of its name, and under `-j` several run at once. So the process that
ctest started is looked up among the commands that ctest lists.
"""

import json
import os
import shlex
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

from kernelgate.recording.counts import Command, Origin

_TEST_FILE = "CTestTestfile.cmake"
_LISTING_SECONDS = 300


@dataclass(frozen=True)
class _Test:
    name: str
    command: tuple[str, ...]
    folder: str


class CtestOrigins:
    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        """`folder` and `env` are those of the command, which is ctest or starts it."""
        self._folder = folder
        self._env = env
        self._listed: dict[tuple[str, Path, str], list[_Test]] = {}
        self._found: dict[tuple[Command, Command], list[str]] = {}

    def tests_of(self, origin: Origin) -> list[str]:
        """The names of the tests that it may be from. Empty if it may be from any."""
        lineage = origin.lineage
        for depth in range(len(lineage) - 1, 0, -1):  # A test may itself start ctest.
            ctest, started = pair = lineage[depth], lineage[depth - 1]
            if ctest.arguments and PurePath(ctest.arguments[0]).name == "ctest":
                if pair not in self._found:
                    self._found[pair] = _matching(self._tests(ctest, started), started)
                return self._found[pair]
        return []

    def _tests(self, ctest: Command, started: Command) -> list[_Test]:
        # ctest changes its folder as it runs, so that is only a lead.
        given = _value(ctest.arguments, "--test-dir")
        leads = [self._folder / given] if given else []
        leads += [Path(each.folder) for each in (ctest, started) if each.folder]
        for lead in leads:
            if tops := [each for each in (lead, *lead.parents) if (each / _TEST_FILE).is_file()]:
                top = lead if given and lead is leads[0] and lead in tops else tops[-1]
                key = ctest.arguments[0], top, _value(ctest.arguments, "-C", "--build-config")
                if key not in self._listed:
                    self._listed[key] = self._list(*key)
                return self._listed[key]
        return []

    def _list(self, ctest: str, top: Path, configuration: str) -> list[_Test]:
        """From a scratch folder, since ctest would replace the logs of the run in `top`."""
        command = [ctest, "--show-only=json-v1", *(["-C", configuration] if configuration else [])]
        with (
            suppress(OSError, ValueError, LookupError, subprocess.SubprocessError),
            tempfile.TemporaryDirectory(prefix="kernelgate-") as scratch,
        ):
            (Path(scratch) / _TEST_FILE).write_bytes(b"subdirs([==[%s]==])" % bytes(top))
            listing = subprocess.check_output(
                command,
                cwd=scratch,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_LISTING_SECONDS,
            )
            tests = []
            for test in json.loads(listing)["tests"]:
                properties = {each["name"]: each["value"] for each in test.get("properties", ())}
                folder = os.path.realpath(properties.get("WORKING_DIRECTORY", top))
                name = " ".join(test["name"].split())
                tests.append(_Test(name, tuple(test.get("command", ())), folder))
            return tests
        return []


def _value(arguments: Sequence[str], *flags: str) -> str:
    for word, following in zip(arguments, [*arguments[1:], ""], strict=True):
        flag, equals, value = word.partition("=")
        if flag in flags:
            return value if equals else following
    return ""


def _matching(tests: Sequence[_Test], process: Command) -> list[str]:
    """The process may have replaced the test's command, as `env` and `sh -c` do."""
    running = process.arguments
    rules: list[Callable[[tuple[str, ...]], bool]] = [
        lambda command: command == running,
        lambda command: _ends_with(running, command),  # A script, behind its interpreter.
        lambda command: _ends_with(command, running) or _ends_with(_words(command[-1]), running),
    ]
    for rule in rules:
        if found := [test for test in tests if test.command and rule(test.command)]:
            found = [test for test in found if test.folder == process.folder] or found
            uses = Counter(test.name for test in tests)
            return [test.name for test in found] if all(uses[t.name] == 1 for t in found) else []
    return []


def _ends_with(words: tuple[str, ...], end: tuple[str, ...]) -> bool:
    return bool(end) and words[-len(end) :] == end


def _words(script: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(script))
    except ValueError:
        return ()
