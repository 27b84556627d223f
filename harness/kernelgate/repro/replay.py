"""What `repro.py` calls. It replays a case through the same device layer and driver as a run."""

import json
import os
import re
import sys
import tempfile
import traceback
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from kernelgate.backends import descriptors
from kernelgate.backends.images import Sampler
from kernelgate.backends.protocol import Check, DeviceInfo, LocalMemory
from kernelgate.config.model import Prelude, Target
from kernelgate.device.api import Array, Device, Image, Program, Struct
from kernelgate.device.array import bytes_of
from kernelgate.device.host import DeviceHost
from kernelgate.errors import (
    BuildError,
    DeviceCrash,
    DeviceTimeout,
    LaunchError,
    Mismatch,
    ToolchainError,
)
from kernelgate.numerics.compare import assert_close
from kernelgate.numerics.formats import Values
from kernelgate.toolchain.keep import KEEP_VARIABLE
from kernelgate.toolchain.source import Language, Source

NO_FAULT, FAULT, CANNOT_RUN = 0, 1, 2
#: The flags for each of a backend's options that the script can change.
_FLAGS = {
    "platform": ["--platform"],
    "device": ["--device"],
    "compiler": ["--compiler", "--clang"],
}


class Replay:
    """The steps that a script is made of."""

    local_memory, sampler = LocalMemory, Sampler

    def __init__(self, device: Device, folder: Path) -> None:
        self._device, self._folder = device, folder
        self.array, self.empty, self.zeros = device.array, device.empty, device.zeros

    def load(self, name: str, dtype: Any = None) -> Values:
        """A file cannot name a type of ml_dtypes, so it holds those as plain bytes."""
        values = np.asarray(np.load(self._folder / "data" / name))
        return values if dtype is None else values.view(dtype)

    def pointer(self, buffer: Array, offset: int) -> Array:
        """That many bytes into the buffer."""
        return buffer._alias((buffer.nbytes,), np.dtype("V1"))[offset:]

    def image(self, memory: Array, shape: tuple[int, ...], dtype: Any, **form: Any) -> Image:
        return self._device.image(memory._alias(shape, np.dtype(dtype)), **form)

    def struct(self, data: str, pointers: Mapping[str, tuple[int, Array]]) -> Struct:
        """Its bytes in hexadecimal, and for each field that points to an array, its offset."""
        raw = np.void(bytes.fromhex(data))
        names = [name.removeprefix(".") for name in pointers]
        offsets, arrays = zip(*pointers.values(), strict=True)
        layout: Any = {
            "names": ["all bytes", *names],
            "formats": [raw.dtype, *(np.uint64 for _ in names)],
            "offsets": [0, *offsets],
        }
        return Struct(layout, **{"all bytes": raw}, **dict(zip(names, arrays, strict=True)))

    def build(self, name: str) -> Program:
        print(f"building programs/{name}")
        return Program(self._device._session, _read_source(self._folder / "programs" / name))

    def write(self, buffer: Array, values: Values) -> None:
        buffer.set(np.frombuffer(bytes_of(values), buffer.dtype).reshape(buffer.shape))

    def read(self, buffer: Array, shape: Any, dtype: Any) -> Values:
        return np.asarray(buffer.view(dtype).get().reshape(shape))

    def launch(
        self,
        program: Program,
        kernel: str,
        arguments: Sequence[Any],
        unchecked: Sequence[str] = (),
        recorded: bool = False,
        **sizes: Any,
    ) -> None:
        print(f"running {kernel}")
        evidence = self._device._session.evidence
        evidence.unchecked, evidence.recorded = frozenset(map(Check, unchecked)), recorded
        program[kernel](*arguments, **sizes)

    def check(self, got: Values, expected: Values, **rule: Any) -> None:
        """Repeat the test's own comparison."""
        print(f"expected: {expected}\ngot:      {got}")
        assert_close(got, expected, **rule)

    def check_changed(self, *pairs: tuple[Values, Values]) -> None:
        """Compare each output with the one that failed, where the test's check cannot be rerun."""
        print("The test's own check cannot be replayed. Comparing with the outputs that it failed.")
        for got, failed in pairs:
            print(f"failed: {failed}\ngot:    {got}")
        if all(got.tobytes() == failed.tobytes() for got, failed in pairs):
            said = (self._folder / "failure.txt").read_text("utf-8")
            raise Mismatch(f"the same outputs, bit for bit, of which the test said:\n{said}")
        raise ToolchainError(
            "the outputs have changed, and only the test can tell if they are right"
        )


def _read_source(folder: Path) -> Source:
    """The reverse of `programs.write_program`."""

    def read(name: str) -> tuple[str, Path]:
        return (folder / name).read_bytes().decode(errors="surrogateescape"), folder / name

    recipe = json.loads(read("build.json")[0])
    text, path = read(recipe["source"])
    return Source(
        text,
        Language(recipe["language"]),
        path,
        tuple(recipe["defines"].items()),
        tuple(folder / name for name in recipe["include"]),
        tuple(recipe["options"]),
        Prelude(*read(recipe["prelude"])) if recipe["prelude"] else None,
    )


