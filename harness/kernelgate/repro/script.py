"""Traced steps as the lines of `repro.py`, and the arrays that those lines load."""

import hashlib
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import PurePath
from typing import Any

import numpy as np

from kernelgate.backends.images import ImageArgument, Sampler
from kernelgate.backends.protocol import LocalMemory, StructArgument, pointers_in
from kernelgate.device.arguments import pointer_accepts, split_type
from kernelgate.device.messages import BufferRef, SymbolRef
from kernelgate.device.poison import is_small_float
from kernelgate.device.trace import (
    Allocate,
    Build,
    Instantiate,
    Launch,
    Read,
    SetSymbol,
    Step,
    Write,
)
from kernelgate.errors import ConfigError
from kernelgate.numerics.formats import Values
from kernelgate.repro.capture import Comparison, Origin, failure_of
from kernelgate.toolchain.source import Parameter, ParameterKind


class Script:
    def __init__(self, steps: Sequence[Step], failed: bool) -> None:
        #: By file name under `data/`, and by folder name under `programs/`.
        self.arrays: dict[str, Values] = {}
        self.programs: dict[str, Build] = {}
        #: What a reader must know about what is compared.
        self.caveats: dict[str, None] = {}
        self._files: dict[object, str] = {}
        self._program_names: dict[str, str] = {}
        self._buffers = _buffer_names(steps)
        self._dtypes = {step.handle: step.dtype for step in steps if isinstance(step, Allocate)}
        self._reads: dict[Read, str] = {}
        lines = [line for step in steps for line in self._lines(step)]
        last = steps[-1] if steps else Step()
        if failed and not (last.error or (failure_of(last) and getattr(last, "origin", None))):
            lines += self._check_changed()
        self.lines = list(_fold_repeats(lines))
        #: What the lines need beyond numpy.
        self.libraries = ["ml_dtypes"] if any("ml_dtypes." in line for line in lines) else []

    def _lines(self, step: Step) -> Iterator[str]:
        match step:
            case Build() if step.key not in self._program_names:
                name = self._program_names[step.key] = f"program{len(self.programs) + 1}"
                self.programs[name] = step
                yield f'{name} = run.build("{name}")'
            case Instantiate():
                yield f"{self._program_names[step.key]}[{step.kernel!r}]"
            case SetSymbol(symbol=SymbolRef(key, symbol)):
                value = step.value
                given = (
                    self._upload("symbol", np.frombuffer(value, np.uint8))
                    if isinstance(value, bytes)
                    else self._argument(Parameter("", ParameterKind.UNKNOWN), value)
                )
                start = "" if step.offset is None else f", offset={step.offset}"
                yield f"{self._program_names[key]}.set_symbol({symbol!r}, {given}{start})"
            case Allocate():
                yield self._allocate(step)
            case Write():
                name = self._buffers[step.handle]
                yield f"run.write({name}, {self._upload(name, step.values)})"
            case Read():
                name = self._reads[step] = f"got{len(self._reads) + 1}"
                dtype = _dtype(step.returned.dtype)
                if isinstance(place := step.handle, SymbolRef):
                    program = self._program_names[place.key]
                    yield f"{name} = {program}.get_symbol({place.name!r}, {dtype})"
                else:
                    form = f"{step.returned.shape}, {dtype}"
                    yield f"{name} = run.read({self._buffers[place]}, {form})"
            case Launch():
                values = ", ".join(map(self._argument, step.parameters, step.arguments))
                geometry = vars(step.geometry) | {
                    "unchecked": sorted(map(str, step.geometry.unchecked))
                }
                sizes = ", ".join(f"{k}={v}" for k, v in geometry.items() if v)
                program = self._program_names[step.key]
                yield f"run.launch({program}, {step.kernel!r}, [{values}], {sizes})"
            case Comparison(origin=Origin() as origin):
                words = [self._derive(origin), self._load("expected", step.expected)]
                for name, value in step.rule.items():
                    text = self._load(name, value) if np.ndim(value) else np.asarray(value).item()
                    words.append(f"{name}={text}")
                yield f"run.check({', '.join(words)})"
            case Comparison():
                self.caveats[
                    "A comparison of values that the test computed from an output is left out."
                ] = None

    def _allocate(self, step: Allocate) -> str:
        name, form = self._buffers[step.handle], f"{step.shape}, {_dtype(step.dtype)}"
        if not isinstance(step.contents, bytes):
            return f"{name} = run.array({self._upload(name, step.contents)})"
        if any(step.contents):
            return f"{name} = run.empty({form})"
        return f"{name} = run.zeros({form})"

    def _check_changed(self) -> list[str]:
        if not self._reads:
            raise ConfigError(
                "this case failed in the test's own code before it read anything from the device,"
                " so no replay can show the failure"
            )
        self.caveats[
            "The test failed on a check of its own, which cannot be replayed. The script fails"
            " while the outputs are, bit for bit, those that failed. Other outputs may still be"
            " wrong, so it then exits 2."
        ] = None
        pairs = [
            f"({name}, {self._load('failed', read.values)})"
            for read, name in self._reads.items()
            if read.values is not None
        ]
        return [f"run.check_changed({', '.join(pairs)})"]

    def _derive(self, origin: Origin) -> str:
        name, whole, dtype = self._reads[origin.read], origin.read.returned, _dtype(origin.dtype)
        if origin.view is None:
            self.caveats[f"The test compared a copy, taken for {name} by its values."] = None
            return f"{name}.astype({dtype}).reshape({origin.shape})"
        offset, strides = origin.view
        if (origin.shape, origin.dtype, strides) == (whole.shape, whole.dtype, whole.strides):
            return name
        return f"np.ndarray({origin.shape}, {dtype}, {name}, offset={offset}, strides={strides})"

    def _argument(self, parameter: Parameter, value: object) -> str:
        if value is None:
            return "None"
        if isinstance(value, BufferRef) and value.offset:
            return f"run.pointer({self._buffers[value.handle]}, {value.offset})"
        if isinstance(value, BufferRef):
            # If the types differ, the test passed a view. Raw bytes suit any pointer.
            fits = pointer_accepts(parameter.type_name, self._dtypes[value.handle])
            return self._buffers[value.handle] + ("" if fits else '.view("V1")')
        if isinstance(value, ImageArgument):
            layout = value.layout
            shape = (
                *filter(None, [layout.layers]),
                *layout.size[::-1],
                layout.channel_order.channels,
            )
            image = (
                f"run.image({self._argument(parameter, value.pixels)}, {shape}, "
                f"np.{layout.channel_type.dtype}, dimensions={len(layout.size)}, "
                f"layered={bool(layout.layers)}, channel_order={layout.channel_order.name!r}, "
                f"channel_type={layout.channel_type.name!r})"
            )
            if not (use := value.use):
                return image
            how = (
                "surface(" if use.surface else f"texture({self._argument(parameter, use.sampler)}, "
            )
            return f"{image}.{how}cubemap={use.cubemap})"
        if isinstance(value, Sampler):
            return f"run.sampler({', '.join(f'{k}={v!r}' for k, v in vars(value).items())})"
        if isinstance(value, StructArgument):
            anything = Parameter("", ParameterKind.UNKNOWN)
            pointers = [(at, name, self._argument(anything, p)) for at, name, p in value.pointers]
            if not pointers[0][1]:  # A variable that is a pointer itself.
                return pointers[0][2]
            named = ", ".join(f"{name!r}: ({at}, {array})" for at, name, array in pointers)
            return f'run.struct("{value.data.hex()}", {{{named}}})'
        if isinstance(value, LocalMemory):
            return f"run.local_memory({value.nbytes})"
        assert isinstance(value, bytes)
        dtype = known[0] if (known := split_type(parameter.type_name)) else np.dtype("V0")
        if dtype.itemsize == len(value) and np.isfinite(number := np.frombuffer(value, dtype)[0]):
            return f"np.{dtype.name}({number.item()!r})"
        return f'np.void(bytes.fromhex("{value.hex()}"))'

    def _upload(self, name: str, values: Values) -> str:
        if self._reads:
            self.caveats[
                "Inputs are as recorded, also any that the test made from an earlier output."
            ] = None
        return self._load(name, values)

    def _load(self, stem: str, values: Values) -> str:
        key = stem, values.shape, values.dtype, hashlib.sha256(values.tobytes()).digest()
        foreign = _has_small_floats(values.dtype)
        if key not in self._files:
            name = self._files[key] = f"{len(self.arrays) + 1}-{stem}.npy"
            self.arrays[name] = values.view(f"V{values.itemsize}") if foreign else values
        dtype = f", {_dtype(values.dtype)}" if foreign else ""
        return f'run.load("{self._files[key]}"{dtype})'


