"""nvcc's command line."""

import re
import shlex
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from kernelgate.errors import ArgumentError


class Takes(Enum):
    NOTHING = auto()
    VALUE = auto()
    #: Values with commas between them.
    LIST = auto()


def _spellings(takes: Takes, names: str) -> dict[str, tuple[str, Takes]]:
    """Each word is a short name, and after a colon the long one, if that differs."""
    pairs = (word.partition(":") for word in names.split())
    return {
        spelling: (short, takes)
        for short, _, long in pairs
        for spelling in (f"-{short}", f"--{long or short}")
    }


_HONOURED = {
    **_spellings(
        Takes.NOTHING,
        """E:preprocess M:generate-dependencies MM:generate-nonsystem-dependencies
        MD:generate-dependencies-with-compile MMD:generate-nonsystem-dependencies-with-compile
        MP:generate-dependency-targets c:compile dc:device-c dw:device-w dlink:device-link link
        lib run shared g:debug G:device-debug w:disable-warnings v:verbose V:version h:help
        nodlink:no-device-link noeh:no-exceptions code-ls:list-gpu-code arch-ls:list-gpu-arch
        forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts""",
    ),
    **_spellings(
        Takes.VALUE,
        """o:output-file odir:output-directory MF:dependency-output MT:dependency-target-name
        ccbin:compiler-bindir arbin:archiver-binary cudart O:optimize x std m:machine
        arch:gpu-architecture code:gpu-code gencode:generate-code rdc:relocatable-device-code
        default-stream ftemplate-depth""",
    ),
    **_spellings(
        Takes.LIST,
        """include:pre-include l:library L:library-path D:define-macro U:undefine-macro
        I:include-path isystem:system-include Xcompiler:compiler-options Xlinker:linker-options
        run-args optf:options-file""",
    ),
}
#: Each permits an approximation, asks for what is so, or is for a tool that llvm does not run.
_IGNORED = {
    **_spellings(
        Takes.NOTHING,
        """use_fast_math lineinfo:generate-line-info restrict m64 expt-relaxed-constexpr
        extended-lambda expt-extended-lambda extra-device-vectorization res-usage:resource-usage
        allow-unsupported-compiler keep save-temps objtemp:objdir-as-tempdir dlto:dlink-time-opt
        lto gen-opt-lto src-in-ptx:source-in-ptx keep-device-functions no-compress jobserver
        Wreorder Wdefault-stream-launch Wmissing-launch-bounds Wext-lambda-captures-this
        Wno-deprecated-declarations Wno-deprecated-gpu-targets err-no:display-error-number
        no-err-no:no-display-error-number ewp:extensible-whole-program use-local-env""",
    ),
    **_spellings(
        Takes.VALUE,
        """fmad ftz prec-div prec-sqrt maxrregcount dopt t:threads split-compile Ofc:Ofast-compile
        split-compile-extended keep-dir cudadevrt Xptxas:ptxas-options Xnvlink:nvlink-options
        Xcudafe Xfatbin Xcicc Werror diag-error diag-suppress diag-warn compress-mode frandom-seed
        brief-diag:brief-diagnostics opt-info:optimization-info ftemplate-backtrace-limit
        static-global-template-stub device-entity-has-hidden-visibility""",
    ),
}
_NO_GPU_CODE = _spellings(Takes.NOTHING, "ptx cubin fatbin cuda optix-ir ltoir")
#: nvcc's others, which must not be taken for the host compiler's.
_UNSUPPORTED = _spellings(
    Takes.NOTHING,
    """dryrun clean:clean-targets pg:profile r:relocatable-link e:entries time sanitize
    Xarchive:archive-options fdevice-syntax-only hls:host-linker-script""",
)
_KNOWN = _HONOURED | _IGNORED
_CHOICES = {
    "x": ("c", "c++", "cu"),
    "m": ("64",),
    "rdc": ("true", "false"),
    "cudart": ("none", "shared", "static"),
    "default-stream": ("legacy", "null", "per-thread"),
    "std": ("c++03", "c++11", "c++14", "c++17", "c++20"),
}
#: A one-letter flag may touch its value.
_JOINED = re.compile(r"(-[lLDUI])(.+)|(-[Otm])(\d+)|(-isystem)(/.+)", re.DOTALL)
_COMMA = re.compile(r'((?:"(?:\\.|[^"\\])*"|\\.|[^,])+)', re.DOTALL)
_LANGUAGES = {".cu": "cu", ".c": "c", ".cc": "c++", ".cpp": "c++", ".cxx": "c++"}
_LINKABLE = re.compile(r".*\.(?:o|obj|a|lib|so(?:\.\d+)*)", re.DOTALL)
_MOST_OPTIONS_FILES = 100


