"""Whether a source has a kernel, judged by its text where a compiler cannot say."""

import re

from kernelgate.toolchain.includes import code_of, find_includes
from kernelgate.toolchain.source import Language, Source

_WORD = re.compile(r"\w+")
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)", re.MULTILINE)


def may_have_kernel(source: Source) -> bool:
    """In any `#if` branch, through any macro, in any file that it includes."""
    includes = find_includes(source)
    headers = [each.decode(errors="replace") for each in includes.found.values()]
    macros = [f"#define {name} {value}" for name, value in source.defines]
    macros += [f"#define {o[2:].replace('=', ' ', 1)}" for o in source.options if o[:2] == "-D"]
    code = "\n".join(map(code_of, [*macros, source.opening, source.text, *headers]))
    marks = {"kernel", "__kernel"} if source.language is Language.OPENCL else {"__global__"}
    bodies = [(name, set(_WORD.findall(body))) for name, body in _DEFINITION.findall(code)]
    while more := {name for name, words in bodies if name not in marks and words & marks}:
        marks |= more
    return not (includes.complete and marks.isdisjoint(_WORD.findall(_DIRECTIVE.sub("", code))))


def has_template_kernel(source: Source) -> bool:
    """Such a kernel is in no program until something instantiates it."""
    return bool(re.search(r"\btemplate\b[^;{}]*\b__global__\b[^;]*\{", code_of(source.text)))
