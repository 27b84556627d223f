"""Makes a cast demand the alignment of the type that it names.

clang sees through `*(float4 *)&tile[i]` and `(float4 &)x[i]`, and assumes only a float's alignment,
so the check would pass what a GPU faults on. It does not see through a unary plus.
"""

import re

from kernelgate.backends.llvm.preprocessed import blank_literals

_DECLARATION = re.compile(r"\b(?:__attribute__\(\(shared\)\)|KG_SHARED\b)([^;]*)")
#: An array's name, or the last name of all, which may be a struct's.
_DECLARED = re.compile(r"\b[^\W\d]\w*(?=\s*(?:\[|$))")
_TO_POINTER = r"(?:\*\s*\)|\breinterpret_cast\s*<[^;()]*\*\s*>\s*\()[\s(]*"
_VECTOR = r"(?:u?(?:char|short|int|long)|float|double|half)[24]"
_TO_REFERENCE = re.compile(
    rf"(?:\(|(\breinterpret_cast)\s*<(?:\s*const\b)?)\s*({_VECTOR})\s*&\s*(?(1)>\s*\(|\))"
    r"(?=\s*\w+\s*\[)"
)


def with_opaque_casts(text: str) -> str:
    """`text` is preprocessed C++."""
    code = blank_literals(text)
    insertions = [(each.end(), f"*({each[2]} *)+&") for each in _TO_REFERENCE.finditer(code)]
    if names := {name for each in _DECLARATION.findall(code) for name in _DECLARED.findall(each)}:
        of_an_array = rf"{_TO_POINTER}(?=(?:&[\s(]*)?(?:{'|'.join(names)})\b)"
        insertions += [(each.end(), "+") for each in re.finditer(of_an_array, code)]
    for offset, insertion in sorted(insertions, reverse=True):
        text = text[:offset] + insertion + text[offset:]
    return text
