"""Kernelgate: a CI test matrix and conformance harness for GPU backends.

These names are what tests use. They load on first use, because pytest imports this package in
every project that has it installed, and numpy alone would add a tenth of a second to each.

PYTEST_DONT_REWRITE: `kernelgate run` imports it before pytest could, and pytest would warn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from kernelgate.errors import (
    ArgumentError,
    BuildError,
    ConfigError,
    DeviceCrash,
    DeviceTimeout,
    KernelgateError,
    LaunchError,
    MemoryDamage,
    Mismatch,
    SanitizerFinding,
)

if TYPE_CHECKING:
    from kernelgate.backends.images import Sampler
    from kernelgate.backends.protocol import LocalMemory
    from kernelgate.config.facts import Version
    from kernelgate.device.accuracy import Accuracy
    from kernelgate.device.api import Array, Device, Image, Program, Struct
    from kernelgate.numerics.compare import assert_close

__version__ = "0.1.0"

__all__ = [
    "Accuracy",
    "ArgumentError",
    "Array",
    "BuildError",
    "ConfigError",
    "Device",
    "DeviceCrash",
    "DeviceTimeout",
    "Image",
    "KernelgateError",
    "LaunchError",
    "LocalMemory",
    "MemoryDamage",
    "Mismatch",
    "Program",
    "Sampler",
    "SanitizerFinding",
    "Struct",
    "Version",
    "assert_close",
]

_HOMES = {
    "Accuracy": "device.accuracy",
    "Array": "device.api",
    "Device": "device.api",
    "Image": "device.api",
    "LocalMemory": "backends.protocol",
    "Program": "device.api",
    "Sampler": "backends.images",
    "Struct": "device.api",
    "Version": "config.facts",
    "assert_close": "numerics.compare",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'kernelgate' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"kernelgate.{_HOMES[name]}"), name)
        return globals()[name]
