"""The sycl backend: DPC++ compiles a kernel to SPIR-V, and the SYCL runtime runs it."""

import os
from dataclasses import dataclass, field, replace

from kernelgate.backends.common_gates import COMMON_GATES, NO_TENSOR_TYPES, OUTSIDE_THE_SUBSET
from kernelgate.backends.sycl.discover import ASPECTS, EXTENSIONS, find_dpcpp, runtime_folder
from kernelgate.config.facts import FactKind
from kernelgate.config.model import Descriptor, Target


@dataclass(frozen=True)
class Options:
    #: DPC++, by path or by its name on PATH. Default: KERNELGATE_SYCL, else icpx, else dpcpp.
    compiler: str | None = field(default=None, metadata={"path": True})
    #: An index in the runtime's order, or part of a name. Default: the best that will do.
    device: int | str | None = None
    #: Parts of the names of platforms and devices never to take.
    exclude: tuple[str, ...] = ()


def prepare(target: Target) -> Target:
    """Put the runtime that came with the compiler ahead of any other."""
    compiler = find_dpcpp((target.options or Options()).compiler, target.env)
    if not (folder := runtime_folder(compiler)):
        return target
    others = {**os.environ, **target.env}.get("LD_LIBRARY_PATH")
    path = os.pathsep.join(filter(None, [str(folder), others]))
    return replace(target, env={**target.env, "LD_LIBRARY_PATH": path})


DESCRIPTORS = (
    Descriptor(
        name="sycl",
        driver=f"{__name__}.driver",
        needs="DPC++ 2025.3 or later, g++, and the device's driver",
        options=Options,
        languages=lambda target: ("opencl",),
        facts={"dpcpp": FactKind.VERSION, "compute_units": FactKind.NUMBER},
        gates={
            "fp16": ("aspect_fp16",),
            "fp64": ("aspect_fp64",),
            "int32_atomics": ("true",),
            "int64_atomics": ("aspect_atomic64",),
            **NO_TENSOR_TYPES,
            **OUTSIDE_THE_SUBSET,
            **COMMON_GATES,
        },
        features=frozenset([*ASPECTS.values(), *EXTENSIONS]),
        prepare=prepare,
    ),
)
