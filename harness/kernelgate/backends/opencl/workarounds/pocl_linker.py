"""A linker for PoCL, which runs `ld -lgcc -lgcc_s -lc` at each kernel's first launch."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from kernelgate.backends.opencl.workarounds import private_temporary_folder
from kernelgate.toolchain.cache import cache_folder
from kernelgate.toolchain.compiler import find_zig

# For each library, the places where distributions put its development file.
_LIBRARIES = (
    ("usr/lib*/gcc/{cpu}*/*/libgcc.a",),
    ("usr/lib*/gcc/{cpu}*/*/libgcc_s.so", "usr/lib*/libgcc_s.so"),
    ("usr/lib/{cpu}*/libc.so", "usr/lib64/libc.so", "usr/lib/libc.so"),
)

# What a kernel needs of these libraries is already in the process that loads it.
_SHIM = """\
#!/bin/sh
# Written by Kernelgate: links PoCL's kernels with zig's lld, without system libraries.
for argument do
    shift
    case $argument in
        -l*|-L*) ;;
        *) set -- "$@" "$argument" ;;
    esac
done
exec {zig} ld.lld "$@"
"""
_LAUNCH = "from kernelgate.backends.opencl.driver import launch_once; launch_once({}, {})"


def provide_linker() -> bool:
    """Whether this process now has a linker on its PATH: the system's, or else zig's."""
    if system_can_link():
        return True
    zig = find_zig()
    folder = zig and install_shim(Path(zig))
    if folder:
        os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    return bool(folder)


def system_can_link(root: Path = Path("/")) -> bool:
    cpu = os.uname().machine
    return shutil.which("ld", path=os.environ.get("PATH", "")) is not None and all(
        any(any(root.glob(place.format(cpu=cpu))) for place in places) for places in _LIBRARIES
    )


def install_shim(zig: Path) -> Path | None:
    """Gives the folder that holds the shim, or None if no folder takes a program."""
    script = os.fsencode(_SHIM.format(zig=shlex.quote(str(zig))))
    for parent in _private_folders():
        shim = parent / f"ld-{hashlib.sha256(script).hexdigest()[:16]}" / "ld"
        try:
            if not shim.is_file() or shim.read_bytes() != script:
                shim.parent.mkdir(parents=True, exist_ok=True)
                # Workers start together, so the file must appear whole.
                draft = shim.with_name(f"ld.{os.getpid()}")
                draft.write_bytes(script)
                draft.chmod(0o755)
                draft.replace(shim)
        except OSError:
            continue
        if os.access(shim, os.X_OK) and os.pathsep not in str(shim):
            return shim.parent
    return None


def links_by_itself(platform_index: int, device_index: int) -> bool:
    """Whether PoCL brought a linker, as conda-forge's does. Without one, a launch aborts."""
    command = [sys.executable, "-P", "-c", _LAUNCH.format(platform_index, device_index)]
    environment = {**os.environ, "POCL_KERNEL_CACHE": "0"}
    child = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    return child.returncode == 0


def _private_folders() -> Iterator[Path]:
    yield cache_folder().absolute()
    if folder := private_temporary_folder():
        yield folder
