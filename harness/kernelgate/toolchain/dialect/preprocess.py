"""Runs a real compiler's preprocessor with OpenCL's macros in place of the host's."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from kernelgate.errors import BuildError
from kernelgate.toolchain.build_options import split_forced_includes, split_preprocessor_options
from kernelgate.toolchain.compiler import ToolResult, run_compiler
from kernelgate.toolchain.source import Language, Source

INCLUDE_DIR = Path(__file__).with_name("include")

_PREDEFINED = INCLUDE_DIR / "kernelgate" / "predefined.h"
_FLAGS = ("-E", "-x", "c", "-std=gnu99", "-undef", "-nostdinc", "-U__clang__")


def preprocess(source: Source, command: Sequence[str], features: frozenset[str]) -> tuple[str, str]:
    """The preprocessed text, and the preprocessor's warnings."""
    output = _run(source, [*command, *_FLAGS, *_arguments(source, features)])
    if not output.succeeded:
        raise BuildError(output.log)
    return output.stdout.decode(errors="surrogateescape"), output.log


def option_macros(options: Sequence[str]) -> list[str]:
    """The macros that are 1 under these build options."""
    relaxed = "-cl-fast-relaxed-math" in options
    finite = relaxed or "-cl-finite-math-only" in options
    return ["__FAST_RELAXED_MATH__"] * relaxed + ["__FINITE_MATH_ONLY__"] * finite


def files_read(source: Source, command: Sequence[str]) -> list[str]:
    """The headers that the preprocessor reads, without the macros of any one device."""
    cuda = ["-D__CUDACC__", "-D__cplusplus=201703L"] * (source.language is not Language.OPENCL)
    flags = [*_FLAGS, *cuda, *_arguments(source, frozenset()), "-M", "-MG"]
    paths = prerequisites(_run(source, [*command, *flags]).stdout)
    return [str(path.absolute()) for path in paths]


def prerequisites(rule: bytes) -> list[Path]:
    """The existing files in the Make rule that a compiler's `-M` writes."""
    words = re.findall(r"(?:\\[ #]|[^\s\\])+", rule.decode(errors="surrogateescape"))
    paths = (Path(word.replace("\\", "").replace("$$", "$")) for word in words)
    return [path for path in paths if path.is_file()]


def _run(source: Source, command: Sequence[str]) -> ToolResult:
    text = f"{source.opening}\n" + source.text.removeprefix("\ufeff") + "\n"
    # In an empty folder, because a source on standard input would include from the current one.
    with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
        path = Path(folder, "kernelgate-input.cl")
        path.write_bytes(text.encode(errors="surrogateescape"))
        return run_compiler([*command, str(path)])


def _arguments(source: Source, features: frozenset[str]) -> Iterator[str]:
    yield from ("-include", str(_PREDEFINED))
    yield from (f"-D{name}=1" for name in sorted(features) if name.startswith("cl_"))
    yield from (f"-D{name}={replacement}" for name, replacement in source.defines)
    yield from (f"-I{folder}" for folder in source.include_dirs)
    preprocessing, others = split_preprocessor_options(source.options)
    yield from (f"-D{name}=1" for name in option_macros(others))
    yield from preprocessing
    for name in split_forced_includes(others)[0]:
        yield from ("-include", name)
    yield from (each for each in others if each in ("-w", "-Werror"))
    yield "-I."  # OpenCL compilers look here last.
