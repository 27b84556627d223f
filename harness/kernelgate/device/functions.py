"""Sending a test's function to the device process."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import cloudpickle

from kernelgate.errors import ArgumentError


def pickle_call(function: Callable[..., Any], arguments: Sequence[object]) -> bytes:
    # pytest imports test files under names that another process cannot import, so a function
    # from one travels by value.
    module = sys.modules.get(getattr(function, "__module__", ""))
    if module and "@pytest_ar" in vars(module):
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps((function, arguments)))
    except Exception as error:
        raise ArgumentError(f"device.call cannot send {function!r}: {error}") from None
