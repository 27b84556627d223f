"""Runs compute-sanitizer with a log in memory, which the device process under it can read.

It is a script, and imports nothing of Kernelgate's, to start quickly.
"""

import os
import subprocess
import sys
from pathlib import Path

LOG_VARIABLE = "KERNELGATE_SANITIZER_LOG"


def main(program: str, *arguments: str) -> int:
    log = f"/proc/{os.getpid()}/fd/{os.memfd_create('compute-sanitizer')}"
    status = subprocess.call(
        [program, f"--log-file={log}", *arguments],
        env={**os.environ, LOG_VARIABLE: log},
        close_fds=False,  # They are the device process's connection.
    )
    # A device process is killed along with us. So this is a crash, which the log may explain.
    sys.stderr.buffer.write(Path(log).read_bytes())
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
