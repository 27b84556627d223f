"""The PTX instructions that run on llvm. Their meanings are in native/ptx/."""

import re
from dataclasses import dataclass

from kernelgate.backends.llvm.cuda.ptx.syntax import Instruction, UnsupportedError


@dataclass(frozen=True)
class Form:
    """The first three are patterns: for the name, the types joined by dots, and each modifier."""

    name: str
    types: str
    modifiers: str
    #: `d` is the destination. A source is a type, or `T` for the instruction's last type, `0` to
    #: `3` for another, and `W` for twice `T` if it is `.wide`. `[]` is an address, `[shared]` one
    #: in that space, `{T}` a vector, and `@` stands for the line. `?` marks one as optional.
    operands: str
    #: The C++ function, if that is not the instruction's name.
    function: str = ""
    #: A pattern that the opcode must contain.
    having: str = ""


_INTEGER = r"[su](16|32|64)"
_WORD = r"[su](32|64)"
_BITS = r"b(16|32|64)"
_FLOAT = r"f32(x2)?|f64|b?f16(x2)?"
_NUMBER = rf"{_INTEGER}|{_BITS}|f32|f64|b?f16(x2)?"
_STORED = r"[bsu](8|16|32|64)|f32|f64"
_CONVERTED = r"[su](8|16|32|64)|f32|f64|b?f16"
_SMALL_PAIR = r"(e4m3|e5m2|e2m3|e3m2|e2m1|ue8m0)x2"
_VIDEO = r"[su]32\.[su]32"
_ROUNDING = r"r[nzmp]|ftz|sat"
_COMPARISON = r"(eq|ne|lt|le|gt|ge)u?|lo|ls|hi|hs|num|nan|ftz|and|or|xor"
_SPACE = r"global|local|const|shared(::cta|::cluster)?"
_ORDER = r"weak|volatile|relaxed|acquire|release|acq_rel|cta|cluster|gpu|sys"
_HINT = r"c[agsv]|lu|nc|w[bt]|L[12]::\w+"
_ACCESS = rf"{_SPACE}|{_ORDER}|{_HINT}"
_ATOMIC = rf"{_ACCESS}|noftz|and|or|xor|add|inc|dec|min|max|exch|v[248]"
_ATOMIC_TYPES = r"b16|[bsuf](32|64)|b?f16(x2)?"
_BARRIER = r"cta|sync|aligned"
_MBARRIER = rf"shared(::cta|::cluster)?|{_ORDER}"
_MATRIX = r"sync|aligned|m8n8|x[124]|trans|shared(::cta)?"
_FACTORS = r"f(16|32)\.(f16\.f16\.|(e4m3\.|e5m2\.){2})f(16|32)|f32\.(bf16\.bf16|tf32\.tf32)\.f32"
_PRODUCT = rf"{_FACTORS}|s32(\.[su]8){{2}}\.s32|f64\.f64\.f64\.f64"
_WMMA = r"sync|aligned|row|col|m16n16k16|m32n8k16|m8n32k16|m16n16k8|m8n8k4"
_WMMA_ACCESS = rf"{_WMMA}|load|store|[abcd]|global|shared(::cta)?"
_ELEMENT = r"b?f16|t?f32|f64|[su]8|s32"

