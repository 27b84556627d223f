"""Finding hipcc, asking it how it calls clang, and the facts of an AMD architecture.

Builds then call that clang themselves. hipcc hands its arguments to a shell, trims them, unpacks
those that end in `.a`, and exits 0 when a signal kills clang, so a test's text is kept from it.
"""

import os
import re
import shlex
import shutil
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

from kernelgate.backends.architectures import amd
from kernelgate.backends.common_gates import SUBSET_EXTENSIONS
from kernelgate.config.facts import Facts, FactValue, Version
from kernelgate.errors import MissingTool
from kernelgate.toolchain.compiler import (
    file_identity,
    find_compiler,
    ignore_search_variables,
    run_compiler,
)

#: Each feature, and LLVM's instruction sets of which any one brings it. With none, all have it.
FEATURES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(sorted(SUBSET_EXTENSIONS), ()),
    "cl_khr_fp16": ("16-bit-insts",),
    "int8_dot": ("dot1-insts", "dot8-insts"),
    "matrix_cores": ("mai-insts", "gfx11-insts"),
    "fp8_instructions": ("fp8-insts", "fp8-conversion-insts", "gfx940-insts"),
}
_NAME = re.compile(r"gfx([0-9]{1,2})([0-9])([0-9a-f])(?::[a-z]+[+-])*")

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


def find_toolchain(compiler: str | None, arch: str) -> Toolchain:
    """`compiler` is the target's option. Raises `ToolchainError` or `DeviceCrash`."""
    hipcc = _find_hipcc(compiler)
    ignore_search_variables()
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
    if compiler is not None:
        return find_compiler(compiler, INSTALL_HIPCC)
    rocm = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "bin")
    if path := shutil.which("hipcc") or shutil.which(rocm / "hipcc"):
        return str(path)
    raise MissingTool(f"there is no hipcc on PATH or in {rocm}", INSTALL_HIPCC)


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


def gfx_version(arch: str) -> Version:
    """gfx90a is 9.0.10, and gfx1030 is 10.3."""
    match = _NAME.fullmatch(arch)
    if not match:
        raise ValueError(f"arch {arch!r} is not an AMD architecture, such as gfx90a or gfx1030")
    return Version(int(match[1]), int(match[2]), int(match[3], 16))


def facts_of(arch: str, instruction_sets: Set[str], hip: Version) -> Facts:
    known = amd(arch)
    values: dict[str, FactValue] = {
        "name": arch,
        "type": "gpu",
        "vendor": "AMD",
        "max_group_size": known.limits.items,
        "local_memory": known.shared_memory,
        "max_allocation": 2**30,  # An architecture has no memory size. Nothing is allocated.
        "denormals": True,
        "half_denormals": True,
        "gfx": gfx_version(arch),
        "hip": hip,
    }
    features = (
        name for name, any_of in FEATURES.items() if not any_of or instruction_sets & set(any_of)
    )
    return Facts(values, frozenset(features))
