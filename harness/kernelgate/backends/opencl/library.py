"""A target's `library`: the one OpenCL driver that its device process loads."""

import ctypes
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import replace

from kernelgate.config.model import Target
from kernelgate.errors import MissingTool

#: `${NAME}` or `${NAME:-default}`, whose default may hold a `${NAME}`.
_VARIABLE = re.compile(r"\$\{(\w+)(?::-((?:\$\{\w+\}|[^{}])*))?\}")
_PYTHON_PREFIX = "PYTHON_PREFIX"


def select_library(target: Target) -> Target:
    """Resolved where the device is, since each machine keeps its runtimes in its own place."""
    written = target.options.library if target.options else None
    if written is None or target.sanitize:
        return target
    path = _expand(written, {**os.environ, **target.env, _PYTHON_PREFIX: sys.prefix})
    if not os.path.isfile(path):  # noqa: PTH113 - Path's raises for a folder that is not ours.
        names = [name for name, _ in _VARIABLE.findall(written) if name != _PYTHON_PREFIX]
        other = f"set {' and '.join(names)} to where it is" if names else "correct `library`"
        raise MissingTool(
            f"the OpenCL driver {path} does not exist",
            f"install the runtime there (see docs/runtimes.md), or {other}",
        )
    # Given a library and not a folder, the loader opens no other driver.
    vendors = os.path.abspath(path)  # noqa: PTH100
    return replace(target, env={**target.env, "OCL_ICD_VENDORS": vendors})


def why_no_platform(target: Target) -> str:
    """What is wrong with the target's library, if it names one. The loader does not say."""
    if not (target.options and target.options.library):
        return ""
    path = target.env["OCL_ICD_VENDORS"]
    try:
        ctypes.CDLL(path)
    except OSError as error:
        return f"the OpenCL driver {path} does not load: {error}"
    return f"{path} offers no OpenCL platform"


def _expand(text: str, variables: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        name, default = match.groups()
        if variables.get(name):
            return os.path.expanduser(variables[name])  # noqa: PTH111
        if default is None:
            raise MissingTool(f"`library` needs the variable {name}, which is unset", f"set {name}")
        return _expand(default, variables)

    return _VARIABLE.sub(value, text)
