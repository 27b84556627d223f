"""The kernels of these tests compile for CUDA too. That needs no GPU."""

from pathlib import Path

import pytest

from kernelgate.backends.cuda.compile import compile_source
from kernelgate.errors import BuildError
from kernelgate.toolchain.source import Source

KERNELS = Path(__file__).with_name("kernels")
PROGRAMS = [
    *((name, {}) for name in ("traps", "vectors", "language", "half", "half_storage")),
    ("groups", {}),
    ("integers", {}),
    ("conversions", {"T": "double", "FLOATING": "1"}),
    ("conversions", {"T": "long", "FLOATING": "0"}),
    ("math", {"BITS": "16", "T": "half", "I": "int", "U": "ushort"}),
    ("math", {"BITS": "32", "T": "float", "I": "int", "U": "uint"}),
    ("math_forms", {f"T{width}": f"half{width}" for width in ("", 2, 3, 4, 8, 16)}),
]


@pytest.mark.parametrize(
    ("name", "defines"),
    PROGRAMS,
    ids=[f"{name}{defines.get('T', '')}" for name, defines in PROGRAMS],
)
def test_nvrtc_compiles(name, defines):
    path = KERNELS / f"{name}.cl"
    source = Source(
        path.read_text(), path=path, defines=tuple(defines.items()), include_dirs=(KERNELS,)
    )
    assert compile_source(source, arch="sm_90").kernels


@pytest.mark.parametrize("statement", ["v = (int2)true;", "v = v * 1.5f;", "v = v.zw;"])
def test_a_refusal_from_the_headers_names_the_users_line(statement):
    with pytest.raises(BuildError, match=r"line 3 of source\.cl|source\.cl\(3\)"):
        compile_source(Source(f"__kernel void k(int2 v) {{\n\n{statement}\n}}"), arch="sm_90")
