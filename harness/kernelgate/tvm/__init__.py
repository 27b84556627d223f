"""Running a TVM function on a case's device. See docs/api.md.

TVM takes seconds to import and is optional, so only `export` and `run` load it.
"""

from importlib.util import find_spec
from typing import Any

import numpy.typing as npt

from kernelgate.device.api import Device
from kernelgate.device.array import contiguous
from kernelgate.errors import ToolchainError
from kernelgate.numerics.formats import Values
from kernelgate.tvm.plan import HostCode, Plan, TensorType, replay
from kernelgate.tvm.targets import NATIVE_KIND, target_for

__all__ = ["HostCode", "Plan", "export", "installed", "replay", "run", "target_for"]


def installed() -> bool:
    # Any folder named tvm on the path is a namespace package, which has no origin.
    spec = find_spec("tvm")
    return spec is not None and spec.origin is not None


def run(device: Device, function: Any, *inputs: npt.ArrayLike) -> tuple[Values, ...]:
    """Generate code for the device, run it there, and return the outputs.

    `function` is a PrimFunc, or an IRModule of one, whose parameters are the inputs and then the
    outputs. Or it is a Python function from placeholders to a tensor, several, or a PrimFunc.
    """
    _require_tvm()
    target = target_for(device)
    arrays = [contiguous(each) for each in inputs]
    if target["kind"] != NATIVE_KIND:
        return replay(device, export(target, function, *arrays), *arrays)
    from kernelgate.tvm.codegen import run_natively

    return run_natively(device, target, function, arrays)


def export(target: Any, function: Any, *inputs: npt.ArrayLike) -> Plan:
    """The plan for a TVM target of kind opencl or cuda. Only the inputs' shapes and types count."""
    _require_tvm()
    from kernelgate.tvm.codegen import generate_plan

    return generate_plan(target, function, [TensorType.like(contiguous(each)) for each in inputs])


def _require_tvm() -> None:
    if not installed():
        raise ToolchainError("TVM is not installed: pip install 'kernelgate[tvm]'")
