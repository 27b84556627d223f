"""The barriers and atomics of the bundled kernels, and the mutant that lacks each one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from kernelgate.config.bundled import SUITES
from kernelgate.errors import BuildError
from kernelgate.mutation.operators import STORED
from kernelgate.toolchain.dialect.preprocess import preprocess
from kernelgate.toolchain.source import Source

_SITE = re.compile(
    r"//.*|\b(?P<barrier>(?:\w+_group_)?barrier|__syncthreads|__syncwarp)\("
    rf"|\b(?:atom(?:ic)?_|ATOMIC\(_?)(?P<atomic>{'|'.join(STORED)})\)?\("
)


@dataclass(frozen=True)
class Mutant:
    #: Inside `suites/`.
    file: str
    #: Which of the file's sites it changes. Edits elsewhere in the file leave this as it is.
    index: int
    line: int
    #: "barrier", or an atomic function such as "add".
    function: str
    #: The whole file, with the change.
    text: str

    @property
    def key(self) -> str:
        return f"{self.file}#{self.index}"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def apply(self, source: Source) -> Source:
        return _with_text(source, self.file, self.text)


def _with_text(source: Source, file: str, text: str) -> Source:
    """The program with other text for `file`, whether it is that file or includes it."""
    path = SUITES / file
    if source.path == path:
        return replace(source, text=text)
    if source.path and source.path.parent == path.parent:
        return replace(source, text=source.text.replace(f'#include "{path.name}"', text))
    return source


def _sites(text: str) -> list[re.Match[str]]:
    return [each for each in _SITE.finditer(text) if each.lastgroup]


def _arguments(text: str, start: int) -> tuple[list[str], int]:
    """Those of the call whose bracket opens just before `start`, and where the call ends."""
    depth, arguments = 0, []
    for at in range(start, len(text)):
        if depth == 0 and text[at] in ",)":
            arguments.append(text[start:at].strip())
            start = at + 1
            if text[at] == ")":
                break
        else:
            depth += (text[at] == "(") - (text[at] == ")")
    return arguments, start


def _without(text: str, site: re.Match[str]) -> str:
    arguments, end = _arguments(text, site.end())
    before, after = text[: site.start()], text[end:]
    if not (function := site["atomic"]):
        return f"{before}(void)0{after}"
    cell, operands = f"*({arguments[0]})", arguments[1:]
    store = f"{cell} = {STORED[function].format(*operands)}"
    if function == "cmpxchg":
        store = f"was == ({operands[0]}) ? (void)({store}) : (void)0"
    # OpenCL C has neither `auto` nor a statement in an expression, so the enclosing function
    # declares `was`. Atomics take a float only in the kernels that have it in their name.
    *_, opening = re.finditer(r"(\w+)\([^{}()]*\)[\s\\]*\n *\{", before)
    kind = "T" if "ATOMIC(_" in site[0] else "WORD" if "ATOMIC(" in site[0] else "int"
    kind = "float" if function == "xchg" and "float" in opening[1] else kind
    head, body = before[: opening.end()], before[opening.end() :]
    return f"{head} {kind} was;{body}(was = {cell}, {store}, was){after}"


@cache
def mutants() -> list[Mutant]:
    found = []
    for path in sorted(each for each in SUITES.rglob("*") if each.suffix in (".cl", ".cu", ".h")):
        file, text = path.relative_to(SUITES).as_posix(), path.read_text()
        for index, site in enumerate(_sites(text)):
            line = text.count("\n", 0, site.start()) + 1
            function = site["atomic"] or "barrier"
            found.append(Mutant(file, index, line, function, _without(text, site)))
    return found


def reached(source: Source, kernel: str) -> set[Mutant]:
    """The mutants whose sites the preprocessor leaves in a kernel, or in what it calls."""
    functions, waiting, names = _functions(source), [kernel], {kernel}
    while waiting:
        new = functions.get(waiting.pop(), set()) - names
        names |= new
        waiting += new
    return {each for number, each in enumerate(mutants()) if f"site_{number}" in names}


@cache
def _functions(source: Source) -> dict[str, set[str]]:
    """The identifiers in each function, with `site_N` for the site of the Nth mutant."""
    for number, first in enumerate(mutants()):
        if first.index == 0:
            source = _with_text(source, first.file, _marked(first.file, number))
    if "site_" not in source.text:
        return {}
    try:
        text, _ = preprocess(source, ["cpp"], frozenset({"cl_khr_fp64", "cl_khr_fp16"}))
    except BuildError:  # CUDA source has headers that cpp cannot find.
        text = source.text
    return dict(_bodies(text))


@cache
def _marked(file: str, first_number: int) -> str:
    text = (SUITES / file).read_text()
    for number, site in reversed(list(enumerate(_sites(text), first_number))):
        text = f"{text[: site.start()]}site_{number} {text[site.start() :]}"
    return text


def _bodies(text: str) -> Iterator[tuple[str, set[str]]]:
    depth = start = end = 0
    for brace in re.finditer(r"[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if brace[0] == "{" and depth == 1:
            start = brace.start()
        elif depth == 0:
            head, end = text[end:start].rpartition(";")[2], brace.end()
            for name in re.findall(r"(\w+)\s*\(", head):
                yield name, set(re.findall(r"\w+", text[start:end]))
