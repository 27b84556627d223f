"""NVIDIA's headers of narrow floats, and wmma. A GPU checks these expectations if present."""

import math
import operator
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from exact_floats import (
    COUNT,
    WHOLE,
    decode,
    exactly,
    extreme,
    finite,
    fma,
    inputs,
    rounded,
    to_integer,
    to_whole,
)
from kernelgate.errors import LaunchError, SanitizerFinding

WMMA = Path(__file__).with_name("kernels") / "wmma.cu"
NAMES = {"f16": ("half", "__half"), "bf16": ("bfloat16", "__nv_bfloat16")}
SUFFIXES = dict(zip(("rn", "rz", "rd", "ru"), WHOLE, strict=True))
APPROXIMATE = {
    **{"exp": np.exp, "exp2": np.exp2, "exp10": lambda x: np.power(10.0, x), "tanh": np.tanh},
    **{"log": np.log, "log2": np.log2, "log10": np.log10, "sin": np.sin, "cos": np.cos},
    **{"sqrt": np.sqrt, "rsqrt": lambda x: 1 / np.sqrt(x), "rcp": np.reciprocal},
}


def functions(kind):
    """An expression, its reference, and its bound in ULP, which is that of CUDA's guide.

    `a`, `b` and `c` are of the kind, `ab` is a pair of them, `x` is a float and `n` an integer.
    """
    name = NAMES[kind][0]
    for short, function in [("add", operator.add), ("sub", operator.sub), ("mul", operator.mul)]:
        meaning = exactly(function, kind)
        yield f"__h{short}(a, b)", lambda a, b, *_, f=meaning: f(a, b), 0
        yield f"__h{short}2(ab, ba).y", lambda a, b, *_, f=meaning: f(b, a), 0
    yield "a / b", lambda a, b, *_: exactly(operator.truediv, kind)(a, b), 1
    yield "__hfma(a, b, c)", lambda a, b, c, *_: exactly(fma, kind)(a, b, c), 0
    yield "__hfma2(ab, ba, ab).x", lambda a, b, *_: exactly(fma, kind)(a, b, a), 0
    yield "__hmul_sat(a, b)", lambda a, b, *_: min(1, max(0, rounded(a * b, kind))), 1
    yield "__hmax(a, b)", lambda a, b, *_: extreme(max)(a, b), 0
    yield "__hmin2(ab, ba).x", lambda a, b, *_: extreme(min)(a, b), 0
    yield "-__habs(a)", lambda a, *_: -abs(a), 0
    yield "__lowhigh2highlow(ab).x", lambda _, b, *__: b, 0
    yield "a < b", lambda a, b, *_: a < b, 0
    yield "__hgeu(a, b)", lambda a, b, *_: not a < b, 0
    yield "__hle2(ab, ba).y", lambda a, b, *_: b <= a, 0
    yield "__heq2_mask(ab, ba) == ~0u", lambda a, b, *_: a == b, 0
    yield (
        "__hisnan(a) + 2 * __hisinf(a)",
        lambda a, *_: math.isnan(a) or 2 * (a > 1e39) - 2 * (a < -1e39),
        0,
    )
    for short, mode in zip(("rint", "trunc", "floor", "ceil"), WHOLE, strict=True):
        yield f"h{short}(a)", lambda a, *_, m=mode: to_whole(m)(a), 0
    for suffix, mode in SUFFIXES.items():
        yield f"__float2{name}_{suffix}(x)", lambda *v, m=mode: rounded(v[3], kind, m), 0
        yield f"__int2{name}_{suffix}(n)", lambda *v, m=mode: rounded(v[4], kind, m), 0
        yield f"__{name}2int_{suffix}(a)", lambda a, *_, m=mode: to_integer("s32", kind, m)(a), 0
    yield f"__double2{name}(x * (1 + 0x1p-40))", lambda *v: rounded(v[3] * (1 + 2**-40), kind), 0
    for short, function in APPROXIMATE.items():
        for expression in (f"h{short}(a)", f"h2{short}(ba).y"):
            yield expression, lambda a, *_, f=function: rounded(float(f(a)), kind), 1
    for bits, small in [(8, "e4m3"), (8, "e5m2"), (6, "e2m3"), (6, "e3m2"), (4, "e2m1")]:
        for at, operand in [(0, "a"), (3, "x")]:
            yield (
                f"float(__nv_fp{bits}_{small}({operand}))",
                lambda *v, k=small, i=at: v[i] == v[i] and finite(rounded(v[i], k), k),
                None,
            )


ROWS = [(kind, *each) for kind in NAMES for each in functions(kind)]


def source():
    lines = [f"#include <cuda_{each}.h>" for each in ("fp16", "bf16", "fp8", "fp6", "fp4")]
    for kind, (name, own) in NAMES.items():
        a, b, c = (f"__ushort_as_{name}(in[{i} * {COUNT}])" for i in range(3))
        lines += [
            f'extern "C" __global__ void {kind}(double *out, const unsigned *in) {{',
            "out += threadIdx.x, in += threadIdx.x;",
            f"const {own} a = {a}, b = {b}, c = {c}; const {own}2 ab(a, b), ba(b, a);",
            f"const float x = __uint_as_float(in[3 * {COUNT}]); const int n = in[4 * {COUNT}];",
            *(f"*out = wide({row[1]}); out += {COUNT};" for row in ROWS if row[0] == kind),
            "}",
        ]
    wide = "template <class T> __device__ double wide(T x) { return float(x); }"
    return "\n".join([wide, "__device__ double wide(int x) { return x; }", *lines])


