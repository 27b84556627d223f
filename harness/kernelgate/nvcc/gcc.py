"""The work that nvcc leaves to the host's compiler: other source files, and linking."""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kernelgate.errors import BuildError
from kernelgate.nvcc import toolkit
from kernelgate.nvcc.flags import split
from kernelgate.nvcc.passes import Passes
from kernelgate.toolchain.compiler import find_compiler

_NVIDIAS = re.compile(
    rf"(?:-l|(?:-l:|.*/)?lib)(?:{'|'.join(toolkit.LIBRARIES)})(?:_static)?(?:\.a|\.so[.\d]*)?"
)
_UNDEFINED = re.compile(r"undefined (?:reference to [`'\u2018]|symbol: )(\w+)(?![\w(:<])")
_OF_A_LIBRARY = re.compile(
    r"(?:__cuda|cu(?:blas|fft|rand|solver|sparse|dnn)|nccl|nvrtc|nvtx|nvJitLink|npp[is]?)[A-Z]"
)
#: The first two are for a `-ccbin` that names gcc.
_SYSTEM_LIBRARIES = ("-lstdc++", "-lm", "-lrt", "-lpthread", "-ldl")


@dataclass(frozen=True)
class Gcc:
    passes: Passes
    #: The toolkit's.
    folder: Path

    @property
    def program(self) -> str:
        named = self.passes.flags.last("ccbin", "g++")
        return find_compiler(
            str(Path(named, "g++")) if Path(named).is_dir() else named, "install g++"
        )

    @property
    def libraries(self) -> str:
        return f"-L{self.folder / 'lib64'}"

    def compile(self, file: str, language: str, goal: Sequence[str]) -> None:
        flags, (major, minor) = self.passes.flags, toolkit.version()
        words = ["-D__NVCC__", f"-D__CUDACC_VER_MAJOR__={major}", f"-D__CUDACC_VER_MINOR__={minor}"]
        words += [*self.passes.preprocessor_options, f"-isystem{self.folder / 'include'}"]
        words += [*self.passes.other_host_words, self.passes.host_optimisation]
        words += ["-g" if flags.has("g") else "-g1", *["-w"] * flags.has("w")]
        if language == "c++":
            words += [f"-std={each}" for each in flags.all("std")]
            words += ["-fno-exceptions"] * flags.has("noeh")
        self.run([self.program, *words, *goal, "-x", language, file])

    def link(self, inputs: Sequence[str], output: Path) -> None:
        flags = self.passes.flags
        words = [word for each in flags.all("Xlinker") for word in split(each)]
        # nvcc gives these to g++, so both its options and the linker's own occur.
        linker = [w if w.startswith("-Wl,") else f"-Wl,{w}" for w in words]
        command = [self.program, self.libraries, *(f"-L{each}" for each in flags.all("L"))]
        command += [*self.passes.other_host_words, *["-shared"] * flags.has("shared"), *linker]
        command += ["-Wl,--start-group", *inputs, *(f"-l{each}" for each in flags.all("l"))]
        runtime = {"static": ["-lcudart_static"], "shared": ["-lcudart"], "none": []}
        command = [*self._with_our_libraries(command), *runtime[flags.last("cudart", "static")]]
        command += [*_SYSTEM_LIBRARIES, "-Wl,--end-group", "-o", str(output)]
        # A shared library may leave the program's own names undefined, but none of NVIDIA's.
        strict = ["-Wl,-z,defs"] * ("-shared" in command)
        done = self._run([*command, *strict], capture=True)
        said = done.stderr.decode(errors="replace")
        lacking = sorted(filter(self._is_of_nvidia, set(_UNDEFINED.findall(said))))
        if lacking and any(each.startswith("-lcudart") for each in command):
            lines = [line for line in said.splitlines() if any(it in line for it in lacking)]
            lines.append(f"error: Kernelgate's CUDA runtime does not have {', '.join(lacking)}")
            raise BuildError("\n".join(lines))
        if done.returncode and strict:
            self.run(command)
        elif done.returncode:
            raise BuildError(said.rstrip())
        else:
            sys.stderr.write(said)

    def _is_of_nvidia(self, function: str) -> bool:
        """Projects begin their own names with `cuda` too, so for those the headers decide."""
        if not re.match(r"cu(?:da)?[A-Z]", function):
            return bool(_OF_A_LIBRARY.match(function))
        name = re.sub(r"(?:_v\d+|_ptsz|_ptds)+$", "", function)
        headers = (self.folder / "include").glob("cuda*.h")
        return any(re.search(rf" {name}\(".encode(), each.read_bytes()) for each in headers)

    def run(self, command: Sequence[str]) -> None:
        if status := self._run(command).returncode:
            raise BuildError(f"{Path(command[0]).name} failed with status {status}")

    def _run(
        self, command: Sequence[str], capture: bool = False
    ) -> subprocess.CompletedProcess[bytes]:
        if self.passes.flags.has("v"):
            print(f"#$ {shlex.join(command)}", file=sys.stderr, flush=True)
        environment = self.passes.environment | ({"LC_ALL": "C"} if capture else {})
        stderr = subprocess.PIPE if capture else None
        return subprocess.run(command, env=environment, stderr=stderr, check=False)

    @staticmethod
    def _with_our_libraries(command: Sequence[str]) -> Iterator[str]:
        """However one of NVIDIA's is named, ours is linked, whose folder is searched first."""
        for word in command:
            if word.startswith("-Wl,"):
                yield ",".join("-lcudart" if is_nvidias(it) else it for it in word.split(","))
            else:
                yield "-lcudart" if is_nvidias(word) else word


def is_nvidias(library: str) -> bool:
    return bool(_NVIDIAS.fullmatch(library))
