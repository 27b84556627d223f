"""Compiles a function with TVM: into a plan for a GPU, or into llvm code that TVM itself runs."""

import ctypes
import math
import tempfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import tvm
from tvm import te, tirx
from tvm.s_tir import dlight

from kernelgate.device.api import Device
from kernelgate.errors import ArgumentError, BuildError, LaunchError
from kernelgate.numerics.formats import Values
from kernelgate.tvm.host_function import HostTrace
from kernelgate.tvm.plan import HostCode, Plan, TensorType, check_inputs

#: Before this pass kernels are split off, and the host function still reads as a list of launches.
_PACKING = "tirx.MakePackedAPI"
_RULES = ("Matmul", "GEMV", "Reduction", "GeneralReduction", "Fallback")


def generate_plan(target: Any, function: Any, inputs: Sequence[TensorType]) -> Plan:
    target = tvm.target.Target(target, host="llvm")
    language = str(target.kind.name)
    if language not in ("opencl", "cuda"):
        raise ArgumentError(f"a plan is for a TVM target of kind opencl or cuda, not {language}")
    main, outputs = _prim_func(function, target, inputs)
    try:
        host, kernels = _compile(main, target)
    except Exception as error:  # TVM raises built-in exceptions of every kind.
        raise BuildError(f"TVM cannot generate {language} code: {error}") from None
    if not kernels:
        raise HostCode(
            f"TVM generated no {language} kernel: no loop of the function is bound to threads, "
            "so all of it would run on the host"
        )
    if host is None:
        raise BuildError(f"TVM {tvm.__version__} did not run {_PACKING}; use TVM 0.27")
    trace = HostTrace(host)
    return Plan.model_validate(
        {
            "language": language,
            "source": kernels[0].inspect_source(),
            "inputs": inputs,
            "outputs": outputs,
            "temporaries": trace.temporaries,
            "launches": trace.launches,
        }
    )


def _compile(main: Any, target: Any) -> tuple[Any, Sequence[Any]]:
    """The host function, and the device's module if there is one."""
    hosts = []

    class KeepHost:
        def run_before_pass(self, module: Any, info: Any) -> None:
            if info.name == _PACKING:
                hosts.append(module["main"])

    rules = [getattr(dlight.gpu, name)() for name in _RULES]
    with target:  # This leaves alone a function that has the attribute tirx.is_scheduled.
        module = dlight.ApplyDefaultSchedule(*rules)(tvm.IRModule({"main": main}))
    with tvm.transform.PassContext(instruments=[tvm.instrument.pass_instrument(KeepHost)()]):
        built = tvm.compile(module, target=target)
    return next(iter(hosts), None), built.mod.imports


def _prim_func(
    function: Any, target: Any, inputs: Sequence[TensorType]
) -> tuple[Any, list[TensorType]]:
    """Turn any form in which a test may give a function into a PrimFunc, and list its outputs."""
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


def _traced(function: Any, target: Any, inputs: Sequence[TensorType]) -> Any:
    placeholders = [
        te.placeholder(each.shape, each.dtype, f"input{i}") for i, each in enumerate(inputs)
    ]
    with target:  # TOPI's GPU operators read its limits.
        result = function(*placeholders)
    tensors = list(result) if isinstance(result, Sequence) else [result]
    if all(isinstance(each, te.Tensor) for each in tensors):
        return te.create_prim_func([*placeholders, *tensors])
    return result


def _parameter(variable: Any) -> TensorType:
    if not isinstance(variable.ty, tirx.BufferType):
        raise ArgumentError(
            f"the parameter {variable.name} is no buffer; fix its value with PrimFunc.specialize"
        )
    if not all(isinstance(each, tirx.IntImm) for each in variable.shape):
        raise ArgumentError(
            f"the shape of {variable.name} is symbolic; fix it with PrimFunc.specialize"
        )
    return TensorType.of([each.value for each in variable.shape], str(variable.dtype))


def run_natively(
    device: Device, target: dict[str, Any], function: Any, arrays: Sequence[Values]
) -> tuple[Values, ...]:
    """TVM's own runtime runs the function in the device process, on guarded buffers."""
    inputs = [TensorType.like(each) for each in arrays]
    main, outputs = _prim_func(function, tvm.target.Target(target), inputs)
    try:
        code = tvm.compile(main, target=tvm.target.Target(target)).mod.inspect_source("ll")
    except Exception as error:  # TVM raises built-in exceptions of every kind.
        raise BuildError(f"TVM cannot generate llvm code: {error}") from None
    results = [device.empty(each.shape, each.dtype) for each in outputs]
    # LLVM's IR travels, and not the PrimFunc: TVM 0.27 crashes when it serialises some of those.
    device.call(tvm_function, code, [*inputs, *outputs], *map(device.array, arrays), *results)
    return tuple(each.get() for each in results)


def tvm_function(native: object, code: str, buffers: Sequence[TensorType], *addresses: int) -> None:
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


def _tensor(buffer: TensorType, address: int) -> Any:
    nbytes = math.prod(buffer.shape) * np.dtype(buffer.dtype).itemsize
    memory = memoryview((ctypes.c_char * nbytes).from_address(address))
    return tvm.runtime.from_dlpack(np.frombuffer(memory, buffer.dtype).reshape(buffer.shape))
