"""Finding clang and a linker, and the facts of the machine that kernels run on."""

import os
import shlex
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kernelgate.backends.common_gates import (
    DOT_PRODUCT_EXTENSION,
    IMAGE_EXTENSIONS,
    SUB_GROUP_EXTENSIONS,
    SUBSET_EXTENSIONS,
)
from kernelgate.backends.llvm.gpu import NVIDIA_FEATURES, Gpu
from kernelgate.backends.llvm.scheduler import MAX_GROUP_SIZE
from kernelgate.backends.protocol import DeviceInfo
from kernelgate.config.facts import Facts, Version
from kernelgate.errors import ToolchainError
from kernelgate.toolchain.compiler import (
    INSTALL_CLANG,
    ask_version,
    file_identity,
    find_clang,
    find_compiler,
    find_zig,
)

#: The bytes of local memory for one group. Any size would work; this one is above every GPU's.
#: It is also the size of `kg_dynamic_shared` in blocks.cpp.
LOCAL_MEMORY = 256 * 1024
#: The first with `_Float16` on x86-64.
MINIMUM_CLANG = Version(15)


@dataclass(frozen=True)
class Toolchain:
    clang: tuple[str, ...]
    linker: tuple[str, ...]
    version: Version
    #: Text that changes when either program does.
    identity: str


def find_toolchain(compiler: str | None) -> Toolchain:
    """`compiler` is the target's option. Raises `ToolchainError` or `DeviceCrash`."""
    clang = _named_clang(compiler) if compiler else find_clang()
    if clang is None:
        raise ToolchainError("no clang: ziglang is not installed, and PATH has none")
    version, banner = ask_version(clang, "clang", "clang version")
    if version < MINIMUM_CLANG:
        raise ToolchainError(
            f"{shlex.join(clang)} is clang {version}, and half needs {MINIMUM_CLANG.major} or later"
        )
    linker = _find_linker(clang[0])
    identity = "\n".join([banner, file_identity(clang[0]), file_identity(linker[0])])
    return Toolchain(clang, linker, version, identity)


def _named_clang(compiler: str) -> tuple[str, ...]:
    path = find_compiler(compiler, INSTALL_CLANG)
    return (path, "clang") if Path(path).name == "zig" else (path,)


def _find_linker(clang: str) -> tuple[str, ...]:
    if zig := clang if Path(clang).name == "zig" else find_zig():
        return (zig, "ld.lld")
    for name in (str(Path(clang).resolve().with_name("ld.lld")), "ld.lld", "ld"):
        if path := shutil.which(name):
            return (path,)
    raise ToolchainError(f"no linker: there is no ld.lld beside {clang}, and no ld on PATH")


def describe(toolchain: Toolchain, gpu: Gpu | None) -> DeviceInfo:
    name = _cpu().get("model name", "x86-64 CPU")
    version = ".".join(map(str, toolchain.version))
    facts = Facts(
        {
            "name": name,
            "type": "cpu",
            "vendor": _cpu().get("vendor_id", "unknown"),
            "max_group_size": MAX_GROUP_SIZE,
            "local_memory": LOCAL_MEMORY,
            "max_allocation": max_allocation(),
            "denormals": True,
            "half_denormals": True,
            "clang": toolchain.version,
            "opencl_c": Version(3),
            **(gpu.facts if gpu else {}),
        },
        (gpu.features if gpu else SUBSET_EXTENSIONS | set(NVIDIA_FEATURES))
        | SUB_GROUP_EXTENSIONS
        | IMAGE_EXTENSIONS
        | {DOT_PRODUCT_EXTENSION},
    )
    driver = f"clang {version}" + (f", as {gpu.name}" if gpu else "")
    return DeviceInfo(name, "cpu", driver, "host", version, facts)


def max_allocation() -> int:
    # Linux would grant more, and kill some process once the pages are filled.
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4


def cpu_identity() -> str:
    """What `-march=native` depends on."""
    return " ".join(_cpu().get(key, "") for key in ("vendor_id", "cpu family", "model", "flags"))


@cache
def _cpu() -> dict[str, str]:
    fields = {}
    with Path("/proc/cpuinfo").open(errors="replace") as lines:
        for line in lines:
            key, colon, value = line.partition(":")
            if not colon:  # The first processor ends here.
                break
            fields[key.strip()] = value.strip()
    return fields
