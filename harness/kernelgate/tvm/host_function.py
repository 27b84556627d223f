"""Walking a lowered host function, to list the buffers that it allocates and its launches."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from tvm import ir, tirx

from kernelgate.errors import ArgumentError
from kernelgate.tvm.plan import HostCode, Number, PlannedLaunch, TensorType

_SHARED_BYTES = "tirx.use_dyn_shared_memory"
_GROUPS = ("blockIdx.x", "blockIdx.y", "blockIdx.z")
_THREADS = ("threadIdx.x", "threadIdx.y", "threadIdx.z")


def _divide(a: Any, b: Any) -> Any:
    """As in C, integers round towards zero."""
    if isinstance(a, float):
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_BINARY: dict[type, Callable[[Any, Any], Any]] = {
    tirx.Add: operator.add,
    tirx.Sub: operator.sub,
    tirx.Mul: operator.mul,
    tirx.Div: _divide,
    tirx.Mod: lambda a, b: a - b * _divide(a, b),
    tirx.FloorDiv: operator.floordiv,
    tirx.FloorMod: operator.mod,
    tirx.Min: min,
    tirx.Max: max,
    tirx.LShift: operator.lshift,
    tirx.RShift: operator.rshift,
    tirx.BitwiseAnd: operator.and_,
    tirx.BitwiseOr: operator.or_,
    tirx.BitwiseXor: operator.xor,
    tirx.And: operator.and_,
    tirx.Or: operator.or_,
    tirx.EQ: operator.eq,
    tirx.NE: operator.ne,
    tirx.LT: operator.lt,
    tirx.LE: operator.le,
    tirx.GT: operator.gt,
    tirx.GE: operator.ge,
}


class HostTrace:
    """Shapes are fixed, so every loop and branch on the host can be decided now."""

    def __init__(self, function: Any) -> None:
        self.temporaries: list[TensorType] = []
        self.launches: list[PlannedLaunch] = []
        self._parameters = len(function.params)
        #: Each buffer's place in the plan.
        self._places = {each: place for place, each in enumerate(function.params)}
        offsets = [each.elem_offset for each in function.params]
        self._numbers: dict[Any, Any] = {each: 0 for each in offsets if isinstance(each, ir.Var)}
        self._run(function.body)

    def _run(self, node: Any) -> None:
        match node:
            case tirx.SeqStmt():
                for each in node.seq:
                    self._run(each)
            case tirx.AttrStmt():
                self._run(node.body)
            case tirx.For():
                start = self._number(node.min)
                step = 1 if node.step is None else self._number(node.step)
                for index in range(start, start + self._number(node.extent), step):
                    self._numbers[node.loop_var] = index
                    self._run(node.body)
            case tirx.IfThenElse():
                branch = node.then_case if self._number(node.condition) else node.else_case
                if branch is not None:
                    self._run(branch)
            case tirx.Bind() if isinstance(node.var.ty, ir.PointerType):
                self._places[node.var] = self._place(node.value)
            case tirx.Bind():
                self._numbers[node.var] = self._number(node.value)
            case tirx.AllocBuffer():
                self._allocate(node.buffer)
            case tirx.DeclBuffer():
                self._places[node.buffer] = self._place(node.data)
            case tirx.Evaluate() if _calls(node.value, "tirx.call_ffi_kernel"):
                self._launch(node.value)
            case tirx.Evaluate() if isinstance(node.value, tirx.IntImm):
                pass  # TVM's empty statement.
            case tirx.BufferStore():
                raise HostCode(f"the host, not a kernel, writes the buffer {node.buffer.name}")
            case _:
                raise _unsupported(node)

    def _allocate(self, buffer: Any) -> None:
        element, _, lanes = str(buffer.dtype).partition("x")
        size = math.prod(map(self._number, buffer.shape)) * int(lanes or 1)
        self._places[buffer] = self._parameters + len(self.temporaries)
        self.temporaries.append(TensorType.of([size], element))

    def _launch(self, call: Any) -> None:
        """The call's arguments are the kernel's name, its own, and a value for each tag."""
        name, *values = call.args
        tags = [str(tag) for tag in call.attrs.launch_params]
        if not set(tags) <= {*_GROUPS, *_THREADS, _SHARED_BYTES}:
            raise _unsupported(call)
        own = len(values) - len(tags)
        sizes = dict(zip(tags, map(self._number, values[own:]), strict=True))
        launch = {
            "kernel": name.value,
            "arguments": [self._argument(each) for each in values[:own]],
            "groups": [sizes.get(tag, 1) for tag in _GROUPS],
            "group_size": [sizes.get(tag, 1) for tag in _THREADS],
            "shared_bytes": sizes.get(_SHARED_BYTES, 0),
        }
        self.launches.append(PlannedLaunch.model_validate(launch))

    def _argument(self, node: Any) -> int | Number:
        if isinstance(node.ty, ir.PrimType):
            return Number(value=self._number(node), dtype=str(node.ty.dtype))
        return self._place(node)

    def _place(self, node: Any) -> int:
        if _calls(node, "tirx.buffer_data"):
            return self._place(node.args[0])
        if isinstance(node, ir.Var) and node in self._places:
            return self._places[node]
        raise _unsupported(node)

    def _number(self, node: Any) -> Any:
        match node:
            case tirx.IntImm() | tirx.FloatImm():
                return node.value
            case ir.Var() if node in self._numbers:
                return self._numbers[node]
            case tirx.Cast():
                return _as_type_of(node, self._number(node.value))
            case tirx.Not():
                return not self._number(node.a)
            case tirx.Select():
                chosen = node.true_value if self._number(node.condition) else node.false_value
                return self._number(chosen)
            case ir.TensorLoad():
                raise HostCode(f"the host, not a kernel, reads the buffer {node.source.name}")
        if type(node) not in _BINARY:
            raise _unsupported(node)
        return _as_type_of(node, _BINARY[type(node)](self._number(node.a), self._number(node.b)))


def _as_type_of(node: Any, value: Any) -> Any:
    """Wrapped or rounded, as the compiled host function would."""
    return np.asarray(value).astype(str(node.ty.dtype)).item()


def _calls(node: Any, name: str) -> bool:
    return isinstance(node, ir.Call) and isinstance(node.op, ir.Op) and node.op.name == name


def _unsupported(node: Any) -> ArgumentError:
    return ArgumentError(f"a plan cannot hold this part of the host function: {node!s:.300}")
