"""What OpenCL C's integer operators and built-ins give for one lane, in exact integers."""

import operator
from collections.abc import Callable

from .syntax import INT, Apply, Type


class Invalid(Exception):
    """OpenCL promises nothing about this kernel's results."""


COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
#: These give a truth value, as comparisons do.
LOGICAL = ("!", "&&", "||")


def _fitting(kind: Type, exact: int) -> int:
    if kind.signed and not kind.least <= exact <= kind.most:
        raise Invalid(f"signed overflow: {exact} in {kind}")
    return exact


def _saturated(kind: Type, exact: int) -> int:
    return min(max(exact, kind.least), kind.most)


def _quotient(kind: Type, a: int, b: int) -> int:
    if b == 0:
        raise Invalid("division by zero")
    return _fitting(kind, abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1))


def _shift_left(kind: Type, a: int, count: int) -> int:
    if a < 0:
        raise Invalid("left shift of a negative value")
    return _fitting(kind, a << count % kind.bits)


def _unsigned(kind: Type, a: int) -> int:
    return a % (1 << kind.bits)


def _rotate(kind: Type, a: int, count: int) -> int:
    a, count = _unsigned(kind, a), count % kind.bits
    return a << count | a >> kind.bits - count


def _clamp(kind: Type, a: int, low: int, high: int) -> int:
    if low > high:
        raise Invalid("clamp with its bounds crossed")
    return min(max(a, low), high)


def _mul24(kind: Type, a: int, b: int) -> int:
    if not (0 <= a < 1 << 23 and 0 <= b < 1 << 23):
        raise Invalid("mul24 beyond 24 bits")
    return _fitting(kind, a * b)


#: Each takes the type that it works in, then its operands. The caller wraps the result.
OPERATORS: dict[str, Callable[..., int]] = {
    "+": lambda t, a, b: _fitting(t, a + b),
    "-": lambda t, a, b: _fitting(t, a - b),
    "*": lambda t, a, b: _fitting(t, a * b),
    "/": _quotient,
    "%": lambda t, a, b: a - b * _quotient(t, a, b),
    "&": lambda t, a, b: a & b,
    "|": lambda t, a, b: a | b,
    "^": lambda t, a, b: a ^ b,
    "~": lambda t, a: ~a,
    "<<": _shift_left,
    ">>": lambda t, a, count: a >> count % t.bits,
}
BUILT_INS: dict[str, Callable[..., int]] = {
    "abs": lambda t, a: abs(a),
    "abs_diff": lambda t, a, b: abs(a - b),
    "add_sat": lambda t, a, b: _saturated(t, a + b),
    "sub_sat": lambda t, a, b: _saturated(t, a - b),
    "hadd": lambda t, a, b: a + b >> 1,
    "rhadd": lambda t, a, b: a + b + 1 >> 1,
    "clz": lambda t, a: t.bits - _unsigned(t, a).bit_length(),
    "popcount": lambda t, a: _unsigned(t, a).bit_count(),
    "rotate": _rotate,
    "mul_hi": lambda t, a, b: a * b >> t.bits,
    "mad_hi": lambda t, a, b, c: _fitting(t, (a * b >> t.bits) + c),
    "mul24": _mul24,
    "upsample": lambda t, high, low: high << t.bits // 2 | low,
    "min": lambda t, a, b: min(a, b),
    "max": lambda t, a, b: max(a, b),
    "clamp": _clamp,
    "bitselect": lambda t, a, b, mask: a & ~mask | b & mask,
    "select": lambda t, a, b, c: b if (_unsigned(t, c) >> t.bits - 1 if t.lanes > 1 else c) else a,
    "convert_sat": _saturated,
}
#: Calls of one of these commute. Each wraps, whatever its type.
ATOMICS: dict[str, Callable[[int, int], int]] = {
    "atomic_add": operator.add,
    "atomic_sub": operator.sub,
    "atomic_and": operator.and_,
    "atomic_or": operator.or_,
    "atomic_xor": operator.xor,
    "atomic_min": min,
    "atomic_max": max,
}


def one_lane(node: Apply, *operands: int) -> int:
    kind, function = node.type, node.function
    if function in OPERATORS:
        return kind.wrap(OPERATORS[function](INT if kind.is_promoted else kind, *operands))
    if function in COMPARISONS:
        return (1 if kind.lanes == 1 else -1) * COMPARISONS[function](*operands)
    if function == "convert":
        return kind.wrap(*operands)
    return kind.wrap(BUILT_INS[function](kind, *operands))
