"""A driver's description of a parameter, before any typedef is resolved."""

import pytest

from kernelgate.backends.opencl.parameters import parameter
from kernelgate.toolchain.source import Parameter, ParameterKind


@pytest.mark.parametrize(
    ("space", "text", "expected"),
    [
        ("constant", "const unsigned int*", (ParameterKind.BUFFER, "uint")),
        ("local", "float4*", (ParameterKind.LOCAL, "float4")),
        ("private", "float3", (ParameterKind.VALUE, "float3", 16)),
        ("private", "struct Box", (ParameterKind.VALUE, "struct Box", None)),
        ("global", "image2d_t", (ParameterKind.OPAQUE, "image2d_t")),
        ("private", "sampler_t", (ParameterKind.OPAQUE, "sampler_t")),
        ("global", "int", (ParameterKind.OPAQUE, "int")),  # A pipe.
    ],
)
def test_a_drivers_description_becomes_a_parameter(space, text, expected):
    assert parameter("x", space, text) == Parameter("x", *expected)
