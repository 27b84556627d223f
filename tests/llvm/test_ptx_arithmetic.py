"""Each PTX instruction on registers, against exact arithmetic. A GPU checks this if present."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exact_floats import (
    COUNT,
    FLOATS,
    WHOLE,
    clamp,
    decode,
    exactly,
    extreme,
    finite,
    flush,
    fma,
    inputs,
    root,
    rounded,
    to_integer,
    to_whole,
    width,
)


def fields(word, count, signed):
    return [decode(f"{'us'[signed]}{32 // count}", word >> i * 32 // count) for i in range(count)]


def packed(values):
    size = 32 // len(values)
    return sum(each % 2**size << i * size for i, each in enumerate(values))


def video(function, count, signed, join=packed):
    return lambda a, b, c: (
        c * (join is sum)
        + join(list(map(function, fields(a, count, signed), fields(b, count, signed))))
    )


def permuted(a, b, order):
    both = fields(a, 4, True) + fields(b, 4, True)
    return packed([both[each % 8] >> 7 * (each > 7) for each in order])


def bit_field(signed, bits):
    def reference(a, start, count):
        start, count = start % 256, count % 256
        sign = signed and count and a >> min(start + count - 1, bits - 1) & 1
        inside = [i < count and start + i < bits for i in range(bits)]
        return sum((a >> start + i & 1 if inside[i] else sign) << i for i in range(bits))

    return reference


def inserted(a, b, start, count):
    mask = 2 ** (count % 256) - 1 << start % 256
    return b & ~mask | a << start % 256 & mask


def quotient(a, b):
    return math.trunc(Fraction(a, b)) if b and (a, b) != (-(2**31), -1) else None


def nth_bit(mask, base, offset):
    places = [i for i in (range(base, 32) if offset > 0 else range(base, -1, -1)) if mask >> i & 1]
    return places[abs(offset) - 1] if len(places) >= abs(offset) else -1


@dataclass(frozen=True)
class Row:
    #: An opcode, or a whole statement.
    text: str
    #: Of the result and the operands.
    kinds: str
    #: None from it means that PTX leaves the result open.
    reference: Callable
    #: The error that PTX allows an approximate instruction, relative to the larger of 1 and it.
    error: float = 0

    def statement(self):
        kinds, text = self.kinds.split(), self.text
        if " " not in text:
            text += f" {', '.join(f'%{i}' for i in range(len(kinds)))};"
        sizes = [max(16, width(each) << each.endswith("x2")) for each in kinds]
        held = [{16: ("h", "unsigned short"), 32: ("r", "unsigned")}.get(each) for each in sizes]
        held = [each or ("l", "unsigned long long") for each in held]
        given = [
            f'"{letter}"(({name})in[{OPERANDS.index((kind, i))} * {COUNT}])'
            for i, (kind, (letter, name)) in enumerate(zip(kinds[1:], held[1:], strict=True))
        ]
        return (
            f'{{ {held[0][1]} d; asm("{text}" : "={held[0][0]}"(d) : {", ".join(given)}); '
            f"*out = d; out += {COUNT}; }}"
        )


def row(opcode, arity, reference, error=0):
    """All operands have the instruction's last type."""
    kind = opcode.rpartition(".")[2].replace("b16", "u16").replace("b32", "u32")
    return Row(opcode, " ".join([kind.replace("b64", "u64")] * (arity + 1)), reference, error)


def with_flag(text, kinds, reference):
    return Row(f"{{ .reg .pred p, q; {text}; selp.u32 %0, 1, 0, p; }}", f"u32 {kinds}", reference)


def convert(modifiers, result, source, reference):
    return Row(f"cvt{modifiers}.{result}.{source}", f"{result} {source}", reference)