def main(
    steps: Callable[[Replay], None], folder: Path, target: Target, recorded: DeviceInfo
) -> int:
    """Run the steps, and give the script's exit code."""
    np.set_printoptions(threshold=32, floatmode="unique")
    try:
        _replay(steps, folder, target, recorded)
    except ToolchainError as error:  # First, since a sanitizer that gives up raises both kinds.
        print(f"CANNOT RUN: {error}")
        return CANNOT_RUN
    except (Mismatch, BuildError, LaunchError, DeviceCrash, DeviceTimeout) as error:
        print(f"FAULT: {error}")
        return FAULT
    except Exception as error:
        print("CANNOT RUN:", *traceback.format_exception_only(error))
        return CANNOT_RUN
    print("NO FAULT: every step ended, and no check failed")
    return NO_FAULT


def _replay(
    steps: Callable[[Replay], None], folder: Path, target: Target, recorded: DeviceInfo
) -> None:
    arguments = _parse_arguments(target)
    chosen = {name: v for name in _FLAGS if (v := getattr(arguments, name, None)) is not None}
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
        os.environ[KEEP_VARIABLE] = str(arguments.keep.absolute())
    # The device process must import the folder's copy of the driver too.
    search_path = filter(None, [str(folder / "support"), os.environ.get("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(search_path), PYTHONDONTWRITEBYTECODE="1")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["KERNELGATE_CACHE_DIR"] = cache  # An empty cache makes the compiler run.
        target = replace(_on_this_machine(target), timeout=arguments.timeout)
        host, found = _open(target, recorded, chosen)
        print(f"recorded on: {recorded.name} ({recorded.driver})")
        print(f"running on:  {found.name} ({found.driver})")
        try:
            device = Device(host)
            steps(Replay(device, folder))
            device.close()
        finally:
            host.stop()


def _parse_arguments(target: Target) -> Namespace:
    def index_or_name(text: str) -> int | str:
        return int(text) if text.isdecimal() else text

    def program(text: str) -> str:
        return str(Path(text).absolute()) if os.sep in text else text

    parser = ArgumentParser(description=sys.modules["__main__"].__doc__)
    add = parser.add_argument
    add("--timeout", type=float, default=target.timeout, help="seconds for one step")
    add("--keep", type=Path, metavar="DIR", help="save the text and options that compilers get")
    for field in fields(descriptors()[target.backend].options):
        if field.name == "compiler":
            add(*_FLAGS[field.name], type=program, help="a path, or a name on PATH")
        elif field.name in _FLAGS:
            add(*_FLAGS[field.name], type=index_or_name, help="an index, or part of a name")
    return parser.parse_args()


def _on_this_machine(target: Target) -> Target:
    env = dict(target.env)
    for name, value in target.env.items():
        if value.startswith("/") and not Path(value.split(":")[0]).exists():
            print(f"{name} is left unset: {env.pop(name)} is not on this machine")
    # A value that was left out of the folder stands as ${NAME}.
    wrapper = [
        re.sub(r"\$\{(\w+)\}", lambda found: os.environ.get(found[1], found[0]), word)
        for word in target.wrapper
    ]
    return replace(target, env=env, wrapper=tuple(wrapper))


def _open(
    target: Target, recorded: DeviceInfo, chosen: dict[str, Any]
) -> tuple[DeviceHost, DeviceInfo]:
    """Open the device that the flags choose, else the recorded one, else one of its platform."""
    elsewhere = "platform" in chosen or "device" in chosen
    if not chosen:
        host = DeviceHost(target)
        if (found := host.discovery.device) and summary_of(found) == recorded:
            return host, found
        host.stop()
    for each in _attempts(_for_any_device(target) if elsewhere else target, recorded, chosen):
        host = DeviceHost(each)
        found = host.discovery.device
        if found and (elsewhere or found.platform == recorded.platform):
            return host, found
        host.stop()
    if found:
        raise ToolchainError(f"{found.name} is not of {recorded.platform}; choose it with --device")
    raise ToolchainError(f"{host.discovery.reason}\n{host.discovery.remedy}")


def summary_of(device: DeviceInfo) -> DeviceInfo:
    """What a folder records of a device, in order to find it again."""
    return DeviceInfo(device.name, device.type, device.driver, device.platform)


def _for_any_device(target: Target) -> Target:
    """Lift what ties a target to a kind of device, as `opencl-cpu` is tied to CPUs."""
    own = descriptors()[target.backend]
    family = descriptors().get(own.family, own)
    backend = family.name if family.driver == own.driver else own.name
    # Where there are platforms, the sanitizer is one of them.
    sanitize = target.sanitize and all(each.name != "platform" for each in fields(own.options))
    return replace(target, backend=backend, fallback=True, sanitize=sanitize)


def _attempts(target: Target, recorded: DeviceInfo, chosen: dict[str, Any]) -> list[Target]:
    """The target with ever fewer demands on its device, and then without its recorded paths."""
    kind = descriptors()[target.backend].options
    default = kind()
    own = {each.name: getattr(target.options or default, each.name) for each in fields(kind)}
    paths = [each.name for each in fields(kind) if each.metadata.get("path")]
    choosing = ["platform", "device", "driver", "exclude"]
    same_platform = {"platform": recorded.platform}
    same_name = same_platform | {"device": recorded.name}
    demands = [same_name | {"driver": recorded.driver}, same_name, same_platform]
    if "platform" in chosen or "device" in chosen:
        demands = [{}]
    attempts = []
    for dropped, demand in product([choosing, choosing + paths], demands):
        kept = {name: value for name, value in own.items() if name not in dropped}
        options = kind(**{name: v for name, v in (kept | demand | chosen).items() if name in own})
        if (attempt := replace(target, options=options)) not in attempts:
            attempts.append(attempt)
    return attempts
