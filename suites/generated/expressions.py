"""Random expressions, each defined for any value of what it reads."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from .arithmetic import BUILT_INS, COMPARISONS
from .context import OWN_ELEMENT, READ_ONLY, Context, Feature, PrivateArray
from .dice import Dice
from .syntax import (
    GID,
    GROUP,
    INT,
    LID,
    SIZE,
    UINT,
    Apply,
    Constant,
    Element,
    Expression,
    Memory,
    Space,
    Swizzle,
    Type,
    apply,
    convert,
    literal,
)


def interesting(dice: Dice, kind: Type) -> int:
    power = 1 << dice.between(0, kind.bits - 1)
    edge = dice.pick([kind.least, kind.most, -1, power, power - 1, -power])
    return kind.wrap(dice.weighted((3, dice.between(0, 9)), (2, edge), (3, dice.bits64())))


@dataclass(frozen=True)
class Expressions:
    dice: Dice
    features: frozenset[Feature]
    types: tuple[Type, ...]
    inputs: Memory
    context: Context
    #: Read only what is the same across the group.
    uniform: bool = False

    def value(self, kind: Type, depth: int = 2) -> Expression:
        if depth <= 0:
            return self._leaf(kind)
        on = self.features.__contains__
        make: Callable[[Type, int], Expression] = self.dice.weighted(
            (2, lambda kind, depth: self._leaf(kind)),
            (4, self._arithmetic),
            (3, self._bitwise),
            (2, self._shift),
            (2, self._conversion),
            (1, self._comparison),
            (1, self._choice),
            (2 * on(Feature.DIVISION), self._division),
            (6 * on(Feature.BUILT_INS), self._built_in),
            (3 * (kind.lanes > 1), self._vector),
        )
        return make(kind, depth - 1)

    def below(self, limit: int) -> Expression:
        """A `uint` that is less than `limit`."""
        value = LID if not self.uniform and self.dice.chance(0.4) else self._varying()
        if limit & (limit - 1):
            return apply("%", value, literal(UINT, limit))
        return apply("&", value, literal(UINT, limit - 1))

    def condition(self, depth: int = 1) -> Expression:
        dice = self.dice
        if depth and dice.chance(0.2):
            logic = dice.pick(["&&", "||", "!"])
            count = 1 if logic == "!" else 2
            return Apply(INT, logic, tuple(self.condition(depth - 1) for _ in range(count)))
        if dice.chance(0.6):  # Wide random values would nearly always compare one way.
            operands = self.below(dice.between(3, 5)), literal(UINT, dice.between(1, 2))
        else:
            kind = dice.pick(self.types).lane
            operands = self.value(kind, depth), self.value(kind, 0)
        return Apply(INT, dice.pick(list(COMPARISONS)), operands)

    def never(self) -> Expression:
        """A condition that is false, for a reason that lies in the input buffer."""
        index = self.dice.between(0, len(self.inputs.contents) - 1)
        held, element = self.inputs.contents[index], self._input(literal(UINT, index))
        if held > 255 and self.dice.chance(0.7):
            small = LID if self.dice.chance(0.5) else self.below(256)
            return Apply(INT, self.dice.pick([">", ">=", "=="]), (small, element))
        return Apply(INT, "!=", (element, literal(UINT, held)))

    def private_element(self, array: PrivateArray) -> Element:
        return Element(array.type, array.name, self.below(array.length))

    def own_element(self, memory: Memory) -> Element:
        return Element(memory.type, memory.name, LID if memory.space is Space.LOCAL else GID)

    def any_element(self, memory: Memory) -> Element:
        """One of those that belong to the group."""
        index = apply("%", apply("+", LID, self.below(8)), SIZE)
        if memory.space is Space.GLOBAL:
            index = apply("+", apply("*", GROUP, SIZE), index)
        return Element(memory.type, memory.name, index)

    def _input(self, index: Expression) -> Element:
        return Element(self.inputs.type, self.inputs.name, index)

    def _varying(self) -> Expression:
        value = self.value(UINT, self.dice.between(0, 1))
        return self._varying() if isinstance(value, Constant) else value

    def _leaf(self, kind: Type) -> Expression:
        dice, context, alone = self.dice, self.context, not self.uniform
        variables = [each.variable for each in context.variables if each.uniform or alone]
        alike = [each for each in variables if each.type.lanes == kind.lanes]
        length = len(self.inputs.contents)
        choices: list[tuple[int, Callable[[], Expression]]] = [
            (3, lambda: literal(kind, interesting(dice, kind))),
            (2, lambda: self._input(literal(UINT, dice.between(0, length - 1)))),
            (1, lambda: dice.pick([LID, GID] if alone else [GROUP, SIZE])),
            (alone, lambda: self._input(apply("%", GID, literal(UINT, length)))),
            (2 * bool(variables), lambda: dice.pick(variables)),
            (6 * bool(alike), lambda: dice.pick(alike)),
            *((alone, partial(self.private_element, each)) for each in context.arrays),
        ]
        for memory, sharing in context.shared if alone else ():
            choices.append((sharing == OWN_ELEMENT, partial(self.own_element, memory)))
            choices.append((4 * (sharing == READ_ONLY), partial(self.any_element, memory)))
        return self._as(dice.weighted(*choices)(), kind)

    def _as(self, value: Expression, kind: Type) -> Expression:
        if value.type.lanes not in (1, kind.lanes):
            value = self._swizzled(value, kind.lanes)
        return convert(value, kind)

    def _swizzled(self, vector: Expression, count: int) -> Expression:
        # Oclgrind takes a higher lane of a vector result for an uninitialised value.
        limit = vector.type.lanes if count == 1 else min(vector.type.lanes, count, 8)
        lanes = tuple(self.dice.between(0, limit - 1) for _ in range(count))
        return Swizzle(replace(vector.type, lanes=count), vector, lanes)

    def _pair(self, kind: Type, depth: int) -> tuple[Expression, Expression]:
        return self.value(kind, depth), self.value(kind, self.dice.between(0, depth))

    def _arithmetic(self, kind: Type, depth: int) -> Expression:
        sign, operands = self.dice.pick("++-*"), self._pair(kind, depth)
        if kind.is_promoted:  # Only the product of two `ushort` can overflow an `int`.
            wide = UINT if (sign, str(kind)) == ("*", "ushort") else kind
        elif kind.signed and self.dice.chance(0.5):  # Too small to overflow.
            count = literal(kind, kind.bits // 2 if sign == "*" else 1)
            return apply(sign, *(apply(">>", each, count) for each in operands))
        else:
            wide = replace(kind, signed=False)
        return convert(apply(sign, *(convert(each, wide) for each in operands)), kind)

    def _bitwise(self, kind: Type, depth: int) -> Expression:
        sign = self.dice.pick("&|^^~")
        return apply(sign, *([self.value(kind, depth)] if sign == "~" else self._pair(kind, depth)))

    def _shift(self, kind: Type, depth: int) -> Expression:
        value, count = self._pair(kind, depth)
        if self.dice.chance(0.5):
            return apply(">>", value, count)
        wide = UINT if kind.is_promoted else replace(kind, signed=False)
        return convert(apply("<<", convert(value, wide), convert(count, wide)), kind)

    def _division(self, kind: Type, depth: int) -> Expression:
        value, divisor = self._pair(kind, depth)
        if self.dice.chance(0.5):
            constant = interesting(self.dice, kind)
            divisor = literal(kind, 7 if constant in (0, -1) else constant)
        else:
            if kind.signed:  # Not -1.
                divisor = apply("&", divisor, literal(kind, -3))
            divisor = apply("|", divisor, literal(kind, 1))
        return apply(self.dice.pick("/%"), value, divisor)

    def _conversion(self, kind: Type, depth: int) -> Expression:
        value = self.value(self.dice.pick(self.types), depth)
        if Feature.BUILT_INS in self.features and self.dice.chance(0.3):
            value = self._as(value, replace(value.type, lanes=kind.lanes))
            return Apply(kind, "convert_sat", (value,))
        return self._as(value, kind)

    def _comparison(self, kind: Type, depth: int) -> Expression:
        truth = INT if kind.lanes == 1 else replace(kind, signed=True)
        sign = self.dice.pick(list(COMPARISONS))
        return convert(Apply(truth, sign, self._pair(kind, depth)), kind)

    def _choice(self, kind: Type, depth: int) -> Expression:
        return Apply(kind, "?:", (self.condition(0), *self._pair(kind, depth)))

    def _vector(self, kind: Type, depth: int) -> Expression:
        if kind.lanes > 4 or self.dice.chance(0.4):
            return self._swizzled(self.value(kind, depth), kind.lanes)
        return Apply(kind, "vector", tuple(self._leaf(kind.lane) for _ in range(kind.lanes)))

    def _built_in(self, kind: Type, depth: int) -> Expression:
        name, (a, b) = self.dice.pick(list(BUILT_INS)), self._pair(kind, depth)
        unsigned = replace(kind, signed=False)
        match name:
            case "clz" | "popcount":
                return apply(name, a)
            case "abs" | "abs_diff":
                return convert(Apply(unsigned, name, (a,) if name == "abs" else (a, b)), kind)
            case "bitselect" | "select":
                return apply(name, a, b, self._leaf(kind))
            case "clamp":
                limit = self._leaf(kind)
                return apply(name, a, apply("min", b, limit), limit)
            case "mad_hi":
                operands = (convert(each, unsigned) for each in (a, b, self._leaf(kind)))
                return convert(apply(name, *operands), kind)
            case "mul24":
                wide = replace(UINT, lanes=kind.lanes)
                small = (apply("&", convert(x, wide), literal(wide, 0xFFFF)) for x in (a, b))
                return convert(apply(name, *small), kind)
            case "upsample" if kind.bits > 8:
                half = replace(kind, bits=kind.bits // 2)
                halves = convert(a, half), convert(b, replace(half, signed=False))
                return Apply(kind, name, halves)
            case "upsample" | "convert_sat":
                return self._conversion(kind, depth)
        return apply(name, a, b)
