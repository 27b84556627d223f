"""Build options that let a compiler break IEEE 754, and the facts that they take from a device.

-cl-mad-enable takes none: the full profile's `mad` rounds once or twice, as `a * b + c` may anyway.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kernelgate.config.facts import Facts, Version

#: What holds on every device until an option takes it away.
_PROMISES = ("double_denormals", "nonfinite", "signed_zeros", "strict_math", "math_bounds")
_SUBNORMALS = ("denormals", "double_denormals")
# Unsafe math may assume that arguments and results are valid, and gives up the edge cases.
_UNSAFE = (*_SUBNORMALS, "nonfinite", "signed_zeros", "strict_math")
_WITHDRAWN: Mapping[str, tuple[str, ...]] = {
    "-cl-denorms-are-zero": _SUBNORMALS,
    "-cl-finite-math-only": ("nonfinite",),
    "-cl-no-signed-zeros": ("signed_zeros",),
    "-cl-unsafe-math-optimizations": _UNSAFE,
    "-cl-fast-relaxed-math": _UNSAFE,
}


def under_options(facts: Facts, build_options: Sequence[str]) -> Facts:
    """The facts that kernels can rely on when they are built with these options."""
    causes = {
        fact: f"the build option {option}"
        for option in " ".join(build_options).split()
        for fact in _WITHDRAWN.get(option, ())
    }
    # Bounds for unsafe math came with OpenCL C 2.0. Before it, and elsewhere, there are none.
    language = facts.values.get("opencl_c")
    if "strict_math" in causes and not (isinstance(language, Version) and language >= Version(2)):
        causes["math_bounds"] = causes["strict_math"]
    values = {**facts.values, **dict.fromkeys(causes, False)}
    values |= {fact: True for fact in _PROMISES if fact not in values}
    return replace(facts, values=values, causes={**facts.causes, **causes})
