"""llvm: TVM's own runtime runs the function in the device process, on guarded buffers."""

import ctypes
import math
import tempfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import tvm

from kernelgate.device.api import Device
from kernelgate.errors import BuildError, LaunchError
from kernelgate.tvm.functions import prim_func
from kernelgate.tvm.plan import Buffer, Values


def run_natively(
    device: Device, target: dict[str, Any], function: Any, arrays: Sequence[Values]
) -> tuple[Values, ...]:
    inputs = [Buffer.like(each) for each in arrays]
    main, outputs = prim_func(function, tvm.target.Target(target), inputs)
    try:
        code = tvm.compile(main, target=tvm.target.Target(target)).mod.inspect_source("ll")
    except Exception as error:  # TVM raises built-in exceptions of every kind.
        raise BuildError(f"TVM cannot generate llvm code: {error}") from None
    results = [device.empty(each.shape, each.dtype) for each in outputs]
    # LLVM's IR travels, and not the PrimFunc: TVM 0.27 crashes when it serialises some of those.
    device.call(tvm_function, code, [*inputs, *outputs], *map(device.array, arrays), *results)
    return tuple(each.get() for each in results)


def tvm_function(native: object, code: str, buffers: Sequence[Buffer], *addresses: int) -> None:
    """Runs in the device process, where an array arrives as its address."""
    with tempfile.NamedTemporaryFile("w", suffix=".ll") as file:
        file.write(code)
        file.flush()
        module = tvm.runtime.load_module(file.name)
    tensors = [_tensor(*each) for each in zip(buffers, addresses, strict=True)]
    try:
        module["main"](*tensors)
    except Exception as error:
        raise LaunchError(f"TVM's runtime failed: {error}") from None


def _tensor(buffer: Buffer, address: int) -> Any:
    nbytes = math.prod(buffer.shape) * np.dtype(buffer.dtype).itemsize
    memory = memoryview((ctypes.c_char * nbytes).from_address(address))
    return tvm.runtime.from_dlpack(np.frombuffer(memory, buffer.dtype).reshape(buffer.shape))
