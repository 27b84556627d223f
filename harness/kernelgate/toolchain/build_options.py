"""OpenCL's build options, for the backends that hand portable kernels to a C++ compiler."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from kernelgate.config.model import NVCC_SWITCHES
from kernelgate.errors import ArgumentError, BuildError
from kernelgate.toolchain.source import Source

# Each permits or asks for something that a C++ compiler may ignore, or does anyway.
_HINTS = frozenset(
    {
        "-cl-denorms-are-zero",
        "-cl-fast-relaxed-math",
        "-cl-finite-math-only",
        "-cl-fp32-correctly-rounded-divide-sqrt",
        "-cl-kernel-arg-info",
        "-cl-mad-enable",
        "-cl-no-signed-zeros",
        "-cl-no-subgroup-ifp",
        "-cl-strict-aliasing",
        "-cl-uniform-work-group-size",
        "-cl-unsafe-math-optimizations",
        *(f"-cl-std=CL{version}" for version in ("1.0", "1.1", "1.2", "2.0", "3.0")),
    }
)
_PREPROCESSOR = ("-D", "-U", "-I")
# These are meant for the preprocessor, or may be, and it would never see them.
_REFUSED = ("-i", "--include", "--imacros", "--define", "--undefine", "-Wp,", "-Xpre", "@")
# As NVRTC, nvcc, ptxas and clang spell it, alone or inside an option that is passed on to a tool.
# With any value but a GPU's name, -march is for the host.
_ARCHITECTURE = re.compile(
    r"""(?<![^\s,="']) --?
    (?: (?P<removes>no-)? (?:offload-arch|cuda-gpu-arch) | offload | amdgpu-target
      | arch | gpu-architecture | gpu-name | code | gpu-code | gencode | generate-code
      | mcpu | target-cpu | march(?==gfx) )
    [\s,=]+ (?:-X\w+\s+)? (?P<name>[^\s"']+)""",
    re.VERBOSE,
)


def keep_architecture(options: Sequence[str], own: str, variants: Collection[str] = ()) -> None:
    """Raises `ArgumentError` if the code would not be for `own`, which gates and reports go by."""
    for option in _ARCHITECTURE.finditer(" ".join(split_preprocessor_options(options)[1])):
        if option["removes"] or option["name"] not in (own, *variants):
            raise ArgumentError(
                f"the build option {option[0]} changes the architecture from {own}; "
                "name the other one in the `arch` of a compile-only target instead"
            )


def compiler_options(source: Source, meanings: Mapping[str, Sequence[str]]) -> list[str]:
    """The options that are not the preprocessor's, in the compiler's own terms."""
    _, others = split_forced_includes(split_preprocessor_options(source.options)[1])
    for option in others:
        if option.startswith(_REFUSED):
            raise BuildError(
                f"the build option {option} is not supported: use -D, -U, -I or -include"
            )
    return native_options(others, {**dict.fromkeys(NVCC_SWITCHES, ()), **meanings})


def split_forced_includes(options: Sequence[str]) -> tuple[list[str], list[str]]:
    """The files that `-include` names, and all the other options."""
    forced: list[str] = []
    others = list(options)
    while "-include" in others:
        at = others.index("-include")
        forced += others[at + 1 : at + 2]
        del others[at : at + 2]
    return forced, others


def native_options(options: Sequence[str], meanings: Mapping[str, Sequence[str]]) -> list[str]:
    """Replace each option that `meanings` has, drop OpenCL's hints, and pass the rest on."""
    native: list[str] = []
    for option in options:
        if option in meanings:
            native += meanings[option]
        elif not option.startswith("-cl-"):
            native.append(option)
        elif option not in _HINTS:
            raise BuildError(f"the build option {option} has no equivalent on this backend")
    return native


def split_preprocessor_options(options: Sequence[str]) -> tuple[list[str], list[str]]:
    """The -D, -U and -I options, each joined to its value, and all the others."""
    taken: list[str] = []
    others: list[str] = []
    remaining = iter(options)
    for option in remaining:
        if option.startswith(_PREPROCESSOR):
            taken.append(option[:2] + (option[2:].lstrip() or next(remaining, "")))
        else:
            others.append(option)
    return taken, others


def native_parts(source: Source) -> tuple[list[str], list[str], list[str]]:
    """For a CUDA or HIP source: the lines that define its macros, its text, and its -I options."""
    preprocessing, others = split_preprocessor_options(source.options)
    forced = [f'#include "{name}"' for name in split_forced_includes(others)[0]]
    folders = [f"-I{folder}" for folder in source.include_dirs]
    folders += [each for each in preprocessing if each.startswith("-I")]
    text = [*forced, source.opening, source.text.removeprefix("\ufeff")]
    return list(macro_lines(source, preprocessing)), text, folders + (["-I."] if forced else [])


def overlay_flags(source: Source) -> list[str]:
    """For clang, which knows the header by its inode, however an `#include` spells it."""
    if not (source.overlay and source.overlay.header):
        return []
    pair = f"{source.overlay.header};{source.overlay.stand_in}"
    return ["-Xclang", "-remap-file", "-Xclang", pair]


def macro_lines(source: Source, options: Sequence[str]) -> Iterator[str]:
    """The macros as lines. As options they would reach the compiler's headers, and break them."""
    for name, value in source.defines:
        yield f"#define {name} {value}"
    for option in options:
        name, equals, value = option[2:].partition("=")
        if option.startswith("-D"):
            yield f"#define {name} {value if equals else 1}"
        elif option.startswith("-U"):
            yield f"#undef {name}"
