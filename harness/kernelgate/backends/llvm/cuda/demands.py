"""What CUDA and HIP kernels demand of a launch, read from their LLVM IR before optimisation."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Self

from kernelgate.backends.llvm.ir import LOCAL_TAG
from kernelgate.backends.llvm.references import GLOBAL, References

#: The annotations that keywords.h makes of `__launch_bounds__` and `__cluster_dims__`.
_LAUNCH_BOUNDS = "kg_launch_bounds"
_CLUSTER_DIMS = "kg_cluster_dims"

#: The function, the annotation's text, and its arguments.
_ANNOTATION = re.compile(rf"{{ ptr ({GLOBAL}), ptr ({GLOBAL}), ptr \S+, i32 \d+, ptr ({GLOBAL}) }}")
_ARGUMENT = re.compile(r"\bi\d+ (\d+)")


@dataclass(frozen=True)
class Demands:
    """The first two are by a kernel's symbol."""

    #: The most threads in a block, for those with `__launch_bounds__`.
    bounds: Mapping[str, int]
    #: The symbols of the `__shared__` variables that it uses, also through the functions it calls.
    shared: Mapping[str, Set[str]]
    #: The names of those that run in clusters of several blocks.
    clustered: Set[str]

    @classmethod
    def read(cls, references: References, kernels: Iterable[str]) -> Self:
        texts, bounds, clustered = references.texts, {}, set()
        for kernel, text, arguments in _ANNOTATION.findall(
            texts.get("@llvm.global.annotations", "")
        ):
            number = int(found[1]) if (found := _ARGUMENT.search(texts[arguments])) else 0
            if _LAUNCH_BOUNDS in texts[text] and number:
                bounds[symbol(kernel)] = number
            if _CLUSTER_DIMS in texts[text] and number > 1:
                clustered.add(kernel)
        shared = {
            symbol(kernel): {
                symbol(each) for each in references.reached_from(kernel) if LOCAL_TAG in each
            }
            for kernel in kernels
        }
        return cls(bounds, shared, clustered)


def symbol(name: str) -> str:
    return name[1:].strip('"')
