"""The files that a build depends on, and whether they declare variables that outlive a launch.

The build cache, `--resume` and merging all ask here.

OpenCL drivers and NVRTC do not say what they read, and no compiler says where it looked in vain.
So this repeats the compiler's search, through every `#if` branch and every folder: a file too many
costs a rebuild, one too few a stale result.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from kernelgate.toolchain.source import Language, Source

_SPLICE = re.compile(r"(?:\\|\?\?/)[ \t]*\n")
_LITERAL_OR_COMMENT = re.compile(
    r"""(R"(\w*)\(.*?\)\2"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|<[\w./-]+>)|//[^\n]*|/\*.*?\*/""",
    re.DOTALL,
)
_KEYWORD = re.compile(r"include|import|embed|incbin")
_LOOKUP = re.compile(
    r"(?:^[^\S\n]*(?:#|%:|\?\?=)[^\S\n]*(?:include|include_next|import|embed)\b"
    r"|(\b(?:defined?|ifn?def)[ \t(]*)?\b__has_(?:include|include_next|embed)\b[ \t]*\(?"
    r'|\.incbin\b)[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)?',
    re.MULTILINE,
)
_FOLDER_OPTIONS = ("-I", "-isystem", "-iquote", "-idirafter", "--include-path")
_FILE_OPTIONS = ("-include", "-imacros", "--pre-include")
#: With one of these, a compiler may read files that are not followed here.
_OPAQUE_OPTION = re.compile(
    r"@|-Wp,|-Xpre|--?(?:sysroot|config|options-file|optf)|-f\S*(?:list|profile\S*|plugin)="
    r"|-i(?:sysroot|prefix|with|vfs)|-mlink|--include(?!-path)|--imacros"
)
SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
#: A device process stays here when a test changes its own working folder.
_FIRST_FOLDER = Path.cwd()
#: As clang, gcc and NVIDIA's compilers say it.
MISSING_INCLUDE = re.compile(r"file not found|No such file or directory|not open source file")


@dataclass(frozen=True)
class Includes:
    #: Each place where the compiler may look, with what is there. None if nothing is.
    files: Mapping[Path, bytes | None] = field(default_factory=dict)
    #: False if there may be more, as when a macro names a file.
    complete: bool = True

    @property
    def found(self) -> dict[Path, bytes]:
        return {path: content for path, content in self.files.items() if content is not None}

    def fingerprint(self, source: Source) -> str:
        """A hash of all that a build reads from the test. It never repeats if that is unknown."""
        if not self.complete:
            return os.urandom(32).hex()
        found = [(str(path), hashlib.sha256(data).digest()) for path, data in self.found.items()]
        given = (source.opening, source.language.value, source.defines, source.options, source.text)
        folders = source.include_dirs if found else ()
        return hashlib.sha256(ascii((given, folders, found)).encode()).hexdigest()


def find_includes(source: Source) -> Includes:
    forced = [f'#include "{name}"' for name in _option_values(source.options, _FILE_OPTIONS)]
    macros = [*(value for _, value in source.defines), *_option_values(source.options, ("-D",))]
    prelude = source.prelude.text if source.prelude else ""
    texts = [*forced, *macros, prelude, source.text]
    names = [name for text in texts for name in _names_in(text)]
    complete = not any(map(_OPAQUE_OPTION.match, source.options))
    if not names:
        return Includes({}, complete)
    folders = search_folders(source)
    files: dict[Path, bytes | None] = {}
    followed: set[tuple[str, str]] = set()
    pending = [(name, folders) for name in names]
    for name, search in pending:
        complete &= bool(name)
        for path in (folder / name for folder in search if name):
            if path in files:
                continue
            content = files[path] = _read(path)
            # A header that is a symlink includes from beside the link, not beside its target.
            if content and (place := (os.path.realpath(path.parent), path.name)) not in followed:
                followed.add(place)
                inner = _names_in(content.decode(errors="replace"))
                pending += [(each, [path.parent, *folders]) for each in inner]
    return Includes(files, complete)


def fingerprint(source: Source) -> str:
    return find_includes(source).fingerprint(source)


