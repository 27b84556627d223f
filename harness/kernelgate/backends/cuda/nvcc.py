"""nvcc, for the sources that NVRTC refuses: those with host code or host headers."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kernelgate.backends.cuda import libnvrtc
from kernelgate.errors import BuildError, MissingTool
from kernelgate.toolchain import toolkit
from kernelgate.toolchain.compiler import file_identity, run_compiler

_INPUT = "kernelgate-input"
_VARIABLES = ("NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
_MOST_ERRORS = 5
#: The stand-in is a script that starts this package.
_STAND_IN = b"kernelgate.nvcc"
_DIAGNOSTIC = re.compile(r"^(?=\S)(?!In file included)", re.MULTILINE)
_ASIDE = re.compile(r"[^\n]*\d\)?: warning|Remark: |\d+ errors? detected in|compilation terminated")
#: All but the last step from a template's line to the line that instantiated it.
_INNER_STEPS = re.compile(r"^ +instantiation of .*\n(?= +instantiation of )", re.MULTILINE)


@dataclass(frozen=True)
class Built:
    output: libnvrtc.NvrtcResult
    #: The same program with debug information. None if that build failed.
    debug_cubin: bytes | None
    #: A make rule that names each file which was read.
    rule: bytes


@dataclass(frozen=True)
class Nvcc:
    path: str
    identity: str

    def compile(self, text: str, folders: Sequence[str], options: Sequence[str]) -> Built:
        """`folders` are -I options. Raises `BuildError` with the log."""
        with tempfile.TemporaryDirectory(prefix="kernelgate-") as name:
            work = Path(name)
            source = work / f"{_INPUT}.cu"
            source.write_bytes(f"{text}\n".encode(errors="surrogateescape"))
            searched = [*folders, f"-idirafter{toolkit.INCLUDE}"]
            plain = [each for each in options if each not in ("-G", "--device-debug")]
            # Debug information changes the code, so it needs a build of its own.
            with ThreadPoolExecutor(1) as pool:
                debug = pool.submit(self._run, source, work / "debug", searched, [*plain, "-G"])
                output = self._run(source, work / "code", searched, options)
            debug_cubin = None if debug.exception() else debug.result().cubin
            rule = (work / "code" / "rule").read_bytes().replace(os.fsencode(source), b"")
            return Built(output, debug_cubin, rule)

    def _run(
        self, source: Path, folder: Path, searched: Sequence[str], options: Sequence[str]
    ) -> libnvrtc.NvrtcResult:
        folder.mkdir()
        # nvcc splits a folder's name at commas and hands it to a shell, so gcc reads them itself.
        words = [*searched, "-MD", f"-MF{folder / 'rule'}", "-MTrule"]
        escaped = (re.sub(r"""[\s'"\\]""", r"\\\g<0>", word) for word in words)
        (folder / "words").write_bytes(os.fsencode("\n".join(escaped)))
        cubin, ptx = folder / "output.cubin", folder / f"{_INPUT}.ptx"
        command = [self.path, "-cubin", f"-Xcompiler=@{folder / 'words'}", *options]
        command += ["--keep", f"--keep-dir={folder}", str(source), "-o", str(cubin)]
        result = run_compiler(command, env={"TMPDIR": str(folder)})
        log = libnvrtc.with_plain_places(result.log)
        if not result.succeeded:
            raise BuildError(_errors(log))
        if not (cubin.exists() and ptx.exists()):
            raise BuildError(f"with the options {' '.join(options)}, nvcc makes no cubin")
        return libnvrtc.NvrtcResult(ptx.read_text(errors="replace"), cubin.read_bytes(), log)


@cache
def find(major: int) -> Nvcc:
    """pip's for CUDA `major`, else the one on PATH. Each uses the headers that came with it."""
    wheels = [str(root / f"cu{major}" / "bin") for root in libnvrtc.wheel_roots()]
    path = shutil.which("nvcc", path=os.pathsep.join([*wheels, *search_path(os.environ)]))
    if not path:
        raise MissingTool("nvcc is not installed", "pip install nvidia-cuda-nvcc")
    host = shutil.which(os.environ.get("NVCC_CCBIN") or "g++")
    if not host:
        raise MissingTool("nvcc needs g++, which is not on PATH", "apt install g++")
    # A wrapper script stays the same when the compiler behind it changes.
    banner = run_compiler([path, "--version"]).stdout.decode(errors="replace")
    settings = [os.environ.get(name, "") for name in _VARIABLES]
    return Nvcc(path, "\n".join([banner, file_identity(path), file_identity(host), *settings]))


def find_for_system(env: Mapping[str, str]) -> tuple[Path, Path | None] | None:
    """The nvcc for another project's build, and its toolkit. pip's is the last resort."""
    roots = [Path(each) for each in (env.get("CUDA_HOME"), env.get("CUDA_PATH")) if each]
    roots += [Path("/usr/local/cuda"), *(root / "cu13" for root in libnvrtc.wheel_roots())]
    folders = [*search_path(env), *(str(root / "bin") for root in roots)]
    if not (found := shutil.which("nvcc", path=os.pathsep.join(folders))):
        return None
    # The one on PATH may be a script outside its toolkit.
    roots.insert(0, Path(found).resolve().parent.parent)
    whole = (root for root in roots if (root / "include" / "cuda_runtime.h").is_file())
    return Path(found).absolute(), next(whole, None)


def search_path(env: Mapping[str, str]) -> list[str]:
    """PATH, without the folder of Kernelgate's stand-in."""
    return [each for each in os.get_exec_path(env) if not is_stand_in(Path(each, "nvcc"))]


def is_stand_in(program: Path) -> bool:
    try:
        with program.open("rb") as file:
            start = file.read(4096)
    except OSError:
        return False
    return start.startswith(b"#!") and _STAND_IN in start


def _errors(log: str) -> str:
    """The first errors, without the warnings and notes among which they would be lost."""
    parts = _DIAGNOSTIC.split(_INNER_STEPS.sub("", log))
    errors = [each.rstrip() for each in parts if each and not _ASIDE.match(each)]
    more = [f"and {len(errors) - _MOST_ERRORS} more"] if len(errors) > _MOST_ERRORS else []
    return "\n".join([*errors[:_MOST_ERRORS], *more]) or log
