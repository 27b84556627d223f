"""`kernelgate init`: the files of `template/`, copied into the current folder."""

import os
from argparse import Namespace
from pathlib import Path

from kernelgate.errors import ConfigError

_TEMPLATE = Path(__file__).with_name("template")
# By name, since pip leaves bytecode beside them.
_FILES = ("kernelgate.yaml", "kernel_tests/scale.cl", "kernel_tests/test_scale.py")


def main(arguments: Namespace) -> int:
    if taken := [name for name in _FILES if os.path.lexists(name)]:
        raise ConfigError(f"nothing was written, since this folder has {', '.join(taken)} already")
    written: list[Path] = []
    try:
        for file in map(Path, _FILES):
            contents = (_TEMPLATE / file).read_bytes()
            file.parent.mkdir(exist_ok=True)
            with file.open("xb") as stream:
                written.append(file)
                stream.write(contents)
    except OSError as error:
        for each in written:  # Half a project would block the next `init`.
            each.unlink()
        culprit = error.filename or file
        raise ConfigError(f"nothing was written: cannot make {culprit}: {error.strerror}") from None
    print(*(f"Wrote {name}" for name in _FILES), "Next: kernelgate run", sep="\n")
    return 0
