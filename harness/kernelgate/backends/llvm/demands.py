"""What CUDA and HIP kernels demand of a launch, read from their LLVM IR before optimisation."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Self

from kernelgate.backends.llvm.instrument import LOCAL_TAG
from kernelgate.backends.llvm.references import GLOBAL, References

#: The annotation that keywords.h makes of `__launch_bounds__`.
LAUNCH_BOUNDS = "kg_launch_bounds"

_KERNEL = re.compile(rf'^define [^@]*({GLOBAL})\(.* section "kg_global"', re.MULTILINE)
#: The function, the annotation's text, and its arguments.
_ANNOTATION = re.compile(rf"{{ ptr ({GLOBAL}), ptr ({GLOBAL}), ptr \S+, i32 \d+, ptr ({GLOBAL}) }}")
_FIRST_ARGUMENT = re.compile(r"} { i\d+ (\d+)")
_ANNOTATION_DATA = re.compile(
    r'^@(?!llvm\.(?:compiler\.)?used ).*, section "llvm.metadata".*', re.MULTILINE
)


@dataclass(frozen=True)
class Demands:
    """Both are by a kernel's symbol."""

    #: The most threads in a block, for those with `__launch_bounds__`.
    bounds: Mapping[str, int]
    #: The symbols of the `__shared__` variables that it uses, also through the functions it calls.
    shared: Mapping[str, Set[str]]

    @classmethod
    def read(cls, module: str) -> Self:
        references = References(module)
        texts, bounds = references.texts, {}
        for kernel, text, arguments in _ANNOTATION.findall(
            texts.get("@llvm.global.annotations", "")
        ):
            most = _FIRST_ARGUMENT.search(texts[arguments])
            if LAUNCH_BOUNDS in texts[text] and most and int(most[1]):
                bounds[_symbol(kernel)] = int(most[1])
        shared = {
            _symbol(kernel): {
                _symbol(each) for each in references.reached_from(kernel) if LOCAL_TAG in each
            }
            for kernel in _KERNEL.findall(module)
        }
        return cls(bounds, shared)


def without_annotations(module: str) -> str:
    """Their data has no address, so it must not reach instrument.py's table of variables."""
    return _ANNOTATION_DATA.sub("", module)


def _symbol(name: str) -> str:
    return name[1:].strip('"')