@dataclass(frozen=True)
class Flags:
    #: In their order, by their short names. An input file has the name "".
    given: Sequence[tuple[str, str]] = field(default_factory=tuple)

    @classmethod
    def parse(cls, words: Iterable[str]) -> "Flags":
        """Raises `ArgumentError`."""
        flags = cls(tuple(_read(deque(words))))
        forwards = flags.has("forward-unknown-to-host-compiler", "forward-unknown-opts")
        if forwards or flags.has("forward-unknown-to-host-linker"):
            tool = "Xcompiler" if forwards else "Xlinker"
            known = ((tool, shlex.quote(v)) if n == "?" else (n, v) for n, v in flags.given)
            return cls(tuple(known))
        if flags.has("?"):
            raise ArgumentError(f"unknown option '{flags.all('?')[0]}'")
        return flags

    def has(self, *names: str) -> bool:
        return bool(self.all(*names))

    def all(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names]

    def last(self, name: str, default: str = "") -> str:
        return [default, *self.all(name)][-1]

    @property
    def relocatable(self) -> bool:
        return self.has("dc") or self.last("rdc") == "true"

    @property
    def for_host_compiler(self) -> list[str]:
        return [word for each in self.all("Xcompiler") for word in split(each)]

    def language(self, file: str) -> str | None:
        """None for what goes to the linker."""
        if language := self.last("x") or _LANGUAGES.get(Path(file).suffix):
            return language
        if _LINKABLE.fullmatch(file):
            return None
        raise ArgumentError(f"cannot tell what '{file}' is from its name: say so with -x")


def split(text: str) -> list[str]:
    """nvcc hands what is for another tool to a shell."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ArgumentError(f"cannot read the options {text!r}: {error}") from None


def _read(words: deque[str]) -> Iterator[tuple[str, str]]:
    """An unknown flag has the name "?"."""
    files = 0
    while words:
        if not (word := words.popleft()).startswith("-"):
            yield from [("", word)] if word else []
            continue
        spelling, equals, value = word.partition("=")
        if spelling in _NO_GPU_CODE:
            raise ArgumentError(f"{spelling} needs NVIDIA's nvcc: this one makes no code for a GPU")
        if spelling in _UNSUPPORTED:
            raise ArgumentError(f"the option {spelling} is not supported")
        if spelling not in _KNOWN and (joined := _JOINED.fullmatch(word)):
            (spelling, value), equals = filter(None, joined.groups()), "="
        name, takes = _KNOWN.get(spelling, ("?", Takes.NOTHING))
        if name == "?" or (equals and (takes is Takes.NOTHING or _is_gccs(name, value))):
            yield "?", word
            continue
        if takes is not Takes.NOTHING and not equals:
            if not words:
                raise ArgumentError(f"the option {spelling} needs a value")
            value = words.popleft()
        if value not in _CHOICES.get(name, [value]):
            raise ArgumentError(f"{spelling} takes {', '.join(_CHOICES[name])}, and not '{value}'")
        values = _listed(value) if takes is Takes.LIST else [value]
        if name != "optf":
            yield from ((name, each) for each in values)
            continue
        if (files := files + len(values)) > _MOST_OPTIONS_FILES:
            raise ArgumentError(f"the options file {value} includes itself")
        texts = (Path(each).read_text("utf-8-sig", "surrogateescape") for each in values)
        words.extendleft(reversed(split("\n".join(texts))))


def _is_gccs(name: str, value: str) -> bool:
    return name == "std" and value.startswith("gnu")


def _listed(value: str) -> list[str]:
    return [each.replace("\\,", ",") for each in _COMMA.findall(value)]
