"""`kernelgate nvcc`: does what the flags ask for."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from kernelgate import __version__
from kernelgate.errors import ArgumentError, BuildError, KernelgateError
from kernelgate.nvcc import device_link, host, toolkit
from kernelgate.nvcc.flags import Flags, split
from kernelgate.nvcc.gcc import Gcc, is_nvidias
from kernelgate.nvcc.library import DEFAULT_ARCH
from kernelgate.nvcc.notices import note_call
from kernelgate.nvcc.objects import CudaFile, make_rule
from kernelgate.nvcc.passes import Passes
from kernelgate.nvcc.settings import Settings

_USAGE = """usage: kernelgate nvcc [OPTION]... FILE...

Builds a CUDA program whose kernels run on the llvm backend, under its checks.
It takes nvcc's options, and refuses by name those that it cannot honour."""


def main(words: Sequence[str]) -> int:
    note_call()
    try:
        before, after = (split(os.environ.get(f"NVCC_{it}PEND_FLAGS", "")) for it in ("PRE", "AP"))
        return _obey(Flags.parse([*before, *words, *after]), Settings.from_environment())
    except BuildError as error:
        print(error, file=sys.stderr)
    except (KernelgateError, OSError) as error:
        said = str(error)
        if isinstance(error, OSError) and error.filename:
            said = f"{error.filename}: {error.strerror}"
        print(f"kernelgate nvcc: error: {said}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1


def _obey(flags: Flags, settings: Settings) -> int:
    arch = settings.arch or DEFAULT_ARCH
    if answer := _answer(flags, arch):
        print(answer)
        return 0
    gcc = Gcc(Passes(settings, flags), toolkit.complete(settings))
    if flags.has("v"):
        print("\n".join(f"#$ {each}" for each in _profile(gcc, arch)), file=sys.stderr, flush=True)
    if not (files := flags.all("")):
        raise ArgumentError("no input files")
    languages = [flags.language(each) for each in files]
    if "cu" in languages:
        _warn_of_architectures(flags, arch)
    with tempfile.TemporaryDirectory(prefix="kernelgate-") as scratch:
        build = _Build(gcc, Path(scratch))
        sources = [(file, kind) for file, kind in zip(files, languages, strict=True) if kind]
        if flags.has("E", "M", "MM", "c", "dc", "dw") and not flags.has("dlink", "lib"):
            if len(sources) > 1 and flags.has("o"):
                raise ArgumentError("-o names one file, and several sources are given")
            for file, language in sources:
                build.translate(file, language)
            return 0
        output = build.combine(list(map(build.linkable, files, languages)))
    if flags.has("run"):
        return subprocess.run([output.absolute(), *flags.all("run-args")], check=False).returncode
    return 0


def _answer(flags: Flags, arch: str) -> str | None:
    if flags.has("V"):
        release = "{}.{}".format(*toolkit.version())
        # Build systems search for the words of the second and third lines.
        return (
            f"Kernelgate {__version__} for the llvm backend, standing in for\n"
            "nvcc: NVIDIA (R) Cuda compiler driver\n"
            f"Cuda compilation tools, release {release}, V{release}.0"
        )
    if flags.has("code-ls", "arch-ls"):
        return arch if flags.has("code-ls") else arch.replace("sm", "compute")
    return _USAGE if flags.has("h") else None


def _profile(gcc: Gcc, arch: str) -> Iterator[str]:
    """CMake learns the toolkit's folders and the default architecture from these."""
    yield f"TOP={gcc.folder}"
    yield f"PATH={os.environ.get('PATH', '')}"
    yield f'INCLUDES="-I{gcc.folder / "include"}"'
    yield f"LIBRARIES={shlex.quote(gcc.libraries)}"
    yield f"DEVICE=-arch {arch.replace('sm', 'compute').rstrip('af')}"


def _warn_of_architectures(flags: Flags, arch: str) -> None:
    """The target decides. Code that a project wrote for later GPUs alone may then be left out."""
    named = re.findall(r"(?:sm|compute)_(\d+)", " ".join(flags.all("arch", "code", "gencode")))
    oldest = min(map(int, named), default=0)
    if oldest > int(re.sub(r"\D", "", arch)) and not flags.has("w"):
        print(
            f"kernelgate nvcc: warning: building for the target's {arch}, and not for sm_{oldest}: "
            f"to run as that GPU, give the target `arch: sm_{oldest}`",
            file=sys.stderr,
        )


class _Build:
    def __init__(self, gcc: Gcc, scratch: Path) -> None:
        self._gcc, self._passes, self._flags = gcc, gcc.passes, gcc.passes.flags
        self._scratch = scratch

    def translate(self, file: str, language: str) -> None:
        """Stops before the link."""
        flags, default = self._flags, f"{Path(file).stem}.o"
        if not flags.has("E", "M", "MM"):
            self._compile(file, language, self._output(default))
            return
        output = flags.last("o") if flags.has("E") else flags.last("MF") or flags.last("o")
        target = flags.last("MT") or str(Path(flags.last("odir"), default))
        if language != "cu":
            goal = ["-E"] if flags.has("E") else ["-M" if flags.has("M") else "-MM", "-MT", target]
            goal += ["-MP"] * (flags.has("MP") and not flags.has("E"))
            self._gcc.compile(file, language, [*goal, "-o", output or "-"])
            return
        cuda = CudaFile.at(self._passes, file)
        if flags.has("E"):
            text = cuda.preprocessed()
        else:
            text = make_rule(target, cuda.dependencies(flags.has("M")), flags.has("MP"))
        if output:
            Path(output).write_bytes(os.fsencode(text))
        else:
            sys.stdout.buffer.write(os.fsencode(text))

    def linkable(self, file: str, language: str | None) -> str:
        if not language:
            return file
        made = Path(tempfile.mkdtemp(dir=self._scratch), f"{Path(file).stem}.o")
        self._compile(file, language, made)
        return str(made)

    def combine(self, inputs: Sequence[str]) -> Path:
        flags = self._flags
        if flags.has("dlink"):
            linked = self._device_link(inputs) or host.make_object(self._passes.pipeline, "")
            if not flags.has("lib"):
                (output := self._output("a_dlink.o")).write_bytes(linked)
                return output
        else:
            linked = b"" if flags.has("lib", "nodlink") else self._device_link(inputs)
        if linked:
            (extra := self._scratch / "device_link.o").write_bytes(linked)
            inputs = [*inputs, str(extra)]
        if flags.has("lib"):
            (output := self._output("a.a")).unlink(missing_ok=True)
            self._gcc.run([flags.last("arbin", "ar"), "qcs", str(output), *inputs])
        else:
            self._gcc.link(inputs, output := self._output("a.out"))
        return output

    def _output(self, default: str) -> Path:
        output = Path(self._flags.last("o") or Path(self._flags.last("odir"), default))
        if any(output.resolve() == Path(each).resolve() for each in self._flags.all("")):
            raise ArgumentError(f"the output {output} is also an input")
        return output

    def _compile(self, file: str, language: str, output: Path) -> None:
        flags = self._flags
        # An object that only a link needs gets a rule for the program.
        made = self._output("a.out") if output.is_relative_to(self._scratch) else output
        rules, target = flags.last("MF") or str(made.with_suffix(".d")), flags.last("MT", str(made))
        if language != "cu":
            goal = ["-MD" if flags.has("MD") else "-MMD", "-MF", rules, "-MT", target]
            goal = [*goal, *["-MP"] * flags.has("MP")] if flags.has("MD", "MMD") else []
            self._gcc.compile(file, language, [*goal, "-c", "-o", str(output)])
            return
        if flags.has("v"):  # CMake misreads the link's command if it is the first.
            print(f"#$ clang -x cuda {shlex.quote(file)}", file=sys.stderr, flush=True)
        cuda = CudaFile.at(self._passes, file)
        code, log = cuda.compile(output)
        self._warn(log)
        output.write_bytes(code)
        if flags.has("MD", "MMD"):
            rule = make_rule(target, cuda.dependencies(flags.has("MD")), flags.has("MP"))
            Path(rules).write_bytes(os.fsencode(rule))

    def _device_link(self, inputs: Sequence[str]) -> bytes:
        folders = self._flags.all("L")
        files = [Path(each) for each in inputs if not is_nvidias(each)]
        for name in self._flags.all("l"):
            archive = name[1:] if name.startswith(":") else f"lib{name}.a"
            files += [path for each in folders if (path := Path(each, archive)).is_file()][:1]
        objects = [each for each in files if ".so" not in each.suffixes]
        code, log = device_link.link(self._passes, objects) or (b"", "")
        self._warn(log)
        return code

    def _warn(self, log: str) -> None:
        if log and not self._flags.has("w"):
            print(log, file=sys.stderr)
