"""Runs a real compiler's preprocessor with OpenCL's macros in place of the host's."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from kernelgate.dialect.source import Source
from kernelgate.dialect.tools import run_compiler
from kernelgate.errors import BuildError

INCLUDE_DIR = Path(__file__).with_name("include")

_PREDEFINED = INCLUDE_DIR / "kernelgate" / "predefined.h"
_FLAGS = ("-E", "-x", "c", "-std=gnu99", "-undef", "-nostdinc", "-U__clang__")


def preprocess(source: Source, command: Sequence[str], features: frozenset[str]) -> tuple[str, str]:
    """The preprocessed text, and the preprocessor's warnings."""
    text = f"{source.opening}\n" + source.text.removeprefix("\ufeff") + "\n"
    # In an empty folder, because a source on standard input would include from the current one.
    with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
        path = Path(folder, "kernelgate-input.cl")
        path.write_bytes(text.encode(errors="surrogateescape"))
        output = run_compiler([*command, *_FLAGS, *_arguments(source, features), str(path)])
    if not output.succeeded:
        raise BuildError(output.log)
    return output.stdout.decode(errors="replace"), output.log


def _arguments(source: Source, features: frozenset[str]) -> Iterator[str]:
    yield from ("-include", str(_PREDEFINED))
    yield from (f"-D{name}=1" for name in sorted(features) if name.startswith("cl_"))
    yield from (f"-D{name}={replacement}" for name, replacement in source.defines)
    yield from (f"-I{folder}" for folder in source.include_dirs)
    options = iter(source.options)
    for option in options:
        if option.startswith(("-D", "-U", "-I")):
            yield option[:2] + (option[2:].lstrip() or next(options, ""))
        elif option == "-include":
            yield from (option, next(options, ""))
        elif option == "-cl-fast-relaxed-math":
            yield "-D__FAST_RELAXED_MATH__=1"
        elif option in ("-w", "-Werror"):
            yield option
    yield "-I."  # OpenCL compilers look here last.
