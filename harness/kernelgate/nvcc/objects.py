"""Compiles one source file to an object, and lists the files that it read."""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from kernelgate.backends.llvm.cuda.parser import Parser
from kernelgate.backends.llvm.preprocessed import LINE_MARKER, file_of
from kernelgate.errors import BuildError
from kernelgate.nvcc import device_link, host
from kernelgate.nvcc.passes import Passes, parse
from kernelgate.toolchain.compiler import MemoryFile, join_logs


@dataclass(frozen=True)
class CudaFile:
    passes: Passes
    device: Parser
    host: Parser

    @classmethod
    def at(cls, passes: Passes, file: str) -> "CudaFile":
        return cls(passes, passes.parser(file, for_host=False), passes.parser(file, for_host=True))

    def compile(self, output: Path) -> tuple[bytes, str]:
        """The object and the warnings. Raises `BuildError`."""
        passes, source = self.passes, self.device.source
        name = device_link.object_name(str(source.path), output, source.options)
        both = device_link.flags(name) if passes.flags.relocatable else []
        debug = ["-g"] * passes.flags.has("g")
        with ThreadPoolExecutor(1) as pool:
            on_host = pool.submit(parse, self.host, *both, *debug, *host.FLAGS)
            parsed = parse(self.device, *both)
            if passes.flags.relocatable:
                code, log = device_link.bitcode(passes, parsed.module), parsed.log
                module = device_link.with_code(on_host.result().module, name, code)
            else:
                blob, log = passes.image(self.device, parsed)
                module = host.with_image(on_host.result().module, code := MemoryFile(blob))
        flags = [*passes.host_options, passes.host_optimisation]
        if (host_log := on_host.result().log) not in log:
            log = join_logs(log, host_log)
        return host.make_object(passes.pipeline, module, flags), log

    def preprocessed(self) -> str:
        """As the device pass reads it, which is what nvcc prints too."""
        return _text(self.device)

    def dependencies(self, with_system: bool) -> list[str]:
        markers = LINE_MARKER.finditer(_text(self.device) + _text(self.host))
        entered = (it for it in markers if "1" in it[3] and (with_system or "3" not in it[3]))
        files = dict.fromkeys(file_of(each).removeprefix(f"{Path.cwd()}/") for each in entered)
        return [str(self.device.source.path), *(it for it in files if Path(it).is_file())]


def make_rule(target: str, files: Iterable[str], phony: bool) -> str:
    source, *headers = (re.sub(r"([ #])", r"\\\1", each).replace("$", "$$") for each in files)
    rule = " \\\n    ".join([f"{target} : {source}", *headers])
    return "\n".join([rule, *(f"\n{each}:" for each in headers if phony), ""])


def _text(parser: Parser) -> str:
    if not parser.preprocessed.succeeded:
        raise BuildError(parser.preprocessed.log)
    return parser.preprocessed.stdout.decode(errors="surrogateescape")