def expression(value: Any, imports: set[str]) -> str:
    """Python code that makes a value again. The imports that it needs are added to `imports`."""
    kind = type(value)
    if isinstance(value, dict):
        pairs = (f"{expression(k, imports)}: {expression(v, imports)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, tuple | list | set | frozenset) and value:
        items = ", ".join(expression(each, imports) for each in value)
        return f"({items},)" if isinstance(value, tuple) else f"{kind.__name__}([{items}])"
    if isinstance(value, PurePath):
        return f"Path({str(value)!a})"
    if isinstance(value, Enum):
        arguments = [ascii(value.value)]
    elif is_dataclass(value):
        given = [(each.name, getattr(value, each.name)) for each in fields(value) if each.init]
        arguments = [f"{name}={expression(each, imports)}" for name, each in given]
    else:
        return ascii(value)
    imports.add(f"from {kind.__module__} import {kind.__name__}")
    return f"{kind.__name__}({', '.join(arguments)})"


def _buffer_names(steps: Sequence[Step]) -> Mapping[int, str]:
    """Each is named for the first parameter that it is passed as."""
    roles: dict[int, str] = {}
    for launch in (step for step in steps if isinstance(step, Launch)):
        for parameter, argument in zip(launch.parameters, launch.arguments, strict=True):
            for _, value in pointers_in(argument):
                if isinstance(value, BufferRef) and re.fullmatch(r"[A-Za-z]\w*", parameter.name):
                    roles.setdefault(value.handle, parameter.name)
    made = [step for step in steps if isinstance(step, Allocate)]
    return {each.handle: f"{roles.get(each.handle, 'buffer')}_{each.serial}" for each in made}


def _has_small_floats(dtype: np.dtype[Any]) -> bool:
    return is_small_float(dtype.base) or any(
        _has_small_floats(dtype.base[name]) for name in dtype.base.names or ()
    )


def _dtype(dtype: np.dtype[Any]) -> str:
    if is_small_float(dtype):
        return f"ml_dtypes.{dtype.name}"
    if dtype.subdtype:
        return f"({_dtype(dtype.base)}, {dtype.shape})"
    if dtype.fields and _has_small_floats(dtype):
        formats = ", ".join(_dtype(each[0]) for each in dtype.fields.values())
        offsets = [each[1] for each in dtype.fields.values()]
        return (
            f"np.dtype(dict(names={list(dtype.fields)!a}, formats=[{formats}], "
            f"offsets={offsets}, itemsize={dtype.itemsize}))"
        )
    if dtype.names:
        return f"np.lib.format.descr_to_dtype({dtype.descr!a})"
    if dtype.type.__module__ != "numpy":
        raise ConfigError(f"this case uses the type {dtype}, which numpy alone does not have")
    return f"np.{dtype.name}" if dtype.kind in "biufc" else repr(dtype.str)


def _fold_repeats(lines: Sequence[str]) -> Iterator[str]:
    for line, same in itertools.groupby(lines):
        count = len(list(same))
        yield from [line] if count == 1 else [f"for _ in range({count}):", f"    {line}"]
