"""Separate compilation: the device code of several objects becomes one image."""

import hashlib
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kernelgate.backends.llvm.cuda.parser import Parsed
from kernelgate.backends.llvm.pipeline import EMIT_UNOPTIMISED
from kernelgate.errors import BuildError
from kernelgate.nvcc import host
from kernelgate.nvcc.passes import Passes
from kernelgate.nvcc.settings import Settings
from kernelgate.toolchain.compiler import MemoryFile

#: Followed by the object's name. It holds the settings, a line end, and the device pass's bitcode.
_SECTION = ".kernelgate.relocatable."
_NVPTX = ("--target=nvptx64-nvidia-cuda", "-march=sm_80", "-fno-sanitize=all", "-w")
_ARCHIVE = b"!<arch>\n"
_MEMBER_HEADER, _MEMBER_SIZE = 60, slice(48, 58)
_TWICE = re.compile(r"Linking globals named '(.*)': symbol multiply defined")


def object_name(source: str, output: Path, options: Sequence[str]) -> str:
    """It tells this object's static kernels and variables from those of others."""
    paths = [Path(source).absolute(), output.absolute()]
    return hashlib.sha256(ascii([*paths, *options]).encode()).hexdigest()[:16]


def flags(name: str) -> list[str]:
    """For both passes."""
    return ["-fuse-cuid=none", "-Xclang", "-fgpu-rdc", "-Xclang", f"-cuid={name}"]


def bitcode(passes: Passes, module: str) -> MemoryFile:
    goal = ["-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm", "-x", "ir"]
    made = passes.pipeline.clang(module, [*_NVPTX, *goal])
    if not made.succeeded:
        raise BuildError(made.log)
    return MemoryFile(f"{passes.settings.to_json()}\n".encode() + made.stdout)


def with_code(module: str, name: str, code: MemoryFile) -> str:
    return host.with_relocatable_code(module, name, _SECTION + name, code)


def link(passes: Passes, inputs: Sequence[Path]) -> tuple[bytes, str] | None:
    """An object and the warnings, unless no input has device code that is still to be linked."""
    found: dict[str, tuple[Path, bytes]] = {}
    linked: set[str] = set()
    for path in inputs:
        for each in _objects(path):
            sections, names = _read(each)
            found |= {name: (path, content) for name, content in sections.items()}
            linked |= names
    if not (pending := {name: each for name, each in found.items() if name not in linked}):
        return None
    files = [_checked(passes.settings, *each) for each in pending.values()]
    words = [
        word for it in files for word in ("-Xclang", "-mlink-bitcode-file", "-Xclang", it.path)
    ]
    merged = passes.pipeline.clang("", [*_NVPTX, *map(str, words), *EMIT_UNOPTIMISED, "-x", "c++"])
    if not merged.succeeded:
        twice = _TWICE.search(merged.log)
        raise BuildError(f"device code defines {twice[1]} twice" if twice else merged.log)
    blob, log = passes.image(
        passes.parser("/dev/null", False), Parsed(merged.stdout.decode(), "", "")
    )
    image = MemoryFile(blob)
    return host.make_object(passes.pipeline, host.device_link(list(pending), image)), log


def _checked(settings: Settings, path: Path, content: bytes) -> MemoryFile:
    built_for, _, code = content.partition(b"\n")
    if built_for.decode() != settings.to_json():
        raise BuildError(
            f"{path} was built for another target, {built_for.decode()}: "
            "give each target a build folder of its own"
        )
    return MemoryFile(code)


def _objects(path: Path) -> Iterator[bytes]:
    """The file itself or an archive's members, if they have a part in a device link."""
    content = path.read_bytes()
    members, at = [] if content.startswith(_ARCHIVE) else [content], len(_ARCHIVE)
    while content.startswith(_ARCHIVE):
        if not (size := content[at : at + _MEMBER_HEADER][_MEMBER_SIZE].strip()).isdigit():
            break
        at += _MEMBER_HEADER
        members.append(content[at : at + int(size)])
        at += int(size) + int(size) % 2
    marks = (host.LINKED.encode(), _SECTION.encode())
    return (it for it in members if it.startswith(b"\x7fELF") and any(m in it for m in marks))


def _read(content: bytes) -> tuple[dict[str, bytes], set[str]]:
    """An object's relocatable code by name, and the names whose code it has linked."""
    from elftools.elf.elffile import ELFFile  # It is slow to import.

    elf: Any = ELFFile(io.BytesIO(content))
    sections = {
        each.name.removeprefix(_SECTION): each.data()
        for each in elf.iter_sections("SHT_PROGBITS")
        if each.name.startswith(_SECTION)
    }
    names = {
        each.name.removeprefix(host.LINKED)
        for table in elf.iter_sections("SHT_SYMTAB")
        for each in table.iter_symbols()
        if each.name.startswith(host.LINKED) and each["st_shndx"] != "SHN_UNDEF"
    }
    return sections, names
