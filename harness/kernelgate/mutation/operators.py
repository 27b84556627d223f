"""The faults that are put into kernels. Each function looks at one token."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kernelgate.mutation.code import Code


class Change(NamedTuple):
    #: Stryker's `mutatorName`.
    kind: str
    tokens: range
    replacement: str


def _both_ways(*pairs: tuple[str, str]) -> dict[str, str]:
    return dict(pairs) | {second: first for first, second in pairs}


_COMPARISONS = _both_ways(("<", "<="), (">", ">="), ("==", "!="))
_OPPOSITES = _both_ways(("<", ">"), ("<=", ">="))
_OPERATORS = {"%": "/", "^": "|", "^=": "|="} | _both_ways(
    *(("+", "-"), ("*", "/"), ("<<", ">>"), ("&", "|"), ("&&", "||")),
    *(("+=", "-="), ("*=", "/="), ("<<=", ">>="), ("&=", "|=")),
)
_EXTREMES = _both_ways(("min", "max"), ("fmin", "fmax"), ("fminf", "fmaxf"))
_ASSIGNMENTS = frozenset({"=", "%=", *(each for each in _OPERATORS if each.endswith("="))})
#: What binds less tightly than a comparison, and so ends its operand.
_LOOSER = _ASSIGNMENTS | {"?", ":", ",", ";", "&&", "||", "return"}
_IDS = {
    "get_global_id": "get_local_id",
    "get_global_size": "get_local_size",
    **_both_ways(("get_local_id", "get_group_id"), ("get_local_size", "get_num_groups")),
}
_CUDA_IDS = _both_ways(("threadIdx", "blockIdx"), ("blockDim", "gridDim"))
_DIMENSIONS = {"0": "1", "1": "0", "2": "1", "x": "y", "y": "x", "z": "y"}
_BARRIER = re.compile(r"(\w+_group_)?barrier|__syncthreads|__syncwarp|sync")
_STORE = re.compile(r"vstore\w*|write_image\w+|surf\dDwrite|__st(cs|cg|wb|wt)")
_ATOMIC = re.compile(r"atom(?:ic)?_?(\w+?)(?:_block|_system)?")
#: What each of OpenCL's atomic functions stores, in terms of the old value and its operands.
STORED = {
    "add": "was + ({0})",
    "sub": "was - ({0})",
    "inc": "was + 1",
    "dec": "was - 1",
    "min": "was < ({0}) ? was : ({0})",
    "max": "was > ({0}) ? was : ({0})",
    "and": "was & ({0})",
    "or": "was | ({0})",
    "xor": "was ^ ({0})",
    "xchg": "{0}",
    "cmpxchg": "{1}",
}
_CUDA_ATOMICS = {"Exch": "xchg", "CAS": "cmpxchg"}
_COMPOUND = {"add": "+=", "sub": "-=", "and": "&=", "or": "|=", "xor": "^="}


def changes(code: Code) -> Iterator[Change]:
    # A loop that steps the wrong way says nothing of a test, and it costs a time-out.
    steps = {
        at
        for start, token in enumerate(code)
        if token.text == "for" and len(clauses := _clauses(code, start)) == 3
        for at in clauses[2]
    }
    for at in code.running():
        if at not in steps:
            for look in (_comparison, _operator, _off_by_one, _guard, _store, _call, _id):
                yield from look(code, at)


def _one(at: int) -> range:
    return range(at, at + 1)


def _clauses(code: Code, loop: int) -> list[range]:
    inside = code.inside(loop + 1)
    ends = [at for at in code.outer(inside) if code.word(at) == ";"]
    return list(map(range, [inside.start, *(at + 1 for at in ends)], [*ends, inside.stop]))


def _comparison(code: Code, at: int) -> Iterator[Change]:
    word = code.word(at)
    if word in _COMPARISONS and code.word(at - 1) != "operator":
        tie_is_moot = word in _OPPOSITES and _picks_an_operand(code, at)
        yield Change("Comparison", _one(at), (_OPPOSITES if tie_is_moot else _COMPARISONS)[word])


def _picks_an_operand(code: Code, at: int) -> bool:
    """As `a < b ? a : b` and `if (a < b) b = a;` do."""
    start, end = code.until(at, _LOOSER, -1), code.until(at, _LOOSER)
    operands = sorted([code.texts(range(start + 1, at)), code.texts(range(at + 1, end))])
    end += code.word(end) == ")" and code.word(end + 1) in ("?", "{")
    middle = code.until(end + 1, (":", "=", ";"))
    if code.word(middle) == ";":
        return False
    stop = code.until(middle + 1, (";", ","))
    if code.word(end) == "{" and code.word(stop + 1) != "}":
        return False
    picked = [range(end + 1, middle), range(middle + 1, stop)]
    uncast = (
        each[3:] if len(each) > 3 and code.texts(each[:3:2]) == ["(", ")"] else each
        for each in picked
    )
    return operands == sorted(map(code.texts, uncast))


def _operator(code: Code, at: int) -> Iterator[Change]:
    word = code.word(at)
    if word in _EXTREMES and code.word(at + 1) == "(" and code.word(at + 2) != ")":
        yield Change("Operator", _one(at), _EXTREMES[word])
    elif word in _OPERATORS and code.is_binary(at):
        by_one = word in ("+", "-") and code.word(at + 1) == "1"
        if by_one and code.word(at + 2) not in ("*", "/", "%"):
            yield Change("OffByOne", range(at - 1, at + 2), code.written(_one(at - 1)))
        else:
            yield Change("Operator", _one(at), _OPERATORS[word])


def _off_by_one(code: Code, at: int) -> Iterator[Change]:
    """An index, or the start of a loop."""
    if code.word(at) == "[" and (code.is_name(at - 1) or code.word(at - 1) in ("]", ")")):
        span = code.inside(at)
    elif code.word(at) == "for" and (sign := code.find(_clauses(code, at)[0], ("=",))):
        span = range(sign + 1, code.until(sign, (";", ",")))
    else:
        return
    if not span or code.texts(span[-2:]) == ["-", "1"]:  # `_operator` has that one.
        return
    text = code.written(span)
    if code.find(span, {"?", "<<", ">>", "&", "|", "^", *_COMPARISONS}):
        text = f"({text})"
    yield Change("OffByOne", span, str(int(text) + 1) if text.isdecimal() else f"{text} + 1")


def _guard(code: Code, at: int) -> Iterator[Change]:
    if code.texts(range(at, at + 2)) != ["if", "("] or not (condition := code.inside(at + 1)):
        return
    body = condition.stop + 1
    if code.word(body) == "{":
        end = code[body].partner
        leaves = code.find(code.inside(body), ("return", "continue", "break"))
        leaves = leaves and code.word(leaves - 1) in (";", "{", "}")
    else:
        end = code.until(body, (";", "{"))
        leaves = code.word(body) in ("return", "continue", "break")
    if code.word(end + 1) != "else":
        yield Change("Guard", condition, "false" if leaves else "true")


def _store(code: Code, at: int) -> Iterator[Change]:
    if not (code.starts_statement(at) and (code.is_name(at) or code.word(at) in ("*", "("))):
        return
    sign = code.until(at, _ASSIGNMENTS | {";", "{"})
    target = list(code.outer(range(at, sign)))
    declares = any(code.is_name(i) and code.is_name(i + 1) for i in target) or any(
        code.word(i) in ("*", "&") for i in target[1:]
    )
    in_memory = any(code.word(i) in ("[", "->", "*") for i in target)
    if code.word(sign) in _ASSIGNMENTS and in_memory and not declares:
        yield Change("Store", range(at, code.until(sign, (";",))), "(void)0")


def _call(code: Code, at: int) -> Iterator[Change]:
    """A barrier, an atomic or a store that is a function."""
    if not code.is_name(at) or code.word(at + 1) != "(" or code[at + 1].partner == at + 1:
        return
    word, start, stop = code.word(at), at, code[at + 1].partner + 1
    while code.word(start - 1) in (".", ":") and not code.starts_statement(start):
        start -= 1 + code.is_name(start - 2)  # As in `block.sync()` and `cg::sync(block)`.
    alone = code.starts_statement(start) and code.word(stop) == ";"
    atomic = _ATOMIC.fullmatch(word)
    arguments = [code.written(each) for each in code.split(code.inside(at + 1))]
    if atomic and arguments and (plain := _not_atomic(atomic[1], arguments, alone)):
        yield Change("Atomic", range(at, stop), plain)
    elif alone and (atomic or _BARRIER.fullmatch(word) or _STORE.fullmatch(word)):
        kind = "Atomic" if atomic else "Store" if _STORE.fullmatch(word) else "Barrier"
        if "fence" not in word:
            yield Change(kind, range(start, stop), "(void)0")


def _not_atomic(function: str, arguments: list[str], result_unused: bool) -> str:
    """The same update by a plain read and write. Empty if the function is unknown."""
    function = _CUDA_ATOMICS.get(function, function.lower())
    pointer, *operands = arguments
    if function not in STORED or len(operands) != len(
        set(re.findall(r"{\d}", STORED[function]))
    ) + (function == "cmpxchg"):
        return ""
    cell = pointer[1:] if re.fullmatch(r"&\w+(\[[^][]*\])*", pointer) else f"*({pointer})"
    if result_unused and function in _COMPOUND:
        return f"{cell} {_COMPOUND[function]} {operands[0]}"
    store = f"{cell} = {STORED[function].format(*operands)};"
    if function == "cmpxchg":
        store = f"if (was == ({operands[0]})) {store}"
    return f"({{ __typeof__(+{cell}) was = {cell}; {store} was; }})"


def _id(code: Code, at: int) -> Iterator[Change]:
    word, bracket, dimension = code.word(at), code.word(at + 1), code.word(at + 2)
    ids = {"(": _IDS, ".": _CUDA_IDS}.get(bracket, {})
    if word in ids:
        yield Change("WrongId", _one(at), ids[word])
        if dimension in _DIMENSIONS:
            yield Change("WrongDimension", _one(at + 2), _DIMENSIONS[dimension])
