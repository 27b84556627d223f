"""What all languages share: from unoptimised LLVM IR to a checked, linked library."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from kernelgate.backends.llvm import counters, instrument, spins
from kernelgate.backends.llvm.compiled import Linked, is_users_file
from kernelgate.backends.llvm.discover import Toolchain, cpu_identity
from kernelgate.backends.protocol import Counters
from kernelgate.config.facts import Version
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.toolchain.cache import Entry, cached
from kernelgate.toolchain.compiler import (
    MemoryFile,
    ToolResult,
    compile_text,
    ignore_search_variables,
    join_logs,
    run_compiler,
)
from kernelgate.toolchain.dialect.translate import INCLUDE_DIR, OPENCL_MEANING
from kernelgate.toolchain.elf import read_symbols

NATIVE = Path(__file__).with_name("native")
#: The text of the runtime: the scheduler and the checks.
RUNTIME = "".join(
    f"#include <{name}.cpp>\n"
    for name in (
        *("scheduler", "support", "libm"),
        *("checks/order", "checks/memory", "checks/undefined", "checks/signals"),
    )
)
#: Ends a front end's work before the optimiser.
EMIT_UNOPTIMISED = ("-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm")
_EMIT_BITCODE = ("-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm")
#: An earlier clang links bitcode only into what it compiles from source.
_LINKS_INTO_IR = Version(17)

_FLAGS = (
    "--target=x86_64-linux-gnu",
    "-O2",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-color-diagnostics",
    "-fno-crash-diagnostics",
    "-nostdinc",
    f"-isystem{NATIVE}",
    f"-isystem{INCLUDE_DIR}",
    "-fno-stack-protector",
    "-fno-math-errno",
    # A large private array must hit its stack's guard page, not jump into the next stack.
    "-fstack-clash-protection",
    # These lead from a finding or a crash, also in our headers, back to the user's line.
    "-gdwarf-4",
    "-gline-tables-only",
    "-fdebug-compilation-dir=/",
    "-fno-omit-frame-pointer",
    "-fno-optimize-sibling-calls",
    *OPENCL_MEANING,
)
#: For C++ that needs no C++ runtime library.
_CPP = ("-std=c++17", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics")
# Left out is what OpenCL C defines or leaves to the device: shifts, float division, float casts.
SANITIZERS = "signed-integer-overflow,integer-divide-by-zero,array-bounds,alignment"


@dataclass(frozen=True)
class Cpp:
    """C++ for the host. Its `prelude` is parsed once for all programs."""

    prelude: str
    text: str


@dataclass(frozen=True)
class Unit:
    """What a front end makes of a source."""

    #: Unoptimised IR for x86-64, with the table `kg_kernels`.
    module: str
    #: The build's own, as clang takes them.
    flags: Sequence[str]
    runtime: str = RUNTIME
    #: Defines functions that the module only declares. They are optimised and checked with it.
    support: Cpp | None = None
    #: The folders of headers that are neither the user's nor ours.
    system_folders: Sequence[Path] = ()
    #: What `Pipeline.counted` gave.
    counters: Counters | None = None


class Pipeline:
    def __init__(
        self, toolchain: Toolchain, sanitize: bool, checked: bool, coverage: bool = False
    ) -> None:
        self.coverage = coverage
        self.toolchain = toolchain
        self.sanitize = sanitize
        self.checked = checked
        #: What a front end needs, so that the checks can read its module.
        self.front_flags = instrument.FLAGS if checked else ("-fno-discard-value-names",)
        self._flags = list(_FLAGS)
        self._flags += [f"-fsanitize={SANITIZERS}", "-DKG_SANITIZE"] if sanitize else ["-fwrapv"]
        if toolchain.version >= Version(16):  # Before that, half had no excess precision.
            self._flags += ["-Xclang", "-ffloat16-excess-precision=none"]
        self._shared_parts: dict[tuple[str, ...], MemoryFile] = {}
        self._runtime_lock = threading.Lock()
        ignore_search_variables()

    def key(self, parts: Sequence[str]) -> list[str]:
        tuned = any(part.endswith("=native") for part in parts)
        checked = "checked" * self.checked
        return [self.toolchain.identity, cpu_identity() * tuned, checked, *self._flags, *parts]

    def clang(self, text: str, flags: Sequence[str]) -> ToolResult:
        return compile_text([*self.toolchain.clang, *self._flags, *flags], text)

    def clang_on(self, file: str, flags: Sequence[str]) -> ToolResult:
        return run_compiler([*self.toolchain.clang, *self._flags, *flags, file, "-o", "-"])

    def shared_part(
        self,
        text: str,
        flags: Sequence[str],
        fault: type[Exception] = ToolchainError,
        identity: str = "",
    ) -> MemoryFile:
        """Code that is compiled once for all programs. `identity` names others' headers in it."""

        def make() -> Entry:
            compiled = self.clang(text, flags)
            if not compiled.succeeded:
                raise fault(compiled.log)
            return compiled.stdout, {}

        key = (text, identity, str(NATIVE), *flags)
        if key not in self._shared_parts:
            self._shared_parts[key] = MemoryFile(cached("llvm", self.key(key), make)[0])
        return self._shared_parts[key]

    def compile_cpp(self, cpp: Cpp, flags: Sequence[str], *goal: str) -> ToolResult:
        # Parsing the built-ins again for each program would take most of a build's time.
        flags = [*_CPP, *flags]
        header_flags = [*flags, "-fpch-instantiate-templates", "-x", "c++-header"]
        header = self.shared_part(cpp.prelude, header_flags, BuildError)
        return self.clang(cpp.text, [*flags, *use_header(header), *goal, "-x", "c++"])

    def runtime(self, text: str) -> MemoryFile:
        flags = [*_CPP, "-fno-sanitize=all", "-g0", "-w", "-c", "-x", "c++"]
        with self._runtime_lock:
            return self.shared_part(text, flags)

    @contextmanager
    def making_runtime(self, text: str) -> Iterator[None]:
        """Compiles it meanwhile, since that is much of a first build's time."""
        with ThreadPoolExecutor(1) as pool:
            runtime = pool.submit(self.runtime, text)
            try:
                yield
            finally:
                runtime.result()  # If this fails, the compiler is at fault, not the source.

    def counted(
        self, module: str, text: str, system_folders: Sequence[Path] = ()
    ) -> tuple[str, Counters | None]:
        """For coverage. It comes before all that drops a function or adds code to one."""
        if not self.coverage:
            return module, None
        folders = [str(each) for each in (NATIVE, INCLUDE_DIR, *system_folders)]
        return counters.with_counters(module, text, partial(is_users_file, folders))

    def finish(self, name: str, unit: Unit) -> Linked:
        """Optimises, instruments and links. Raises `BuildError`."""
        folders = [str(each) for each in (NATIVE, INCLUDE_DIR, *unit.system_folders)]
        if unit.counters:
            unit = replace(unit, module=unit.module + counters.DECLARATION)
        with self.making_runtime(unit.runtime):
            optimised = _made(self._optimise(unit))
            module = instrument.Instrumented(spins.with_pauses(optimised.stdout.decode()), [], [])
            if self.checked:
                module = instrument.instrument(module.text, cache(partial(is_users_file, folders)))
            text = counters.with_increments(module.text) if unit.counters else module.text
            generate = ["-Xclang", "-disable-llvm-passes", "-fno-sanitize=all", "-w", "-c"]
            code = _made(self.clang(text, [*unit.flags, *generate, "-x", "ir"]))
        log = join_logs(optimised.log, code.log)
        image = self._link(name, code.stdout, self.runtime(unit.runtime))
        symbols = read_symbols(image)
        return Linked(
            code.stdout, image, symbols, log, folders, module.sites, module.variables, unit.counters
        )

    def _optimise(self, unit: Unit) -> ToolResult:
        """Gives the IR of the unit together with its support code."""
        flags, goal = [*self.front_flags, *unit.flags, "-w"], ("-S", "-emit-llvm")
        if not unit.support:
            return self.clang(unit.module, [*flags, *goal, "-x", "ir"])
        if self.toolchain.version < _LINKS_INTO_IR:
            assembled = _made(self.clang(unit.module, [*flags, *_EMIT_BITCODE, "-x", "ir"]))
            bitcode = MemoryFile(assembled.stdout)
            link = ("-Xclang", "-mlink-bitcode-file", "-Xclang", str(bitcode.path))
            return self.compile_cpp(unit.support, flags, *link, *goal)
        bitcode = self._support_bitcode(unit.support, flags)
        link = ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(bitcode.path))
        return self.clang(unit.module, [*flags, *link, *goal, "-x", "ir"])

    def _support_bitcode(self, support: Cpp, flags: Sequence[str]) -> MemoryFile:
        """Many programs call the same few built-ins, so their code is cached on its own."""

        def make() -> Entry:
            return _made(self.compile_cpp(support, flags, *_EMIT_BITCODE)).stdout, {}

        key = self.key([support.prelude, support.text, *flags])
        return MemoryFile(cached("llvm", key, make)[0])

    def _link(self, name: str, code: bytes, runtime: MemoryFile) -> bytes:
        kernels, library = MemoryFile(code), MemoryFile()
        # lld writes a file by renaming another onto it, which a memory file cannot take.
        to_stdout = any("lld" in Path(word).name for word in self.toolchain.linker)
        command = [*self.toolchain.linker, "-shared", "-Bsymbolic", "-z", "noexecstack"]
        command += [str(kernels.path), str(runtime.path)]
        linked = run_compiler([*command, "-o", "-" if to_stdout else str(library.path)])
        if not linked.succeeded:
            raise BuildError(f"{name}: {linked.log}")
        return linked.stdout if to_stdout else library.path.read_bytes()


def use_header(header: MemoryFile) -> list[str]:
    """Its key covers all that clang would check, and clang's check fails on a moved file."""
    words = ("-fno-validate-pch", "-include-pch", str(header.path))
    return [each for word in words for each in ("-Xclang", word)]


def _made(result: ToolResult) -> ToolResult:
    if not result.succeeded:
        raise BuildError(result.log)
    return result
