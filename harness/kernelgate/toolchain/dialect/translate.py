"""OpenCL C in, C++ out: preprocess, rewrite some tokens, include kernelgate/portable.hpp.

The C++ compiler does the parsing and the type checking. A rewrite that has to guess at a type is
written so that a wrong guess fails to compile. docs/portable-subset.md lists what is covered.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kernelgate.toolchain.dialect.annotations import allows_contraction, rewrite_annotations
from kernelgate.toolchain.dialect.declarations import outline
from kernelgate.toolchain.dialect.expressions import rewrite_expressions
from kernelgate.toolchain.dialect.kernels import GroupSize, kernel_parameters, required_group_sizes
from kernelgate.toolchain.dialect.names import (
    C11_ATOMICS,
    IMAGES_AND_SAMPLERS,
    SINCE_OPENCL_2,
    cpp_name,
)
from kernelgate.toolchain.dialect.preprocess import INCLUDE_DIR, preprocess
from kernelgate.toolchain.dialect.spelling import respell
from kernelgate.toolchain.dialect.storage import rewrite_declarations
from kernelgate.toolchain.dialect.tokens import render, tokenize
from kernelgate.toolchain.source import Parameter, Source

__all__ = ["INCLUDE_DIR", "OPENCL_MEANING", "Translation", "cpp_name", "entry_point", "translate"]

#: These make a C++ compiler keep to what OpenCL C means, where C++ would take liberties.
OPENCL_MEANING = (
    "-fno-strict-aliasing",
    "-fsigned-char",
    "-fno-finite-loops",
    "-fno-strict-return",
    "-Wno-register",
)


@dataclass(frozen=True)
class Translation:
    #: Follows the backend's platform header. A kernel is the function `kg::user::<cpp_name>`.
    text: str
    kernels: Mapping[str, tuple[Parameter, ...]]
    #: False if the compiler must not fuse a multiplication and an addition.
    fp_contract: bool
    #: For the kernels that have `reqd_work_group_size`.
    required_group_sizes: Mapping[str, GroupSize]
    #: The preprocessor's warnings.
    log: str

    @property
    def contraction_flag(self) -> str:
        return f"-ffp-contract={'on' if self.fp_contract else 'off'}"


def translate(
    source: Source,
    preprocessor: Sequence[str],
    features: frozenset[str],
    *,
    local_references: bool = False,
) -> Translation:
    """`preprocessor` is a GCC-style compiler. Each `cl_*` name in `features` becomes a macro.

    `local_references` is for a platform with no storage class for local memory: each `__local`
    variable becomes a typedef and `KG_SHARED_REFERENCE(type, name);`.
    """
    preprocessed, log = preprocess(source, preprocessor, features)
    tokens = tokenize(preprocessed)
    images = next((each for each in tokens if each.text in IMAGES_AND_SAMPLERS), None)
    if images and "cl_khr_3d_image_writes" not in features:  # Each platform with images has it.
        raise images.refusal(f"{images.text} is not in the portable subset on this target")
    has_groups = "cl_khr_subgroups" in features
    atomic = next((each for each in tokens if C11_ATOMICS.fullmatch(each.text)), None)
    if atomic and not has_groups:
        raise atomic.refusal(f"{atomic.text} is not in the portable subset on this target")
    groups = has_groups and any(SINCE_OPENCL_2.fullmatch(each.text) for each in tokens)
    respell(tokens)
    program = outline(tokens)
    rewrite_declarations(tokens, program, local_references)
    rewrite_expressions(tokens, program)
    rewrite_annotations(tokens)
    # Only a program that uses images or groups pays for parsing their headers.
    headers = "#include <kernelgate/portable.hpp>\n"
    headers += "#include <kernelgate/images.hpp>\n" if images else ""
    headers += "#include <kernelgate/sub_groups.hpp>\n" if groups else ""
    if "KERNELGATE_NOINLINE_MATH" in dict(source.defines):
        headers += "#include <kernelgate/noinline_math.hpp>\n"
    return Translation(
        f"{headers}namespace kg::user {{{render(tokens)}}}\n",
        kernel_parameters(tokens, program),
        allows_contraction(tokens),
        required_group_sizes(tokens, program),
        log,
    )


def entry_point(symbol: str, function: str, parameters: Sequence[Parameter]) -> str:
    """The `__global__` function that calls a translated kernel; see kernelgate/entry.hpp."""
    declared = ", ".join(
        f"kg::entry::{each.kind.title()}<kg::entry::Parameter<{i}, decltype({function})>> a{i}"
        for i, each in enumerate(parameters)
    )
    passed = ", ".join(f"kg::entry::unpack(a{i})" for i in range(len(parameters)))
    return f'extern "C" __global__ void {symbol}({declared}) {{ {function}({passed}); }}'