def agrees(found, expected, kind, ulp):
    if ulp is None:  # Not all of these types have a NaN.
        return expected is False or found == expected
    if ulp and math.isfinite(found) and math.isfinite(expected):
        facts = ml_dtypes.finfo(ml_dtypes.bfloat16 if kind == "bf16" else np.float16)
        return abs(found - expected) <= max(abs(expected), float(facts.tiny)) * float(facts.eps)
    return repr(found) == repr(float(expected))


@pytest.mark.parametrize("kind", NAMES)
def test_narrow_floats_give_what_exact_arithmetic_does(hopper, kind):
    operands = [(kind, 0), (kind, 1), (kind, 2), ("f32", 0), ("s32", 0)]
    values = list(zip(*([decode(k, b) for b in inputs(k, i)] for k, i in operands), strict=True))
    rows = [each[1:] for each in ROWS if each[0] == kind]
    out = hopper.empty((len(rows), COUNT), np.float64)
    given = hopper.array(np.uint32([inputs(*each) for each in operands]))
    hopper.build(source(), language="cuda")[kind](out, given, global_size=COUNT, local_size=COUNT)
    with np.errstate(all="ignore"):
        wrong = {
            expression: f"{expression} of {each} is {found}, not {reference(*each)}"
            for (expression, reference, ulp), results in zip(rows, out.get().tolist(), strict=True)
            for each, found in zip(values, results, strict=True)
            if not agrees(found, reference(*each), kind, ulp)
        }
    assert not wrong, "\n".join(wrong.values())


def stored(matrix, layout, dtype):
    padded = np.zeros((32, 64), dtype)
    matrix = matrix if layout == "r" else matrix.T
    padded[: len(matrix), : matrix.shape[1]] = matrix
    return padded


def by_lane(matrix, each, tall):
    """In registers of 8 rows, `each` neighbours to a lane: `tall` of them down, then across."""
    tiles = matrix.reshape(-1, tall, 8, matrix.shape[1] // (4 * each), 4, each)
    return tiles.transpose(2, 4, 0, 3, 1, 5).reshape(32, -1)


@pytest.mark.parametrize(
    ("kernel", "m", "n", "k", "factor", "total", "layouts"),
    [
        ("half_16", 16, 16, 16, np.float16, np.float32, "rcr"),
        ("half_sums", 16, 16, 16, np.float16, np.float16, "crc"),
        ("half_32", 32, 8, 16, np.float16, np.float32, "rrc"),
        ("half_8", 8, 32, 16, np.float16, np.float32, "ccr"),
        ("bf16_16", 16, 16, 16, ml_dtypes.bfloat16, np.float32, "rrr"),
        ("bf16_8", 8, 32, 16, ml_dtypes.bfloat16, np.float32, "rcc"),
        ("tf32_16", 16, 16, 8, np.float32, np.float32, "rcr"),
        ("int8_16", 16, 16, 16, np.int8, np.int32, "rcr"),
        ("int8_32", 32, 8, 16, np.int8, np.int32, "rcr"),
        ("int8_8", 8, 32, 16, np.int8, np.int32, "rcr"),
        ("double_8", 8, 8, 4, np.float64, np.float64, "rcr"),
    ],
)
def test_wmma_multiplies_with_a_gpus_fragments(hopper, kernel, m, n, k, factor, total, layouts):
    rng, each = np.random.default_rng(0), max(1, 4 // np.dtype(factor).itemsize)
    a, b, c = (rng.integers(-9, 10, shape) for shape in ((m, k), (k, n), (m, n)))
    given = map(stored, (a, b, c), layouts, (factor, factor, total))
    out, held = hopper.zeros((32, 64), total), hopper.zeros((32, 3, 16), np.float64)
    buffers = [hopper.array(matrix.view(np.uint8)) for matrix in given]
    hopper.build(WMMA)[kernel](out, held, *buffers, global_size=32, local_size=32)
    d = a @ b + c
    assert_array_equal(out.get(), stored(d, layouts[2], total))

    found = held.get()
    if n == 32:  # That shape is the transposed product.
        a, b, d, found = b.T, a.T, d.T, found[:, [1, 0, 2]]
    tall = min(2, len(a) // 8)
    for number, part in enumerate(
        [by_lane(a, each, tall), by_lane(b.T, each, 1), by_lane(d, 2, tall)]
    ):
        repeats = 16 // part.shape[1] if factor is np.float16 and number < 2 else 1
        assert_array_equal(found[:, number, : repeats * part.shape[1]], np.tile(part, repeats))


@pytest.mark.parametrize("hopper", ["host"], indirect=True)
@pytest.mark.parametrize(
    ("offset", "ldm", "lanes", "waits", "said"),
    [
        (4, 16, 32, 1, "(?s)^misaligned access in kernel 'misuse' .* 'tile'.* of 32 bytes"),
        (0, 18, 32, 1, "ldm .* must be a multiple of 16 bytes"),
        (0, 16, 16, 1, "needs all 32 lanes"),
        (8, 20, 32, 1, "out-of-bounds read .* 'tile'"),
        (0, 20, 32, 0, "data race .* 'tile'"),
    ],
)
def test_a_misuse_of_wmma_has_the_users_line(hopper, offset, ldm, lanes, waits, said):
    out, kernel = hopper.empty(256, np.float32), hopper.build(WMMA).misuse
    with pytest.raises((LaunchError, SanitizerFinding), match=said) as raised:
        kernel(out, offset, ldm, lanes, waits, global_size=32, local_size=32)
    assert "wmma.cu:45" in str(raised.value)
