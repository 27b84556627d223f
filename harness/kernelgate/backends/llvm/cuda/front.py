"""Builds the device code of a CUDA or HIP source for the host."""

from collections.abc import Sequence
from contextlib import suppress

from kernelgate.backends.llvm.compiled import Kernel
from kernelgate.backends.llvm.cuda import nvvm
from kernelgate.backends.llvm.cuda.demands import Demands
from kernelgate.backends.llvm.cuda.headers import dialects, lacking_headers
from kernelgate.backends.llvm.cuda.lockstep import keep_step
from kernelgate.backends.llvm.cuda.options import clang_options
from kernelgate.backends.llvm.cuda.parser import Parsed, Parser, RefusedError
from kernelgate.backends.llvm.cuda.ptx import lower_ptx
from kernelgate.backends.llvm.cuda.refusals import with_refusals
from kernelgate.backends.llvm.cuda.signatures import read_signatures, with_only_lines
from kernelgate.backends.llvm.cuda.text import as_nvrtc_spells
from kernelgate.backends.llvm.entries import with_entry_points
from kernelgate.backends.llvm.gpu import Gpu
from kernelgate.backends.llvm.pipeline import RUNTIME, Pipeline, Unit
from kernelgate.backends.llvm.preprocessed import system_files, users_text
from kernelgate.backends.llvm.references import References, only_reached
from kernelgate.errors import BuildError
from kernelgate.toolchain.cache import Entry, cached, with_files_read
from kernelgate.toolchain.compiler import join_logs
from kernelgate.toolchain.includes import find_includes
from kernelgate.toolchain.source import Source

_RUNTIME = (
    f"#define KG_CUDA\n{RUNTIME}#include <cuda_on_host/blocks.cpp>\n#include <ptx/runtime.cpp>\n"
)
_NO_CLUSTERS = "llvm cannot run a kernel whose __cluster_dims__ has several blocks"


class CudaFrontEnd:
    def __init__(self, pipeline: Pipeline, gpu: Gpu | None) -> None:
        self._pipeline = pipeline
        self._gpu = gpu
        self._runtime = (
            f"#define KG_WARP_SIZE {gpu.architecture.warp_size if gpu else 32}\n{_RUNTIME}"
        )

    def build(self, source: Source) -> Entry:
        pipeline, gpu = self._pipeline, self._gpu
        options = [*clang_options(source, gpu), *(gpu.flags if gpu else [])]
        ways = dialects(pipeline.toolchain, gpu, source.language)
        parsers = [Parser(pipeline, gpu, source, options, each) for each in ways]
        key = pipeline.key([*options, gpu.name if gpu else "", *(each.identity for each in ways)])
        key.append("coverage" * pipeline.coverage)

        def make() -> Entry:
            with pipeline.making_runtime(self._runtime):
                return self._make(parsers)

        if source.overlay or find_includes(source).complete:
            return cached("llvm", key, make, source)
        # Only the preprocessor can tell what it includes.
        texts = (each.preprocessed.stdout.decode("latin-1") for each in parsers)
        outcomes = (f"{each.preprocessed.succeeded} {each.preprocessed.log}" for each in parsers)
        return cached("llvm", [*key, *texts, *outcomes], make)

    def _make(self, parsers: Sequence[Parser]) -> Entry:
        return self.finish(*self._parse(parsers))

    def finish(self, parser: Parser, parsed: Parsed) -> Entry:
        """From the device pass's module to a library."""
        gpu = self._gpu
        module = nvvm.for_the_host(parsed.module)
        functions = nvvm.kernels_of(module)
        signatures = read_signatures(module, functions)
        folders = parser.dialect.folders
        module, counters = self._pipeline.counted(module, parsed.text, folders)
        references = References(module := with_only_lines(module))
        names = [each.name for each in functions]
        demands = Demands.read(references, names)
        module = only_reached(module, references, names)
        module, support = lower_ptx(module, gpu)
        module, warnings = with_refusals(module, dict.fromkeys(demands.clustered, _NO_CLUSTERS))
        if gpu and gpu.in_lockstep:
            module = keep_step(module)
        module = with_entry_points(module, functions)
        unit = Unit(module, parser.options, self._runtime, support, folders, counters)
        linked = self._pipeline.finish(parser.source.name, unit)
        spans = {each.name: (each.offset, each.size) for each in linked.symbols}
        kernels: dict[str, Kernel] = {}
        written = users_text(parsed.text)
        for own, (name, parameters) in signatures.items():
            spelt = as_nvrtc_spells(name, written)
            kernels[own if spelt in kernels else spelt] = Kernel(
                parameters,
                sorted(spans[each] for each in demands.shared[own]),
                max_group_size=demands.bounds.get(own),
            )
        entry = linked.entry(kernels, join_logs(parsed.log, *warnings, linked.log))
        return with_files_read(entry, system_files(parsed.text))

    def _parse(self, parsers: Sequence[Parser]) -> tuple[Parser, Parsed]:
        """If no dialect takes it, the one with the fewest errors is the one it was written for."""
        refusals = []
        for parser in parsers:
            try:
                return parser, parser.parse()
            except RefusedError as refusal:
                refusals.append(refusal)
        # NVRTC lets much pass in a template that nothing instantiates.
        with suppress(RefusedError):
            return parsers[-1], parsers[-1].parse("-fdelayed-template-parsing")
        log = min(reversed(refusals), key=lambda each: each.errors).log
        if self._gpu and any(it in log for it in ("undeclared identifier", "no matching function")):
            log += f"\nnote: this target runs as {self._gpu.name}, and lacks what that GPU lacks"
        raise BuildError(join_logs(log, lacking_headers(self._pipeline.toolchain)))
