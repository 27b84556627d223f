"""Builds a source again with text appended, for a template or a variable that its build lacks."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from kernelgate.config.spelling import suggest
from kernelgate.device.array import Array
from kernelgate.device.dependencies import files_of_build
from kernelgate.device.messages import MARKER, REQUESTS, Built
from kernelgate.device.session import Session
from kernelgate.errors import ArgumentError, BuildError
from kernelgate.toolchain.includes import find_includes
from kernelgate.toolchain.source import Language, Source

#: The marker's symbol says which kernel the compiler took the name to mean.
_KERNEL = """template <decltype(&{name})> __global__ void {marker}() {{}}
template __global__ void {marker}<&{name}>();"""
#: clang drops or folds a static variable unless host code uses it. NVRTC keeps all of them.
_VARIABLE = """#ifdef __clang__
__attribute__((host)) const volatile void *{marker}() {{ return &{name}; }}
#endif"""
_ERROR = re.compile(r"^.*\berror\b", re.MULTILINE)
_QUOTED_REQUEST = re.compile(rf"^.*{MARKER}.*\n[ \d|]*~*\^~* *$\n?", re.MULTILINE)


@dataclass(frozen=True)
class Build:
    key: str
    source: Source
    built: Built


def keyed(session: Session, source: Source) -> str:
    """The key of a build. The case now depends on the files that it reads."""
    includes = find_includes(source)
    files, key = files_of_build(source, includes), includes.fingerprint(source)
    session.evidence.files.update(files)
    headers = session.evidence.headers[key] = includes.found
    for path in map(Path, () if includes.complete else files):  # A macro names some.
        if path not in includes.files and path != source.path:
            with suppress(OSError):
                headers[path] = path.read_bytes()
    return key


class Instances:
    """The builds of one program in one case. The current one holds the values of its variables."""

    def __init__(self, session: Session, plain: Build) -> None:
        self._session = session
        self._plain = self.current = plain
        #: What the current build appends: each a pattern and the name in it.
        self._requests: tuple[tuple[str, str], ...] = ()
        #: Its own name for each kernel, by the test's.
        self._names: Mapping[str, str] = {name: name for name in plain.built.kernels}
        self._keys: dict[str, str] = {}
        #: The arrays that its variables were given pointers to, which must stay.
        self.held: list[Array] = []

    def load(self) -> str:
        """The key of the current build, which is made anew if the process was replaced."""
        self._session.build(self.current.key, self.current.source)
        return self.current.key

    def kernel(self, name: str) -> str:
        """Its name in the build that is current from now on."""
        if name not in self._names:
            self._extend(_KERNEL, name, f"kernel {name!r}")
        if name not in self._names:
            raise ArgumentError(f"in {self._plain.source.name}, {name} is no __global__ function")
        return self._names[name]

    def variable_size(self, name: str) -> int:
        file = self._plain.source.name
        if self._plain.source.language is Language.OPENCL:
            raise ArgumentError(f"{file} is OpenCL C, whose variables the host cannot reach")
        sizes = self._variables()
        hint = suggest(name, list(sizes)) if sizes and name not in sizes else ""
        if name not in sizes and re.fullmatch(r"\w+(::\w+)*", name):
            self._extend(_VARIABLE, name, f"variable {name!r}{hint}")
            sizes = self._variables()
        if name not in sizes:
            raise ArgumentError(f"{file} has no variable {name!r}{hint}")
        return sizes[name]

    def _variables(self) -> Mapping[str, int]:
        sizes: Mapping[str, int] = self._session.ask("listing variables", "variables", self.load())
        return sizes

    def _extend(self, pattern: str, name: str, what: str) -> None:
        session, plain = self._session, self._plain
        # Without variables to hand on, each build has one request, and so is small and is shared.
        stateful = self.current.built.has_variables
        requests = (*(self._requests if stateful else ()), (pattern, name))
        lines = (form.format(name=n, marker=f"{MARKER}{i}") for i, (form, n) in enumerate(requests))
        text = "\n".join([plain.source.text, "", f'#line 1 "{REQUESTS}"', *lines, ""])
        source = replace(plain.source, text=text)
        key = self._keys[text] = self._keys.get(text) or keyed(session, source)
        try:
            built = session.build(key, source)
        except BuildError as error:
            first, *later = (*_ERROR.finditer(log := str(error)), None)
            if not (first and REQUESTS in first[0]):  # The template itself does not compile.
                raise
            reason = log[first.start() : later[0].start() if later[0] else None]
            reason = _QUOTED_REQUEST.sub("", reason).strip()
            raise ArgumentError(f"{plain.source.name} has no {what}\n{reason}") from None
        session.build(plain.key, plain.source)
        names, marked = session.ask("naming kernels", "match_kernels", plain.key, key)
        if stateful and not session.evidence.compile_only:
            session.ask("copying variables", "hand_over", self.load(), key)
        self._names = names | {requests[number][1]: own for number, own in marked.items()}
        self.current, self._requests = Build(key, source, built), requests