ORDERS = {
    "f4e": ("0123", "1234", "2345", "3456"),
    "b4e": ("0765", "1076", "2107", "3210"),
    "rc8": ("0000", "1111", "2222", "3333"),
    "ecl": ("0123", "1123", "2223", "3333"),
    "ecr": ("0000", "0111", "0122", "0123"),
    "rc16": ("0101", "2323", "0101", "2323"),
}
COMPARISONS = {each: getattr(operator, each) for each in ("eq", "lt", "le", "gt", "ge")}
COMPARISONS["ne"] = lambda a, b: a < b or a > b
CARRIES = (
    "{{ .reg .u32 a<2>, b<2>; mov.b64 {{a0, a1}}, %1; mov.b64 {{b0, b1}}, %2;"
    " {0}.cc.u32 a0, a0, b0; {0}c.u32 a1, a1, b1; mov.b64 %0, {{a0, a1}}; }}"
)
LOOP = (
    "{ .reg .pred p; .reg .u32 n; and.b32 n, %1, 15; mov.u32 %0, 0;"
    " again: add.u32 %0, %0, n; setp.ne.u32 p, n, 0; sub.u32 n, n, 1; @p bra again; }"
)
INTEGERS = [
    row("add.s64", 2, operator.add),
    row("sub.u16", 2, operator.sub),
    row("add.u16x2", 2, operator.add),
    row("add.sat.s32", 2, lambda a, b: clamp(a + b, "s32")),
    row("sub.sat.s32", 2, lambda a, b: clamp(a - b, "s32")),
    Row(CARRIES.format("add"), "u64 u64 u64", operator.add),
    Row(CARRIES.format("sub"), "u64 u64 u64", operator.sub),
    Row(
        "{ .reg .u32 low; mad.lo.cc.u32 low, %1, %2, %3; madc.hi.u32 %0, %1, %2, 0; }",
        "u32 u32 u32 u32",
        lambda a, b, c: a * b + c >> 32,
    ),
    Row(LOOP, "u32 u32", lambda n: sum(range(n % 16 + 1))),
    row("mul.lo.s32", 2, operator.mul),
    row("mul.hi.s64", 2, lambda a, b: a * b >> 64),
    row("mul.hi.u64", 2, lambda a, b: a * b >> 64),
    Row("mul.wide.s16", "s32 s16 s16", operator.mul),
    Row("mad.wide.s32", "s64 s32 s32 s64", fma),
    row("mul24.hi.s32", 2, lambda a, b: decode("s24", a) * decode("s24", b) >> 16),
    row("mad24.lo.u32", 3, lambda a, b, c: a % 2**24 * (b % 2**24) + c),
    row("div.s32", 2, quotient),
    row("rem.s32", 2, lambda a, b: None if quotient(a, b) is None else a - b * quotient(a, b)),
    row("min.s16", 2, min),
    row("max.u64", 2, max),
    row("max.relu.s32", 2, lambda a, b: max(a, b, 0)),
    row("abs.s32", 1, abs),
    row("neg.s64", 1, operator.neg),
    row("sad.s32", 3, lambda a, b, c: abs(a - b) + c),
    row("and.b16", 2, operator.and_),
    row("or.b32", 2, operator.or_),
    row("xor.b64", 2, operator.xor),
    row("not.b32", 1, operator.invert),
    row("cnot.b32", 1, operator.not_),
    Row("shl.b64", "u64 u64 u32", lambda a, n: a << min(n, 64)),
    Row("shr.s32", "s32 s32 u32", lambda a, n: a >> min(n, 64)),
    Row("shr.u16", "u16 u16 u32", lambda a, n: a >> min(n, 64)),
    row("shf.l.wrap.b32", 3, lambda a, b, n: (b << 32 | a) << n % 32 >> 32),
    row("shf.r.clamp.b32", 3, lambda a, b, n: (b << 32 | a) >> min(n, 32)),
    Row("popc.b64", "u32 u64", int.bit_count),
    row("clz.b32", 1, lambda a: 32 - a.bit_length()),
    row("brev.b32", 1, lambda a: int(f"{a:032b}"[::-1], 2)),
    Row("bfind.s64", "u32 s64", lambda a: max(a, ~a).bit_length() - 1),
    row("bfind.shiftamt.u32", 1, lambda a: 32 - a.bit_length() if a else -1),
    Row("bfe.s32", "s32 s32 u32 u32", bit_field(True, 32)),
    row("bfe.u32", 3, bit_field(False, 32)),
    Row("bfi.b32 %0, %1, %2, %3, 11;", "u32 u32 u32 u32", lambda *given: inserted(*given, 11)),
    row("bmsk.clamp.b32", 2, lambda a, n: 2 ** min(n, 32) - 1 << min(a, 32)),
    Row("szext.wrap.s32", "s32 s32 u32", lambda a, n: n % 32 and decode(f"s{n % 32}", a)),
    Row("fns.b32 %0, %1, 4, 3;", "u32 u32", lambda a: nth_bit(a, 4, 3)),
    Row("fns.b32 %0, %1, 20, -2;", "u32 u32", lambda a: nth_bit(a, 20, -2)),
    Row("lop3.b32 %0, %1, %2, %3, 0x1a;", "u32 u32 u32 u32", lambda a, b, c: (a & b | c) ^ a),
    row("prmt.b32", 3, lambda a, b, c: permuted(a, b, fields(c, 8, False)[:4])),
    *(
        Row(
            f"prmt.b32.{mode}",
            "u32 u32 u32 u32",
            lambda a, b, c, orders=orders: permuted(a, b, list(map(int, orders[c % 4]))),
        )
        for mode, orders in ORDERS.items()
    ),
    Row(
        "dp4a.s32.u32",
        "u32 u32 u32 u32",
        lambda a, b, c: c + int(np.dot(fields(a, 4, True), fields(b, 4, False))),
    ),
    Row(
        "dp2a.hi.u32.s32",
        "u32 u32 u32 u32",
        lambda a, b, c: c + int(np.dot(fields(a, 2, False), fields(b, 4, True)[2:])),
    ),
    *(
        Row(opcode, "u32 u32 u32 u32", video(*meaning))
        for opcode, *meaning in [
            ("vadd4.u32.u32.u32", operator.add, 4, False),
            ("vsub2.s32.s32.s32.sat", lambda a, b: clamp(a - b, "s16"), 2, True),
            ("vavrg4.u32.u32.u32", lambda a, b: (a + b + 1) // 2, 4, False),
            ("vabsdiff4.u32.u32.u32.add", lambda a, b: abs(a - b), 4, False, sum),
            ("vmin2.s32.s32.s32", min, 2, True),
            ("vmax4.s32.s32.s32", max, 4, True),
            ("vset4.u32.u32.le", operator.le, 4, False),
        ]
    ),
]
ARITHMETIC = [
    *(
        each
        for kind, modes in [("f32", "nzmp"), ("f64", "zp")]
        for mode in modes
        for each in (
            row(f"add.r{mode}.{kind}", 2, exactly(operator.add, kind, mode)),
            row(f"mul.r{mode}.{kind}", 2, exactly(operator.mul, kind, mode)),
            row(f"fma.r{mode}.{kind}", 3, exactly(fma, kind, mode)),
            row(f"div.r{mode}.{kind}", 2, exactly(operator.truediv, kind, mode)),
            row(f"sqrt.r{mode}.{kind}", 1, root(kind, mode)),
        )
    ),
    *(
        each
        for kind in ("f16", "bf16")
        for each in (
            row(f"sub.{kind}", 2, exactly(operator.sub, kind)),
            row(f"mul.rn.{kind}x2", 2, exactly(operator.mul, kind)),
            row(f"fma.rn.{kind}x2", 3, exactly(fma, kind)),
            row(f"min.{kind}", 2, extreme(min)),
            row(f"neg.{kind}x2", 1, operator.neg),
        )
    ),
    row("rcp.rp.f32", 1, lambda x: exactly(operator.truediv, "f32", "p")(1.0, x)),
    row("add.ftz.f32", 2, lambda a, b: flush(exactly(operator.add, "f32")(flush(a), flush(b)))),
    row("add.sat.f16", 2, lambda a, b: min(1, max(0, exactly(operator.add, "f16")(a, b)))),
    row("fma.rn.relu.f16", 3, lambda *x: float(np.maximum(exactly(fma, "f16")(*x), 0)) or None),
    row("max.f32", 2, extreme(max)),
    row("max.NaN.f32", 2, lambda a, b: math.nan if np.isnan([a, b]).any() else extreme(max)(a, b)),
    row(
        "min.xorsign.abs.f32",
        2,
        lambda a, b: None if np.isnan([a, b]).any() else min(abs(a), abs(b)) * sign(a) * sign(b),
    ),
    row("abs.f64", 1, abs),
    row("copysign.f32", 2, lambda a, b: math.copysign(b, a)),
    Row("add.f32 %0, %1, 0f3FC00000;", "f32 f32", lambda a: exactly(operator.add, "f32")(a, 1.5)),
    Row("mul.f64 %0, %1, -0.25;", "f64 f64", lambda a: a * -0.25),
    *(
        row(f"{name}.approx.ftz.f32", 1, lambda x, f=function: flush(f(flush(x))), 2**-21)
        for name, function in [
            ("ex2", lambda x: rounded(float(np.exp2(x)), "f32")),
            ("lg2", np.log2),
            ("rcp", np.reciprocal),
            ("sqrt", np.sqrt),
            ("rsqrt", lambda x: 1 / np.sqrt(x)),
        ]
    ),
    row("sin.approx.f32", 1, lambda x: np.sin(x) if abs(x) < np.pi else None, 2**-20.5),
    row("cos.approx.f32", 1, lambda x: np.cos(x) if abs(x) < np.pi else None, 2**-20.5),
    row("tanh.approx.f32", 1, np.tanh, 2**-11),
    row("tanh.approx.bf16x2", 1, np.tanh, 2**-8),
    row("ex2.approx.f16", 1, lambda x: rounded(float(np.exp2(x)), "f16"), 2**-9.9),
    row(
        "div.approx.f32",
        2,
        lambda a, b: exactly(operator.truediv, "f32")(a, b) if 1e-30 < abs(b) < 1e30 else None,
        2**-22,
    ),
]
CONVERSIONS = [
    *(
        with_flag(f"setp.{name}.f32 p, %1, %2", "f32 f32", test)
        for name, test in COMPARISONS.items()
    ),
    with_flag("setp.geu.f16 p, %1, %2", "f16 f16", lambda a, b: not a < b),
    with_flag("setp.num.f64 p, %1, %2", "f64 f64", lambda a, b: not np.isnan([a, b]).any()),
    with_flag("setp.lo.u32 q|p, %1, %2", "u32 u32", operator.ge),
    with_flag(
        "setp.lt.s64 q, %1, 7; setp.gt.and.s64 p, %1, %2, !q",
        "s64 s64",
        lambda a, b: a > b and a >= 7,
    ),
    with_flag("testp.finite.f32 p, %1", "f32", math.isfinite),
    with_flag("testp.subnormal.f32 p, %1", "f32", lambda x: 0 < abs(x) < 2.0**-126),
    row("set.nan.f16x2.f16x2", 2, lambda a, b: float(np.isnan([a, b]).any())),
    Row("set.lt.u32.bf16x2", "u16x2 bf16x2 bf16x2", lambda a, b: -(a < b)),
    Row("slct.u32.s32", "u32 u32 u32 s32", lambda a, b, c: a if c >= 0 else b),
    convert("", "s64", "s16", int),
    convert("", "u16", "s32", int),
    convert(".sat", "u16", "s32", lambda x: clamp(x, "u16")),
    convert("", "f32", "f16", float),
    convert("", "f32", "bf16", float),
    convert(".ftz", "f64", "f32", flush),
    convert(".sat", "f32", "f32", lambda x: min(1, max(0, x))),
    *(
        convert(f".r{mode}", kind, source, lambda x, k=kind, m=mode: rounded(x, k, m))
        for mode in WHOLE
        for kind, source in [
            *(("f16", "f32"), ("bf16", "f32"), ("f32", "f64")),
            *(("f16", "s32"), ("bf16", "s64"), ("f64", "u64")),
        ]
    ),
    convert(".rn", "f16", "f64", lambda x: rounded(x, "f16")),
    *(
        convert(f".r{mode}i", kind, source, to_integer(kind, source, mode))
        for mode, kind, source in [
            *(("n", "s32", "f32"), ("z", "u64", "f32"), ("m", "s16", "f16")),
            *(("p", "u32", "f64"), ("z", "s64", "bf16"), ("n", "u16", "bf16")),
        ]
    ),
    *(convert(f".r{mode}i", "f16", "f16", to_whole(mode)) for mode in WHOLE),
    convert(".rn.satfinite", "f16", "f32", lambda x: finite(rounded(x, "f16"), "f16")),
    Row(
        "cvt.rna.tf32.f32",
        "f32 f32",
        lambda x: None if math.isnan(x) else rounded(x, "f32", "a", 10),
    ),
    Row("cvt.rn.bf16x2.f32 %0, %1, 0f00000000;", "f32 f32", lambda x: rounded(x, "bf16")),
    *(
        each
        for kind in ("e4m3", "e5m2")
        for each in (
            Row(
                f"cvt.rn.satfinite.{kind}x2.f32 %0, 0f00000000, %1;",
                f"{kind} f32",
                lambda x, k=kind: finite(rounded(x, k), k),
            ),
            convert(
                ".rn.satfinite", f"{kind}x2", "f16x2", lambda x, k=kind: finite(rounded(x, k), k)
            ),
            convert(".rn", "f16x2", f"{kind}x2", float),
        )
    ),
]
BLACKWELL = [
    row("fma.rz.f32x2", 3, exactly(fma, "f32", "z")),
    *(
        Row(
            f"{{ .reg .{held} t; cvt.rn.satfinite.{kind}x2.f16x2 t, %1;"
            f" cvt.rn.f16x2.{kind}x2 %0, t; }}",
            "f16x2 f16x2",
            lambda x, k=kind: None if math.isnan(x) else finite(rounded(x, k), k),
        )
        for kind, held in [("e2m1", "b8"), ("e2m3", "b16"), ("e3m2", "b16")]
    ),
    *(
        Row(
            f"{{ .reg .b16 t; cvt.r{mode}.satfinite.ue8m0x2.bf16x2 t, %1;"
            " cvt.rn.bf16x2.ue8m0x2 %0, t; }",
            "bf16x2 bf16x2",
            lambda x, w=whole: 2.0 ** min(max(w(np.log2(x)), -127), 127) if x >= 0 else None,
        )
        for mode, whole in [("z", np.floor), ("p", np.ceil)]
    ),
]
ROWS = INTEGERS + ARITHMETIC + CONVERSIONS + BLACKWELL
OPERANDS = sorted({(kind, i) for each in ROWS for i, kind in enumerate(each.kinds.split()[1:])})


def sign(x):
    return math.copysign(1, x)


def results_of(rows, device):
    lines = [
        'extern "C" __global__ void all(unsigned long long *out, const unsigned long long *in) {',
        "out += threadIdx.x, in += threadIdx.x;",
        *(each.statement() for each in rows),
        "}",
    ]
    given = device.array(np.array([inputs(*each) for each in OPERANDS], np.uint64))
    out = device.empty((len(rows), COUNT), np.uint64)
    program = device.build("\n".join(lines), language="cuda")
    program["all"](out, given, global_size=COUNT, local_size=COUNT)
    return out.get().tolist()


def agrees(row, kind, found, expected):
    if kind not in FLOATS:
        return found == decode(kind, int(expected))
    if row.error and math.isfinite(expected):
        return abs(found - expected) <= row.error * max(1, abs(expected))
    return repr(found) == repr(float(expected))


def mistakes(row, found):
    kinds = row.kinds.split()
    columns = [found, *(inputs(kind, i) for i, kind in enumerate(kinds[1:]))]
    plain = [each.removesuffix("x2") for each in kinds]
    for bits in zip(*columns, strict=True):
        for half in range(1 + kinds[0].endswith("x2")):
            got, *given = (
                decode(k, b >> half * width(k)) for k, b in zip(plain, bits, strict=True)
            )
            expected = row.reference(*given)
            if expected is not None and not agrees(row, plain[0], got, expected):
                yield f"{row.text} of {given} is {got}, not {expected}"


def check(rows, device):
    with np.errstate(all="ignore"):
        wrong = [next(each, None) for each in map(mistakes, rows, results_of(rows, device))]
    assert not any(wrong), "\n".join(filter(None, wrong))


def test_instructions_give_what_exact_arithmetic_does(hopper):
    check(INTEGERS + ARITHMETIC + CONVERSIONS, hopper)


def test_a_target_with_no_architecture_has_the_newest_instructions(device):
    check(BLACKWELL, device)
