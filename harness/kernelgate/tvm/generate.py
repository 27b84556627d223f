"""Scheduling and compiling a function for a GPU, and keeping the source and the launches."""

from collections.abc import Sequence
from typing import Any

import tvm
from tvm.s_tir import dlight

from kernelgate.errors import ArgumentError, BuildError
from kernelgate.tvm.functions import prim_func
from kernelgate.tvm.host import HostTrace
from kernelgate.tvm.plan import Buffer, HostCode, Plan

#: Before this pass kernels are split off, and the host function still reads as a list of launches.
_PACKING = "tirx.MakePackedAPI"
_RULES = ("Matmul", "GEMV", "Reduction", "GeneralReduction", "Fallback")


def generate_plan(target: Any, function: Any, inputs: Sequence[Buffer]) -> Plan:
    target = tvm.target.Target(target, host="llvm")
    language = str(target.kind.name)
    if language not in ("opencl", "cuda"):
        raise ArgumentError(f"a plan is for a TVM target of kind opencl or cuda, not {language}")
    main, outputs = prim_func(function, target, inputs)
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
