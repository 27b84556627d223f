"""Finds hipcc, and asks it how it calls clang.

Builds then call that clang themselves. hipcc hands its arguments to a shell, trims them, unpacks
those that end in `.a`, and exits 0 when a signal kills clang, so a test's text is kept from it.
"""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kernelgate.config.facts import Version
from kernelgate.errors import BuildError, DeviceCrash, MissingTool
from kernelgate.toolchain.compiler import file_identity, run_compiler

INSTALL_HIPCC = (
    "apt install hipcc rocm-device-libs libamdhip64-dev, or install ROCm and set `compiler`"
)
_EMPTY_INPUT = ("-c", "-x", "hip", os.devnull, "-###")
#: The instruction sets that gates depend on, each with a built-in that needs it.
_BUILT_INS = {
    "16-bit-insts": "rcph",
    "dot1-insts": "sdot4",
    "dot8-insts": "sudot4",
    "mai-insts": "mfma_f32_4x4x1f32",
    "gfx11-insts": "permlane64",
    "fp8-conversion-insts": "cvt_f32_fp8",
}
# From clang 23 on, the IR leaves out an architecture's default features, so the probe names them.
# Older versions list them all, and the oldest claim every built-in for every architecture.
_PROBE = "__attribute__((global)) void probe() {}\n" + "".join(
    f"#if __clang_major__ >= 17 && __has_builtin(__builtin_amdgcn_{built_in})\n"
    f'__attribute__((device, used)) char has_{built_in}[] = "+{name}";\n#endif\n'
    for name, built_in in _BUILT_INS.items()
)
# clang obeys these, and the cache would not see the headers that they bring in.
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")


@dataclass(frozen=True)
class Toolchain:
    #: clang, with hipcc's options for device code of one architecture.
    command: tuple[str, ...]
    arch: str
    hip_version: Version
    clang_version: str
    #: LLVM's names for what the architecture has: "16-bit-insts", "mai-insts".
    instruction_sets: frozenset[str]
    #: Text that changes with the command, the compiler, the linker or a device library.
    identity: str

    def link(self, text: str, flags: Sequence[str]) -> tuple[bytes, str]:
        """A code object, and the compiler's warnings."""
        image, log = self.compile(text, [*flags, "-c", "--no-gpu-bundle-output"])
        if not image.startswith(b"\x7fELF"):
            raise BuildError(f"the build options keep hipcc from making a code object\n{log}")
        return image, log

    def compile(self, text: str, flags: Sequence[str]) -> tuple[bytes, str]:
        """The file that `flags` ask for, and the warnings. Raises `BuildError` with the log."""
        # In an empty folder, because a source on standard input would include from the current one.
        with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
            path, made = Path(folder, "kernelgate-input.hip"), Path(folder, "output")
            path.write_bytes(f"{text}\n".encode(errors="surrogateescape"))
            files = ["-x", "hip", str(path), "-o", str(made)]
            command = [*self.command, *flags, *files]
            output = run_compiler(command)
            if not output.succeeded:
                raise BuildError(output.log)
            if not made.exists():
                raise DeviceCrash(
                    f"the compiler exited with status 0 and made nothing: {shlex.join(command)}\n"
                    f"{output.log}".rstrip()
                )
            return made.read_bytes(), output.log


def find_toolchain(compiler: str | None, arch: str) -> Toolchain:
    """`compiler` is the target's option. Raises `ToolchainError` or `DeviceCrash`."""
    hipcc = _find_hipcc(compiler)
    for name in _SEARCH_VARIABLES:
        os.environ.pop(name, None)
    target = f"--offload-arch={arch}"
    banner = _ask(hipcc, target, "--version")
    hip = re.search(r"^HIP version: (\d+)\.(\d+)", banner, re.MULTILINE)
    clang = re.search(r"\bclang version (\d[\d.]*)", banner)
    plan = _ask(hipcc, target, "--cuda-device-only", *_EMPTY_INPUT)
    printed = re.search(r"^hipcc-cmd: (.*)", plan, re.MULTILINE)
    if not (hip and clang and printed):
        said = repr(banner.splitlines()[-1]) if banner else "nothing"
        raise MissingTool(f"{hipcc} is not a working hipcc: --version says {said}", INSTALL_HIPCC)
    command = tuple(word for word in shlex.split(printed[1]) if word not in _EMPTY_INPUT)
    version = Version(int(hip[1]), int(hip[2]))

    probe = run_compiler(
        [*command, "-nogpuinc", "-S", "-emit-llvm", "-x", "hip", "-", "-o", "-"], _PROBE.encode()
    )
    if not probe.succeeded:
        raise MissingTool(
            f"hipcc {version} cannot compile for {arch}: {probe.log.splitlines()[0]}",
            _other_architectures(command),
        )
    sets = frozenset(re.findall(r'[",]\+([\w-]+)', probe.stdout.decode(errors="replace")))
    used = [Path(each) for each in re.findall(r'"(/[^"]+)"', plan)]
    files = [file_identity(each) for each in used if each.is_file()]
    return Toolchain(command, arch, version, clang[1], sets, "\n".join([banner, *command, *files]))


def _find_hipcc(compiler: str | None) -> str:
    if compiler is None:
        rocm = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "bin")
        if path := shutil.which("hipcc") or shutil.which(rocm / "hipcc"):
            return str(path)
        raise MissingTool(f"there is no hipcc on PATH or in {rocm}", INSTALL_HIPCC)
    if path := shutil.which(compiler):
        return path
    if os.sep not in compiler:
        raise MissingTool(f"the compiler {compiler} is not on PATH", INSTALL_HIPCC)
    fault = "is not a program" if Path(compiler).exists() else "does not exist"
    raise MissingTool(f"the compiler {compiler} {fault}", INSTALL_HIPCC)


def _ask(*command: str) -> str:
    # With no platform named, hipcc calls nvcc if it finds one.
    answer = run_compiler(command, env={"HIP_PLATFORM": "amd", "HIPCC_VERBOSE": "1"})
    return f"{answer.stdout.decode(errors='replace')}\n{answer.log}".strip()


def _other_architectures(command: tuple[str, ...]) -> str:
    """The remedy, with the architectures that have a device library."""
    values = dict(word.split("=", 1) for word in command if "=" in word)
    rocm = values.get("--rocm-path", os.environ.get("ROCM_PATH", "/opt/rocm"))
    folder = Path(values.get("--hip-device-lib-path", f"{rocm}/amdgcn/bitcode"))
    names = [each.stem.rpartition("_")[2] for each in folder.glob("oclc_isa_version_*.bc")]
    if not names:
        return INSTALL_HIPCC
    known = ", ".join(f"gfx{name}" for name in sorted(names, key=lambda name: (len(name), name)))
    return f"set `compiler` to a newer ROCm's hipcc, or `arch` to one of {known}"
