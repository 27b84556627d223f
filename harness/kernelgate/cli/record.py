"""`kernelgate record`."""

import os
import shlex
import signal
import subprocess
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from kernelgate.device.process import describe_exit
from kernelgate.errors import ConfigError, ToolchainError
from kernelgate.recording.counts import Origin
from kernelgate.recording.folder import is_recording
from kernelgate.recording.format import Caps, read_recording
from kernelgate.recording.save import check_destination
from kernelgate.recording.watch import watch
from kernelgate.report.text import counted
from kernelgate.results.outcome import ExitCode
from kernelgate.systems.config import command_name
from kernelgate.systems.ctest_origins import CtestOrigins

#: A shell's exit code for a command that a signal ended is this plus the signal's number.
_SIGNALLED = 128


def main(arguments: Namespace) -> int:
    command, out = arguments.program, arguments.out
    if not command:
        raise ConfigError("name the command to record: kernelgate record --out DIR -- COMMAND...")
    _require_free(out)
    name, ctest = command_name(command), CtestOrigins(Path.cwd(), os.environ)

    def test_of(origin: Origin) -> str:
        tests = ctest.tests_of(origin)
        return f"{name}::{tests[0]}" if len(tests) == 1 else name

    with watch(Caps()) as watching:
        code = _run(command, watching.environment(os.environ))
        counts = watching.counts()
        for api, why in counts.problems:
            if api == "opencl":
                _say(f"launches may have been missed: {why}")
        # An empty recording must not replace an earlier one.
        launched = any(each.api == "opencl" for each in counts.launches)
        recording = watching.save(out, test_of) if launched else None
    if recording:
        _say(f"{out} holds {len(recording.launches):,} of the command's OpenCL launches")
        for each in recording.omissions:
            _say(f"left out of {each.kernel}: {counted(each.launches, 'call')}, as {each.reason}")
        _say(f"to replay them: kernelgate run --suite {shlex.quote(str(out.absolute()))}")
    else:
        _say("nothing was recorded: no OpenCL launch was seen")
    if code:
        _say(f"the command {describe_exit(code)}")
        return code if code > 0 else _SIGNALLED - code
    return ExitCode.GREEN if recording and recording.launches else ExitCode.ENVIRONMENT


def _require_free(out: Path) -> None:
    """Before the command, which may run for hours."""
    check_destination(out)
    if is_recording(out):
        read_recording(out)  # A file of that name may be the user's own.
    nearest = next(each for each in (out, *out.absolute().parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise ConfigError(f"cannot write the recording to {out}: {nearest} is no writable folder")


def _run(command: Sequence[str], env: Mapping[str, str]) -> int:
    """With this process's input and output. What ran before Ctrl-C or SIGTERM is still saved."""
    try:
        process = subprocess.Popen(command, env=env)
    except OSError as error:
        raise ToolchainError(f"cannot start {command[0]}: {error.strerror}") from None
    # The terminal sends Ctrl-C to the command itself. These stay, so that saving is not cut short.
    signal.signal(signal.SIGINT, lambda number, frame: None)
    signal.signal(signal.SIGTERM, lambda number, frame: process.terminate())
    return process.wait()


def _say(line: str) -> None:
    print(f"kernelgate: {line}", file=sys.stderr)
