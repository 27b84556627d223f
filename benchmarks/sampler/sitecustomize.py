"""Lays each Python process's CPU time to an owner. `default_run.py` puts it on PYTHONPATH.

A timer that counts CPU time interrupts the process, and the time since the last interruption goes
to the innermost frame that has an owner. A driver's own threads count for the frame that waits.
"""

import atexit
import os
import signal
import time
from types import FrameType

INTERVAL = 0.005
PACKAGE, SUITES = os.environ["SAMPLES_PACKAGE"], os.environ["SAMPLES_SUITES"]
CHECKS = (SUITES, f"{PACKAGE}/numerics/", f"{PACKAGE}/testing/")
DRIVERS = (SUITES, f"{PACKAGE}/backends/")

_log = os.open(os.environ["SAMPLES_FILE"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
_last = 0.0


def owner_of(files: list[str]) -> str:
    """Imports and collection are the harness's, whatever code they run."""
    in_device_process = f"{PACKAGE}/device/server.py" in files
    in_a_case = f"{PACKAGE}/plugin/second_look.py" in files
    if any("importlib._bootstrap" in file for file in files):
        return "harness"
    innermost = next((file for file in files if file.startswith((PACKAGE, SUITES))), "")
    if in_device_process and innermost.startswith(DRIVERS):
        return "driver"
    return "checks" if in_a_case and innermost.startswith(CHECKS) else "harness"


def sample(number: int, frame: FrameType | None) -> None:
    global _last
    spent, files = time.process_time() - _last, []
    while frame:
        files.append(frame.f_code.co_filename)
        frame = frame.f_back
    # Written at once, since a device process ends by SIGKILL.
    os.write(_log, f"{owner_of(files)} {spent:.6f}\n".encode())
    _last = time.process_time()


signal.signal(signal.SIGPROF, sample)
signal.siginterrupt(signal.SIGPROF, False)
signal.setitimer(signal.ITIMER_PROF, INTERVAL, INTERVAL)
atexit.register(signal.setitimer, signal.ITIMER_PROF, 0)
