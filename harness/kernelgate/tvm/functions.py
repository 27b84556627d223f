"""The forms in which a test may give a function become one PrimFunc."""

from collections.abc import Sequence
from typing import Any

import tvm
from tvm import te, tirx

from kernelgate.errors import ArgumentError
from kernelgate.tvm.plan import Buffer, check_inputs


def prim_func(function: Any, target: Any, inputs: Sequence[Buffer]) -> tuple[Any, list[Buffer]]:
    """The PrimFunc, named main, and its outputs."""
    if callable(function) and not isinstance(function, tirx.PrimFunc | tvm.IRModule):
        function = _traced(function, target, inputs)
    if isinstance(function, tvm.IRModule):
        if len(function.functions) != 1:
            raise ArgumentError(
                f"the IRModule has {len(function.functions)} functions; give one, as module['name']"
            )
        (function,) = function.functions.values()
    if not isinstance(function, tirx.PrimFunc):
        raise ArgumentError(
            "a TVM function is a PrimFunc, an IRModule of one, or a Python function that returns "
            f"either or tensors; this is a {type(function).__name__}"
        )
    buffers = [_parameter(each) for each in function.params]
    check_inputs(buffers[: len(inputs)], inputs)
    if len(buffers) == len(inputs):
        raise ArgumentError("the function has no parameter left for an output; give only inputs")
    return function.with_attr("global_symbol", "main"), buffers[len(inputs) :]


def _traced(function: Any, target: Any, inputs: Sequence[Buffer]) -> Any:
    placeholders = [
        te.placeholder(each.shape, each.dtype, f"input{i}") for i, each in enumerate(inputs)
    ]
    with target:  # TOPI's GPU operators read its limits.
        result = function(*placeholders)
    tensors = list(result) if isinstance(result, Sequence) else [result]
    if all(isinstance(each, te.Tensor) for each in tensors):
        return te.create_prim_func([*placeholders, *tensors])
    return result


def _parameter(variable: Any) -> Buffer:
    if not isinstance(variable.ty, tirx.BufferType):
        raise ArgumentError(
            f"the parameter {variable.name} is no buffer; fix its value with PrimFunc.specialize"
        )
    if not all(isinstance(each, tirx.IntImm) for each in variable.shape):
        raise ArgumentError(
            f"the shape of {variable.name} is symbolic; fix it with PrimFunc.specialize"
        )
    return Buffer.of([each.value for each in variable.shape], str(variable.dtype))
