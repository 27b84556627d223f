"""A wrongly resolved typedef would refuse a right argument, so doubt must leave it unresolved."""

import pytest

from kernelgate.backends.opencl.parameters import parameter, type_aliases
from kernelgate.dialect.source import Parameter, ParameterKind, Source


@pytest.mark.parametrize(
    ("text", "aliases"),
    [
        ("typedef unsigned long big; typedef big same;", {"big": "ulong", "same": "ulong"}),
        ("typedef T real;", {"real": "double"}),
        ("#if A\ntypedef float real;\n#else\ntypedef double real;\n#endif", {}),
        ('#include "types.h"\ntypedef T real;', {}),
        ("#undef T\ntypedef T real;", {}),
        ("void f() { typedef int real; } // typedef int other;", {}),
    ],
)
def test_only_a_typedef_whose_meaning_is_certain_is_resolved(text, aliases):
    assert type_aliases(Source(text, defines=(("T", "double"),))) == aliases


@pytest.mark.parametrize(
    ("space", "text", "expected"),
    [
        ("constant", "const unsigned int*", (ParameterKind.BUFFER, "uint")),
        ("local", "float4*", (ParameterKind.LOCAL, "float4")),
        ("private", "float3", (ParameterKind.VALUE, "float3", 16)),
        ("private", "struct Box", (ParameterKind.VALUE, "struct Box", None)),
        ("global", "image2d_t", (ParameterKind.UNKNOWN, "image2d_t")),
    ],
)
def test_a_drivers_description_becomes_a_parameter(space, text, expected):
    assert parameter("x", space, text, {}) == Parameter("x", *expected)
