"""The two passes of clang over a CUDA file, with the flags that nvcc was given."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from kernelgate.backends.llvm.compiled import Compiled
from kernelgate.backends.llvm.cuda.front import CudaFrontEnd
from kernelgate.backends.llvm.cuda.headers import dialects, lacking_headers
from kernelgate.backends.llvm.cuda.options import clang_options, standard
from kernelgate.backends.llvm.cuda.parser import Parsed, Parser, RefusedError
from kernelgate.backends.llvm.discover import find_toolchain
from kernelgate.backends.llvm.pipeline import Pipeline
from kernelgate.backends.llvm.preprocessed import LINE_MARKER
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.nvcc import counts
from kernelgate.nvcc.flags import Flags
from kernelgate.nvcc.image import pack
from kernelgate.nvcc.settings import Settings
from kernelgate.toolchain import build_options
from kernelgate.toolchain.compiler import MemoryFile, ToolResult
from kernelgate.toolchain.source import Language, Source

_WITH_VALUE = ("-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-include", "-L", "-l")
_PREPROCESSORS = re.compile(r"-(?:[DUI]|isystem|iquote|idirafter|include)")
#: These change the standard headers, so the prelude must see them too.
_FOR_THE_PRELUDE = re.compile(r"-[DU](?:_GLIBCXX_|_FILE_OFFSET_BITS|_TIME_BITS|CUDA_API_PER_)")
#: Of g++'s options: its warnings, the linker's, those that hold anyway, and hints to its optimiser.
_NOT_FOR_CLANG = re.compile(
    r"-(?:[WOglL].*|w|pedantic.*|shared|static.*|rdynamic|(?:no-)?pie|pipe|pthread|m64"
    r"|std=.*|f(?:PIC|pic|PIE|pie|permissive|(?:no-)?(?:strict-aliasing|omit-frame-pointer|lto.*"
    r"|diagnostics-.*|message-length.*|max-errors.*|unroll.*|tree-.*|fat-lto-objects|gnu-unique)))"
)
#: 4.5, as under g++. The device pass sees the macro, and ignores the pragmas.
_OPENMP = "-D_OPENMP=201511"


@dataclass(frozen=True)
class FileParser(Parser):
    """It reads a file where it lies, so includes and `__FILE__` are as under nvcc."""

    @cached_property
    def preprocessed(self) -> ToolResult:
        options = self.source.options
        macros = list(build_options.macro_lines(self.source, options))
        opening = MemoryFile(self._opening(macros).encode(errors="surrogateescape"))
        search = [each for each in options if not each.startswith(("-D", "-U"))]
        flags = ["-include", str(opening.path), *search, *self._flags, "-E", "-x", "cuda"]
        result = self.pipeline.clang_on(str(self.source.path), flags)
        text = result.stdout.decode(errors="surrogateescape").replace(str(opening.path), "<macros>")
        text = LINE_MARKER.sub(_with_absolute_path, text)
        return replace(result, stdout=text.encode(errors="surrogateescape"))


def _with_absolute_path(marker: re.Match[str]) -> str:
    """A finding quotes the file's lines, wherever the program runs."""
    if marker[2].startswith(("/", "<")):
        return marker[0]
    folder = str(Path.cwd()).replace("\\", "\\\\").replace('"', '\\"')
    return f'# {marker[1]} "{folder}/{marker[2].removeprefix("./")}"{marker[3]}\n'


