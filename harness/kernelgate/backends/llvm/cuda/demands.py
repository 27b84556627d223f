"""What CUDA and HIP kernels demand of a launch, read from their LLVM IR before optimisation."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Self

from kernelgate.backends.llvm.instrument import LOCAL_TAG
from kernelgate.backends.llvm.references import GLOBAL, References

#: The annotation that keywords.h makes of `__launch_bounds__`.
LAUNCH_BOUNDS = "kg_launch_bounds"

#: The function, the annotation's text, and its arguments.
_ANNOTATION = re.compile(rf"{{ ptr ({GLOBAL}), ptr ({GLOBAL}), ptr \S+, i32 \d+, ptr ({GLOBAL}) }}")
_FIRST_ARGUMENT = re.compile(r"} { i\d+ (\d+)")


@dataclass(frozen=True)
class Demands:
    """Both are by a kernel's symbol."""

    #: The most threads in a block, for those with `__launch_bounds__`.
    bounds: Mapping[str, int]
    #: The symbols of the `__shared__` variables that it uses, also through the functions it calls.
    shared: Mapping[str, Set[str]]

    @classmethod
    def read(cls, references: References, kernels: Iterable[str]) -> Self:
        texts, bounds = references.texts, {}
        for kernel, text, arguments in _ANNOTATION.findall(
            texts.get("@llvm.global.annotations", "")
        ):
            most = _FIRST_ARGUMENT.search(texts[arguments])
            if LAUNCH_BOUNDS in texts[text] and most and int(most[1]):
                bounds[symbol(kernel)] = int(most[1])
        shared = {
            symbol(kernel): {
                symbol(each) for each in references.reached_from(kernel) if LOCAL_TAG in each
            }
            for kernel in kernels
        }
        return cls(bounds, shared)


def symbol(name: str) -> str:
    return name[1:].strip('"')