FORMS = (
    # integers.hpp
    Form("add|sub", rf"{_INTEGER}|[su]16x2", "sat|cc", "d T T", "integer_{}"),
    Form("addc|subc", _WORD, "cc", "d T T"),
    Form("mul", _INTEGER, "hi|lo|wide", "d T T", "integer_mul"),
    Form("mad", _INTEGER, "hi|lo|wide|cc", "d T T W", "integer_mad"),
    Form("madc", _WORD, "hi|lo|cc", "d T T T"),
    Form("mul24|mad24", "[su]32", "hi|lo", "d T T T?", "mad24"),
    Form("div|rem", _INTEGER, "", "d T T", "integer_{}"),
    Form("min|max", rf"{_INTEGER}|[su]16x2", "relu", "d T T", "integer_{}"),
    Form("abs|neg", "s(16|32|64)", "", "d T", "integer_{}"),
    Form("sad", _INTEGER, "", "d T T T"),
    Form("and|or|xor", rf"pred|{_BITS}", "", "d T T", "bit_{}"),
    Form("not|cnot", rf"pred|{_BITS}", "", "d T", "bit_{}"),
    Form("shl|shr", rf"{_INTEGER}|{_BITS}", "", "d T u32"),
    Form("shf", "b32", "l|r|wrap|clamp", "d T T T"),
    Form("popc|clz|brev", "b(32|64)", "", "d T"),
    Form("bfind", _WORD, "shiftamt", "d T"),
    Form("bfe", _WORD, "", "d T u32 u32"),
    Form("bfi", "b(32|64)", "", "d T T u32 u32"),
    Form("bmsk", "b32", "wrap|clamp", "d T T"),
    Form("szext", "[su]32", "wrap|clamp", "d T u32"),
    Form("fns", "b32", "", "d T T s32"),
    Form("lop3", "b32", "", "d T T T T"),
    Form("prmt", "b32", "f4e|b4e|rc8|ecl|ecr|rc16", "d T T T"),
    Form("dp4a|dp2a", _VIDEO, "hi|lo", "d u32 u32 u32"),
    Form("v(add|sub|avrg|absdiff|min|max)[24]", rf"[su]32\.{_VIDEO}", "sat|add", "d u32 u32 u32"),
    Form("vset[24]", _VIDEO, "eq|ne|lt|le|gt|ge|add", "d u32 u32 u32"),
    # floats.hpp
    Form("add|sub|mul", _FLOAT, _ROUNDING, "d T T"),
    Form("fma|mad", _FLOAT, rf"{_ROUNDING}|relu", "d T T T", "fma"),
    Form("div", "f32|f64", "r[nzmp]|ftz|approx|full", "d T T"),
    Form("rcp|sqrt|rsqrt", "f32|f64", "r[nzmp]|ftz|approx", "d T"),
    Form("sin|cos|lg2", "f32", "ftz|approx", "d T"),
    Form("ex2|tanh", "f32|b?f16(x2)?", "ftz|approx", "d T"),
    Form("min|max", _FLOAT, "ftz|NaN|xorsign|abs", "d T T"),
    Form("abs|neg", _FLOAT, "ftz", "d T"),
    Form("copysign", "f32|f64", "", "d T T"),
    Form("testp", "f32|f64", "finite|infinite|number|notanumber|normal|subnormal", "d T"),
    # conversions.hpp
    Form("mov", rf"pred|{_NUMBER}", "", "d T"),
    Form("selp", _NUMBER, "", "d T T pred"),
    Form("slct", rf"({_NUMBER})\.[sf]32", "ftz", "d 0 0 T"),
    Form("setp", _NUMBER, _COMPARISON, "d T T pred?"),
    Form("set", rf"([su](16|32)|f32|b?f16(x2)?)\.({_NUMBER})", _COMPARISON, "d T T pred?"),
    Form("cvt", rf"({_CONVERTED})\.({_CONVERTED})", rf"{_ROUNDING}|r[nzmp]i|relu|satfinite", "d T"),
    Form("cvt", r"tf32\.f32", "rna|rn|rz|relu|satfinite", "d T"),
    Form("cvt", rf"(b?f16x2|{_SMALL_PAIR})\.f32", "r[nzp]|relu|satfinite", "d T T"),
    Form("cvt", rf"b?f16x2\.{_SMALL_PAIR}|{_SMALL_PAIR}\.b?f16x2", "r[nzp]|relu|satfinite", "d T"),
    # memory.hpp
    Form("ld|ldu", _STORED, rf"{_ACCESS}|v[248]", "d []", "ld"),
    Form("st", _STORED, rf"{_ACCESS}|v[248]", "[] {T}"),
    Form("atom", _BITS, rf"{_ACCESS}|cas", "d [] T T", "compare_and_swap", having=r"\.cas"),
    Form("atom", _ATOMIC_TYPES, _ATOMIC, "d [] {T}"),
    Form("red", _ATOMIC_TYPES, _ATOMIC, "[] {T}", "atom"),
    Form("cvta", "u32|u64", rf"to|param|{_SPACE}", "d u64"),
    Form("isspacep", "", _SPACE, "d u64"),
    Form("fence|membar", "", rf"{_ORDER}|sc|gl", "", "fence"),
    Form("fence", "", rf"proxy|async|alias|mbarrier_init|{_SPACE}|{_ORDER}", "", "hint"),
    Form("prefetchu?", "", rf"{_SPACE}|L[12]|{_HINT}", "[]", "hint"),
    Form("cp", "", "async|bulk|prefetch|L2|global", "[] u32", "hint", having="prefetch"),
    Form("createpolicy", "b64", rf"fractional|{_HINT}", "d f32?", "hint"),
    # copies.hpp
    Form("cp", "", "async|commit_group", "", "commit_copies", having="commit_group"),
    Form("cp", "", "async|wait_group", "u32", "wait_for_copies", having="wait_group"),
    Form("cp", "", "async|wait_all", "", "wait_for_all_copies", having="wait_all"),
    Form("cp", "", rf"async|{_SPACE}|{_HINT}", "[shared] [global] u32 any? @", "start_copy"),
    Form("cp", "b64", rf"async|mbarrier|arrive|noinc|{_SPACE}", "[] @", "arrive_after_copies"),
    Form(
        "cp",
        "",
        rf"async|bulk|mbarrier::complete_tx::bytes|{_SPACE}|{_HINT}",
        "[shared] [global] u32 [shared] @",
        "bulk_copy",
        having=r"\.shared[\w:]*\.global",
    ),
    Form("mbarrier", "b64", rf"init|{_MBARRIER}", "[] u32 @", "mbarrier_init", having="init"),
    Form("mbarrier", "b64", rf"inval|{_MBARRIER}", "[]", "mbarrier_inval", having="inval"),
    Form(
        "mbarrier",
        "b64",
        rf"arrive(_drop)?|noComplete|expect_tx|{_MBARRIER}",
        "d [] u32? @",
        "mbarrier_arrive",
        having="arrive",
    ),
    Form("mbarrier", "b64", rf"(expect|complete)_tx|{_MBARRIER}", "[] u32 @", "mbarrier_count"),
    Form("mbarrier", "b64", rf"(test|try)_wait|parity|{_MBARRIER}", "d [] T u32?", "mbarrier_test"),
    Form("mbarrier", "b64", "pending_count", "d T", "mbarrier_pending"),
    # warps.hpp
    Form("shfl", "b32", "sync|up|down|bfly|idx", "d T T T T @", having="sync"),
    Form("shfl", "b32", "up|down|bfly|idx", "d T T T @"),
    Form("vote", "pred|b32", "sync|all|any|uni|ballot", "d pred u32? @"),
    Form("match", "b(32|64)", "sync|all|any", "d T u32 @"),
    Form("redux", "[bsu]32", "sync|add|min|max|and|or|xor", "d T u32 @"),
    Form("elect", "", "sync", "d u32 @"),
    Form("activemask", "b32", "", "d @"),
    Form("bar", "", "warp|sync", "u32 @", "sync_warp", having="warp"),
    Form("bar|barrier", "", rf"{_BARRIER}|arrive", "u32 u32? @", "bar"),
    Form("bar|barrier", "u32|pred", rf"{_BARRIER}|red|popc|and|or", "d u32 any pred? @", "bar_red"),
    Form("trap|brkpt", "", "", "@", "trap"),
    Form("exit", "", "", "@", "exit_thread"),
    Form("nanosleep", "u32", "", "T"),
    # matrices.hpp
    Form("ldmatrix", "b16", _MATRIX, "d [] @"),
    Form("stmatrix", "b16", _MATRIX, "[] {u32} @"),
    Form("movmatrix", "b16", _MATRIX, "d u32 @"),
    Form(
        "mma",
        rf"{_PRODUCT}|s32(\.[su]4){{2}}\.s32",
        r"sync|aligned|row|col|satfinite|rn|m(8|16)n8k(4|8|16|32|64)",
        "d {1} {2} {3} @",
        having=r"^(?!.*m8n8k4.*f16).*\.row\.col",
    ),
    Form("wmma", _ELEMENT, _WMMA_ACCESS, "d [] u32? @", "wmma_load", having="load"),
    Form("wmma", _ELEMENT, _WMMA_ACCESS, "[] {T} u32? @", "wmma_store", having="store"),
    Form("wmma", _PRODUCT, rf"{_WMMA}|mma|satfinite|rn", "d {1} {2} {3} @", "mma"),
)