def included_files(source: Source) -> dict[Path, bytes] | None:
    """Each file that the source may include, by its real folder. None if there may be more."""
    includes = find_includes(source)
    found = {path.parent.resolve() / path.name: data for path, data in includes.found.items()}
    return found if includes.complete else None


def search_folders(source: Source) -> list[Path]:
    named = [*_option_values(source.options, _FOLDER_OPTIONS), "."]
    named += [each for name in SEARCH_VARIABLES for each in os.getenv(name, "").split(os.pathsep)]
    others = (base / name for name in named for base in (_FIRST_FOLDER, Path.cwd()))
    return list(dict.fromkeys([*source.include_dirs, *others]))


def system_folders(source: Source) -> list[Path]:
    """Those that an option or a variable declares to hold system headers."""
    named = list(_option_values(source.options, ("-isystem", "-idirafter")))
    for name in ("C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"):
        named += filter(None, os.getenv(name, "").split(os.pathsep))
    return [Path(os.path.normpath(_FIRST_FOLDER / name)) for name in named]


def _without_comments(text: str) -> str:
    """The text as directives are read from it: with its lines joined, and no comments."""
    return _LITERAL_OR_COMMENT.sub(lambda match: match[1] or " ", _joined(text))


def _joined(text: str) -> str:
    return _SPLICE.sub("", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


@lru_cache(maxsize=256)
def _names_in(text: str) -> tuple[str, ...]:
    """The files that it asks for. A name is empty if only the preprocessor can work it out."""
    if not _KEYWORD.search(_joined(text)):
        return ()
    lookups = _LOOKUP.findall(_without_comments(text))
    return tuple(
        quoted or angled for test, quoted, angled in lookups if quoted or angled or not test
    )


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None


def _option_values(options: tuple[str, ...], flags: tuple[str, ...]) -> Iterator[str]:
    for option, following in zip(options, (*options[1:], ""), strict=False):
        for flag in filter(option.startswith, flags):
            yield option.removeprefix(flag).removeprefix("=").strip() or following


_STRING = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_STATIC = re.compile(r"\bstatic\b(?![^(){};=]*constant\b)[^(){};=#]*[=;\[]")
_GLOBAL_IN_A_MACRO = re.compile(r"#[ \t]*define.*global[ \t]+\w+[ \t]+\w[\w #]*(?:[=;\[]|$)", re.M)
_ATTRIBUTE = re.compile(r"__attribute__\s*\(\)")
_FUNCTION = re.compile(r"\(\)\s*\{\}")
_MACRO_AS_A_HEAD = re.compile(r"(?:^|(?<=[;}]))\s*(?!struct|union|enum)\w+\s*\{\}")
#: Nothing, a lone macro, a type, a constant or a prototype.
_NO_VARIABLE = re.compile(
    r"^\s*\w*\s*$|\btypedef\b|\b(?:__)?constant\b(?!.*\*\s*(?:__)?global\b)|^[^=]*\(\)\s*$"
    r"|\b(?:struct|union|enum)\s*\w*\s*(?:\{\})?\s*$"
)


def may_have_variables(source: Source) -> bool:
    if source.language is not Language.OPENCL:
        return True
    includes = find_includes(source)
    headers = [each.decode(errors="replace") for each in includes.found.values()]
    macros = [f"#define {name} {value}" for name, value in source.defines]
    texts = [*macros, source.opening, source.text, *headers]
    return not includes.complete or any(map(_declares_one, texts))


def code_of(text: str) -> str:
    """With its lines joined, and no comments or strings."""
    return _STRING.sub("0", _without_comments(text))


def _declares_one(text: str) -> bool:
    code = code_of(text)
    if _STATIC.search(code) or _GLOBAL_IN_A_MACRO.search(code):
        return True
    outline = _ATTRIBUTE.sub("", _outermost(_DIRECTIVE.sub("", code)))
    *statements, _ = _MACRO_AS_A_HEAD.sub(";", _FUNCTION.sub("();", outline)).split(";")
    return not all(map(_NO_VARIABLE.search, statements))


def _outermost(code: str) -> str:
    """With nothing left between braces or parentheses."""
    kept, depth = [], 0
    for piece in re.split(r"([(){}])", code):
        depth -= piece in (")", "}")
        if depth <= 0:
            kept.append(piece)
        depth += piece in ("(", "{")
    return "".join(kept)