class Passes:
    def __init__(self, settings: Settings, flags: Flags) -> None:
        self.settings, self.flags, self.gpu = settings, flags, settings.gpu
        if self.gpu and self.gpu.is_amd:
            raise ToolchainError(
                f"nvcc builds for NVIDIA's GPUs, and the target is {self.gpu.name}"
            )
        toolchain = find_toolchain(settings.compiler)
        #: The pipeline takes the variables that add to the search path out of our own.
        self.environment = dict(os.environ)
        coverage = os.environ.get(counts.VARIABLE) == "1"
        self.pipeline = Pipeline(toolchain, settings.sanitize, bool(settings.checks), coverage)
        if lacking := lacking_headers(toolchain):
            raise ToolchainError(lacking.removeprefix("note: "))
        self._dialect = dialects(toolchain, self.gpu, Language.CUDA)[-1]
        self._host_words = list(_joined(flags.for_host_compiler))

    @cached_property
    def preprocessor_options(self) -> list[str]:
        """For g++ too. Each is one word."""
        flags = self.flags
        own = [f"-{n}{value}" for n, value in flags.given if n in ("D", "U", "I", "isystem")]
        own += [f"-include{each}" for each in flags.all("include")]
        own += ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"] * (
            flags.last("default-stream") == "per-thread"
        )
        words = [*_joined(self.settings.build_options), *own, *self._host_words]
        return [_after_ours(each) for each in words if _PREPROCESSORS.match(each)]

    def parser(self, file: str, for_host: bool) -> FileParser:
        flags = self.flags
        preprocessing = [*self.preprocessor_options, *_search_variables(self.environment)]
        preprocessing += ["-D__CUDACC_RDC__"] * flags.relocatable
        preprocessing += ["-D__CUDACC_DEBUG__"] * flags.has("G")
        preprocessing += [_OPENMP] * ("-fopenmp" in self._host_words and not for_host)
        targets = Source("", Language.CUDA, options=self.settings.build_options)
        options = [*clang_options(targets, self.gpu), *(self.gpu.flags if self.gpu else [])]
        named = [each[5:] for each in self._host_words if each.startswith("-std=")]
        options += standard([*named, *flags.all("std")][-1]) if named or flags.has("std") else []
        options += filter(_FOR_THE_PRELUDE.match, preprocessing)
        options += [f"-ftemplate-depth={each}" for each in flags.all("ftemplate-depth")]
        if for_host:
            options += ["-fno-exceptions"] * flags.has("noeh") + self.host_options
            options += ["-fopenmp-version=45"] * ("-fopenmp" in options)
        source = Source(
            Path(file).read_text(errors="surrogateescape"),
            Language.CUDA,
            Path(file),
            options=tuple(each for each in preprocessing if not _FOR_THE_PRELUDE.match(each)),
        )
        return FileParser(self.pipeline, self.gpu, source, options, self._dialect, for_host)

    @property
    def other_host_words(self) -> list[str]:
        """Those of `-Xcompiler` that are not the preprocessor's."""
        return [each for each in self._host_words if not _PREPROCESSORS.match(each)]

    @property
    def host_options(self) -> list[str]:
        """What is left of those for clang."""
        return [each for each in self.other_host_words if not _NOT_FOR_CLANG.fullmatch(each)]

    @property
    def host_optimisation(self) -> str:
        given = [each for each in self._host_words if each.startswith("-O")]
        return ["-O0", *given, *(f"-O{each}" for each in self.flags.all("O"))][-1]

    def image(self, parser: Parser, parsed: Parsed) -> tuple[bytes, str]:
        """The blob for the device pass's module, and the warnings."""
        compiled = Compiled.from_entry(CudaFrontEnd(self.pipeline, self.gpu).finish(parser, parsed))
        if self.gpu:
            for name, kernel in compiled.kernels.items():
                self.gpu.check_own_arrays(parser.source.name, name, kernel.local_bytes)
        if compiled.counters:
            counts.note_built(compiled.counters)
        return pack(compiled, parser.source, self.settings), compiled.log


def parse(parser: Parser, *flags: str) -> Parsed:
    """Raises `BuildError`."""
    try:
        return parser.parse(*flags)
    except RefusedError as refusal:
        try:  # nvcc lets much pass in a template that nothing instantiates.
            return parser.parse(*flags, "-fdelayed-template-parsing")
        except RefusedError:
            raise BuildError(refusal.log) from None


def _joined(words: Sequence[str]) -> Iterator[str]:
    remaining = iter(words)
    for word in remaining:
        if word == "-Xlinker":
            yield f"-Wl,{next(remaining, '')}"
        else:
            yield word + next(remaining, "") if word in _WITH_VALUE else word


def _after_ours(option: str) -> str:
    """The headers of an installed toolkit must not mix with those of the prelude."""
    found = re.fullmatch(r"-(?:I|isystem)(.+)", option)
    if found and any(Path(found[1], it).exists() for it in ("cuda_runtime.h", "../cuda_runtime.h")):
        return f"-idirafter{found[1]}"
    return option


def _search_variables(environment: Mapping[str, str]) -> Iterator[str]:
    for name, flag in (("CPATH", "-I"), ("CPLUS_INCLUDE_PATH", "-isystem")):
        folders = filter(None, environment.get(name, "").split(os.pathsep))
        yield from (_after_ours(flag + each) for each in folders)