#: By the first architecture that has them: patterns that such opcodes match from their start.
_SINCE = {
    53: r"(add|sub|mul|fma|neg|abs|setp?)\..*\bf16",
    60: r"(atom|red)\.(.*\b(cta|gpu|sys|f16x2)\b|.*add.*f64)",
    61: r"dp[24]a",
    70: r"match|nanosleep|fence|bmsk|szext|w?mma|(atom|red)\..*\b[bf]16\b"
    r"|.*\.(relaxed|acquire|release|acq_rel|L1::\w+)",
    72: r"wmma.*\.(s32|[su]8)",
    75: r"ldmatrix|movmatrix|tanh|ex2.*\.f16|mma.*(m16n8|s32)|ld\..*L2::(64|128)B",
    80: r"cp\.|mbarrier|redux|createpolicy|.*\.(bf16|tf32|relu|NaN|L2::(256B|cache_hint))"
    r"|(min|max)\..*f16|cvt.*f16x2\.f32|w?mma.*f64|wmma.*k8|mma.*(m16n8k16|m16n8.*s32)",
    86: r".*\.xorsign",
    89: r".*\.(e4m3|e5m2)",
    90: r"stmatrix|elect|cp\.async\.bulk|fence\.proxy\.async|.*(cluster|try_wait|_tx|[su]16x2)"
    r"|(add|sub|mul|setp?|ex2|tanh|atom|red)\..*bf16|(atom|red)\..*\.v[248]|(min|max).*relu"
    r"|cvt.*\.(bf16\.(?!f32)|(?<!f32\.)bf16$|r[nz]\..*tf32)|mma.*m16n8.*f64",
    100: r".*\.(f32x2|e2m1|e2m3|e3m2|ue8m0)|(ld|st)\..*(v8\..32|v4\..64)",
}
#: The warp functions without a mask went with lockstep.
_BEFORE_70 = re.compile(r"(shfl|vote)\.(?!.*sync)")


def form_of(instruction: Instruction, sm: int | None) -> Form:
    """`sm` is None on a target with no `arch`. Raises `UnsupportedError`."""
    opcode = instruction.opcode
    form = next((each for each in FORMS if _fits(each, instruction)), None)
    if form is None:
        raise UnsupportedError("is not supported on llvm")
    if _BEFORE_70.match(opcode) and (sm is None or sm >= 70):
        raise UnsupportedError("needs `.sync` from sm_70 on")
    first = max((each for each, has in _SINCE.items() if re.match(has, opcode)), default=0)
    if sm is not None and sm < first:
        raise UnsupportedError(f"needs sm_{first}, and this target runs as sm_{sm}")
    return form


def _fits(form: Form, instruction: Instruction) -> bool:
    return bool(
        re.fullmatch(form.name, instruction.name)
        and re.fullmatch(form.types, ".".join(instruction.types))
        and all(re.fullmatch(form.modifiers, each) for each in instruction.modifiers)
        and re.search(form.having, instruction.opcode)
    )
