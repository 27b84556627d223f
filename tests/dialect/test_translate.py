"""What the translator reports and refuses."""

import contextlib
import random
import shutil
from pathlib import Path

import pytest

from kernelgate.errors import BuildError, ToolchainError
from kernelgate.toolchain.compiler import find_preprocessor
from kernelgate.toolchain.dialect.preprocess import preprocess
from kernelgate.toolchain.dialect.tokens import tokenize
from kernelgate.toolchain.dialect.translate import cpp_name, translate
from kernelgate.toolchain.source import Parameter, ParameterKind, Source

KERNELS = Path(__file__).with_name("kernels")


def translated(text, features=(), **fields):
    return translate(Source(text, **fields), find_preprocessor(), frozenset(features))


def on_line_three(statement):
    return f"__kernel void k(__global int *out, int2 v) {{\n\n{statement}\n}}\n"


def test_parameters_have_their_kind_and_resolved_type():
    kernels = translated(
        """typedef unsigned short int Index; typedef __global float4 *Colours;
        typedef struct Box { int a; } Box;
        void helper(int x) {}
        __kernel void declared(int x);
        kernel void none(void) {}
        __kernel void new(const Index i, Colours c, half __local *restrict t,
                          __constant unsigned w[], float3 v, Box b) {}"""
    ).kernels
    assert kernels == {
        "none": (),
        "new": (
            Parameter("i", ParameterKind.VALUE, "ushort", 2),
            Parameter("c", ParameterKind.BUFFER, "float4"),
            Parameter("t", ParameterKind.LOCAL, "half"),
            Parameter("w", ParameterKind.BUFFER, "uint"),
            Parameter("v", ParameterKind.VALUE, "float3", 16),
            Parameter("b", ParameterKind.VALUE, "struct Box"),
        ),
    }
    assert cpp_name("new") != "new"


def test_a_required_group_size_is_read_wherever_the_attribute_stands():
    sizes = translated(
        """__attribute__((reqd_work_group_size(N * 2, 0x10u, 1))) __kernel void a() {}
        __kernel void __attribute__((vec_type_hint(int), reqd_work_group_size(1, 2, 010))) b() {}
        __kernel void c() {}""",
        defines=(("N", "(1 << 2)"),),
    ).required_group_sizes
    assert sizes == {"a": (8, 16, 1), "b": (1, 2, 8)}


def test_features_and_options_reach_the_preprocessor():
    text = "#if cl_khr_fp64 && !defined(cl_khr_fp16) && A == 2\n__kernel void NAME() {}\n#endif"
    result = translated(text, ["cl_khr_fp64"], options=("-D", "A=2", "-DNAME=k", "-O1"))
    assert list(result.kernels) == ["k"]


def test_only_an_active_pragma_turns_contraction_off():
    assert not translated('_Pragma("OPENCL FP_CONTRACT OFF")').fp_contract
    assert translated("#if 0\n#pragma OPENCL FP_CONTRACT OFF\n#endif").fp_contract


def test_a_warning_reaches_the_log():
    assert "source.cl:2" in translated("\n#warning mind this").log


def test_a_refusal_in_an_included_file_names_that_file(tmp_path):
    (tmp_path / "types.h").write_text("\n\n\ntypedef __local int Shared;\n")
    with pytest.raises(BuildError, match=r"types\.h:4: "):
        translated('#include "types.h"', include_dirs=(tmp_path,))


def test_a_missing_or_dying_preprocessor_is_not_the_kernels_fault():
    with pytest.raises(ToolchainError, match="no-such-compiler"):
        translate(Source(""), ["no-such-compiler"], frozenset())
    with pytest.raises(ToolchainError, match="SIGKILL"):
        translate(Source(""), ["sh", "-c", "kill -9 $$"], frozenset())


def test_mangled_source_is_translated_or_refused_without_a_traceback(monkeypatch):
    path = KERNELS / "language.cl"
    text, _ = preprocess(
        Source(path.read_text(), include_dirs=(KERNELS,)), find_preprocessor(), frozenset()
    )
    words = [token.output for token in tokenize(text) if token.output not in ("", *"()[]{}")]
    words += ["?", ":", ".xy", "for", "()", "[]", "{}", "(int2)", "(x, y)", "__attribute__(())"]
    monkeypatch.setattr(
        "kernelgate.toolchain.dialect.translate.preprocess", lambda s, *_: (s.text, "")
    )
    rng, accepted = random.Random(0), 0
    for _ in range(1000):
        parts = rng.choices(words[-10:] * 40 + words, k=rng.randint(1, 9))
        frame = rng.choice(["%s", "kernel void k(%s) {}", "kernel void k(int2 x) { %s }"])
        with contextlib.suppress(BuildError):
            accepted += bool(translate(Source(frame % " ".join(parts)), (), frozenset()).text)
    assert 0 < accepted < 1000


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not on PATH")
@pytest.mark.parametrize("name", ["traps", "vectors", "language", "groups"])
def test_gcc_gives_the_same_translation(name):
    path = KERNELS / f"{name}.cl"
    source = Source(path.read_text(), path=path, include_dirs=(KERNELS,))
    by_gcc = translate(source, ["gcc"], frozenset())
    assert by_gcc == translate(source, find_preprocessor(), frozenset())


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("typedef __local int Shared;", "typedef of a __local"),
        ("__local float *p, t[4];", "declare them apart"),
        ("__local int x = 1;", "initialiser"),
        ("} void helper() { __local int x;", "must be declared in a kernel"),
        ("} __kernel void other(int *p) {", "must point to"),
        ("} __kernel void other(size_t n) {", "cannot be a size_t"),
        ("} __kernel void other(real x) {", "unknown type name 'real'"),
        ("} __kernel void other(__read_only image2d_t i) {", "image2d_t"),
        ("} __attribute__((reqd_work_group_size(1, 0, 1))) kernel void other() {", "positive"),
        ("v.xx = v;", "twice"),
        ("v.s00000;", "5 lanes"),
        ("int2 a[] = {1, 2};", "flat list"),
        ("long long x;", "reserved"),
        ('printf("%v2d", v);', "printf of a vector"),
        ("typedef int V __attribute__((ext_vector_type(2)));", "ext_vector_type"),
        ("out[0 = 1;", "is closed by"),
        ('#include "absent.h"', "absent.h"),
        ("#error stop here", "stop here"),
    ],
)
def test_the_translator_refuses_with_the_line(statement, reason):
    with pytest.raises(BuildError, match=rf"source\.cl:3:.*{reason}"):
        translated(on_line_three(statement))


@pytest.mark.parametrize(
    "statement",
    [
        "v = (int2)true;",
        "v = v * 1.5f;",
        "v = (int2)(1, 2, 3);",
        "v = (int2)((float2)(1));",
        "v = v.zw;",
        "v.yx[0] = 1;",
        "out[0] = as_int(v);",
        "out[0] = undeclared;",
    ],
)
def test_the_compiler_refuses_with_the_line(translating_device, statement):
    with pytest.raises(BuildError, match=r"source\.cl[:(]3\b"):
        translating_device.build(on_line_three(statement))
