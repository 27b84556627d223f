"""Random kernels that are valid by construction.

A barrier stands only where the whole group arrives together, or where nobody does. A work-item
touches only its own element of a shared array, except between two barriers that no jump leaves:
there the array is read only, or changed by one atomic function alone.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

from .arithmetic import ATOMICS
from .context import OWN_ELEMENT, READ_ONLY, Context, Feature, Named, PrivateArray
from .dice import Dice
from .expressions import Expressions, interesting
from .syntax import (
    INT,
    LID,
    OUT,
    UINT,
    ULONG,
    Apply,
    Arm,
    Assign,
    Atomic,
    Barrier,
    Block,
    Call,
    Declare,
    DeclareArray,
    Element,
    Expression,
    Helper,
    If,
    Jump,
    Kernel,
    Loop,
    Memory,
    Node,
    Print,
    Space,
    Spin,
    Statement,
    Switch,
    Swizzle,
    Type,
    Variable,
    apply,
    convert,
    find,
    gather,
    literal,
    rewrite,
)
from .tidying import without_unused

#: Those over 32 span two warps.
_GROUP_SIZES = (1, 2, 3, 4, 4, 4, 5, 7, 8, 8, 8, 12, 16, 16, 33, 64)
_MOST_DEPTH = 4
_MOST_REPEATS = 20
_MOST_HELPERS = 3
#: For a kernel with a barrier.
_EXIT_CHANCE = 0.15
#: These matter most where they meet, so each is on more often than not.
_COMMON = (
    Feature.BRANCHES,
    Feature.LOOPS,
    Feature.BARRIERS,
    Feature.NESTED_BARRIERS,
    Feature.DEAD_CODE,
)


def generate(seed: int, draw: int) -> Kernel:
    return _Generator(Dice(f"{seed}/{draw}")).kernel()


@dataclass(frozen=True)
class _Callable:
    helper: Helper
    parameters: tuple[Named, ...]
    #: Where it was first called.
    context: Context

    def suits(self, context: Context) -> bool:
        first = self.context
        return (
            first.shared == context.shared
            and first.together <= context.together
            and first.nested >= context.nested
            and first.repeats >= context.repeats
        )


class _Generator:
    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self._features = frozenset(f for f in Feature if dice.chance(0.75 if f in _COMMON else 0.5))
        self._on = self._features.__contains__
        self._types = self._choose_types()
        self._serials = itertools.count()
        self._statements_left = dice.between(12, 30)
        self._helpers_left = _MOST_HELPERS * self._on(Feature.HELPERS)
        self._callables: list[_Callable] = []
        self._inputs = Memory("in", Space.INPUT, UINT, self._contents(UINT, 8))
        #: Each is changed by one function alone.
        self._totals = {
            Memory(f"total{n}", Space.GLOBAL, kind, self._contents(kind, 3)): self._atomic_for(kind)
            for n, kind in enumerate((UINT, INT) if self._on(Feature.ATOMICS) else ())
        }

    def kernel(self) -> Kernel:
        dice, shared = self._dice, self._choose_shared()
        context = Context(())
        body: list[Statement] = []
        for _ in range(dice.between(2, 4)):
            declaration, context = self._variable(context)
            body.append(declaration)
        if self._on(Feature.PRIVATE_ARRAYS):
            declaration, context = self._array(context)
            body.append(declaration)
        make = self._make(context)
        body += [Assign(make.own_element(each), make.value(each.type, 1)) for each in shared]
        context = replace(context, shared=tuple((each, OWN_ELEMENT) for each in shared))
        returns = ("return",) * self._on(Feature.RETURNS)
        while self._statements_left > 4:
            body += self._statement(replace(context, jumps_together=returns))
        # No barrier is reached from here on, so a work-item may leave alone.
        self._statements_left = 4
        body += self._block(replace(context, together=False, jumps_alone=returns))
        body += [gather(self._folded(make.own_element(each))) for each in shared]
        body += self._gather_new(Context(()), context)
        memories = (self._inputs, OUT, *self._totals, *shared)
        helpers = tuple(each.helper for each in self._callables)
        size = dice.pick(_GROUP_SIZES)
        groups = dice.between(1, 3) if size < 12 else 1
        kernel = Kernel(memories, helpers, tuple(body), groups, size)
        return without_unused(self._with_untaken_exit(kernel))

    def _with_untaken_exit(self, kernel: Kernel) -> Kernel:
        """As an assertion that holds, in branches and loops, with a barrier yet to come."""
        dice, body, make = self._dice, kernel.body, self._make(Context(()))
        last = max((n for n, each in enumerate(body) if find(Barrier, each)), default=-1)
        if last < 0 or not dice.chance(_EXIT_CHANCE):
            return kernel
        place = dice.pick(body[: last + 1])
        if dice.chance(0.3):
            place = dice.pick([each for each in find(Statement, place) if type(each) is not Arm])
        report = (Print(LID),) if dice.chance(0.5) else ()
        leave: Statement = dice.pick((Jump("return"), Spin()))
        check: Statement = If(make.never(), (*report, leave))
        # From a buffer: a miscompiled test of `lid` itself often hangs, which is slow to shrink.
        index = apply("%", LID, literal(UINT, len(self._inputs.contents)))
        own = Element(UINT, self._inputs.name, index)
        selectors: list[Expression] = [apply("%", own, literal(UINT, dice.between(2, 4)))]
        if dice.chance(0.5):
            selectors.insert(dice.between(0, 1), make.below(3))
        for selector in selectors:
            inner = (check, gather(make.value(UINT, 1)))
            if dice.chance(0.7):
                test = dice.pick(("==", "!="))
                check = If(Apply(INT, test, (selector, literal(UINT, dice.between(0, 1)))), inner)
            else:
                check = Loop("for", self._name("i"), apply("+", selector, literal(UINT, 1)), inner)

        def edit(node: Node) -> Node | Block:
            is_place = isinstance(node, Statement) and node.label == place.label
            return (check, place) if is_place else node

        return rewrite(kernel, edit)

    def _choose_types(self) -> tuple[Type, ...]:
        dice = self._dice
        bits = [32, *(8, 16) * self._on(Feature.NARROW), *(64,) * self._on(Feature.LONG)]
        widths = (1, dice.pick((2, 3, 4)), dice.pick((2, 3, 4, 8, 16)))
        return tuple(
            Type(dice.pick(bits), dice.chance(0.5), lanes if self._on(Feature.VECTORS) else 1)
            for lanes in (1, *widths)
        )

    def _choose_shared(self) -> list[Memory]:
        dice, shared = self._dice, []
        if self._on(Feature.LOCAL_ARRAYS):
            shared.append(Memory("tile0", Space.LOCAL, dice.pick((INT, UINT))))
            if dice.chance(0.5):
                # Oclgrind takes the padding of three lanes for an uninitialised value.
                kinds = [each for each in self._types if each.lanes != 3]
                shared.append(Memory("tile1", Space.LOCAL, dice.pick(kinds)))
        if self._on(Feature.GLOBAL_ARRAYS):
            shared.append(Memory("board", Space.GLOBAL, dice.pick(self._types).lane))
        return shared

    def _contents(self, kind: Type, length: int) -> tuple[int, ...]:
        return tuple(interesting(self._dice, kind) for _ in range(length))

    def _atomic_for(self, kind: Type) -> str:
        """A signed sum could overflow."""
        sums = ("atomic_add", "atomic_sub")
        return self._dice.pick([each for each in ATOMICS if not (kind.signed and each in sums)])

    def _name(self, prefix: str) -> str:
        return f"{prefix}{next(self._serials)}"

    def _make(self, context: Context, uniform: bool = False) -> Expressions:
        return Expressions(self._dice, self._features, self._types, self._inputs, context, uniform)

    def _folded(self, value: Expression) -> Expression:
        """A scalar that depends on up to four of its lanes."""
        if (count := value.type.lanes) == 1:
            return value
        lanes = range(count) if count <= 4 else [self._dice.between(0, count - 1) for _ in range(4)]
        total, *rest = (convert(Swizzle(value.type.lane, value, (n,)), ULONG) for n in lanes)
        for lane in rest:
            total = apply("+", total, lane)
        return total

    def _gather_new(self, before: Context, after: Context) -> Block:
        """So that what was declared between the two counts in the result."""
        values: list[Expression] = [each.variable for each in after.variables]
        values = values[len(before.variables) :]
        values += map(self._make(after).private_element, after.arrays[len(before.arrays) :])
        return tuple(gather(self._folded(each)) for each in values)

    def _variable(self, context: Context) -> tuple[Statement, Context]:
        variable = Variable(self._dice.pick(self._types), self._name("v"))
        # The first is not uniform, so that there is always one to assign to.
        uniform = bool(context.variables) and context.together and self._dice.chance(0.3)
        value = self._make(context, uniform).value(variable.type)
        return Declare(variable.name, value), context.declaring(Named(variable, uniform))

    def _array(self, context: Context) -> tuple[Statement, Context]:
        array = PrivateArray(
            self._name("a"), self._dice.pick(self._types), self._dice.between(2, 5)
        )
        values = tuple(self._make(context).value(array.type, 0) for _ in range(array.length))
        return DeclareArray(array.name, values), replace(context, arrays=(*context.arrays, array))

    def _block(self, outer: Context) -> Block:
        body: list[Statement] = []
        context = outer
        if self._dice.chance(0.15):
            as_array = self._on(Feature.PRIVATE_ARRAYS) and self._dice.chance(0.3)
            declaration, context = (self._array if as_array else self._variable)(context)
            body.append(declaration)
        for _ in range(self._dice.between(1, 3) if self._statements_left > 0 else 1):
            body += self._statement(context)
        return (*body, *self._gather_new(outer, context))

    def _statement(self, context: Context) -> Block:
        self._statements_left -= 1
        on, room = self._on, context.depth < _MOST_DEPTH and self._statements_left > 0
        may_wait = context.together and self._has_barriers(context.nested)
        idle = any(sharing == OWN_ELEMENT for _, sharing in context.shared)
        make: Callable[[Context], Block] = self._dice.weighted(
            (6, self._assignment),
            (1, self._gathering),
            (2 * on(Feature.ATOMICS), self._atomic),
            (2 * may_wait, self._barrier),
            (3 * (may_wait and idle and room), self._exchange),
            (3 * bool(self._jumps(context)), self._guarded_jump),
            (3 * (room and on(Feature.BRANCHES)), self._branch),
            (4 * (room and on(Feature.LOOPS) and context.repeats < _MOST_REPEATS), self._loop),
            (1 * (room and on(Feature.SWITCHES)), self._switch),
            (2 * (room and on(Feature.DEAD_CODE)), self._dead_code),
            (2 * (room and on(Feature.HELPERS)), self._call),
        )
        return make(context)

    def _has_barriers(self, nested: bool) -> bool:
        return self._on(Feature.BARRIERS) and (not nested or self._on(Feature.NESTED_BARRIERS))

    def _assignment(self, context: Context) -> Block:
        dice, make = self._dice, self._make(context)
        places: list[tuple[Expression, bool]] = [
            (each.variable, each.uniform)
            for each in context.variables
            if each.writable and (context.together or not each.uniform)
        ]
        places += [(make.private_element(each), False) for each in context.arrays]
        places += [(make.own_element(m), False) for m, how in context.shared if how == OWN_ELEMENT]
        place, uniform = dice.pick(places)
        if isinstance(place, Variable) and place.type.lanes > 1 and dice.chance(0.3):
            place = Swizzle(place.type.lane, place, (dice.between(0, place.type.lanes - 1),))
        value = self._make(context, uniform).value(place.type, dice.between(1, 3))
        if dice.chance(0.6):  # So that an earlier wrong value is not lost.
            value = apply("^" if place.type.signed else "+", place, value)
        return (Assign(place, value),)

    def _gathering(self, context: Context) -> Block:
        return (gather(self._folded(self._make(context).value(self._dice.pick(self._types), 1))),)

    def _atomic(self, context: Context) -> Block:
        make, (memory, function) = self._make(context), self._dice.pick(list(self._totals.items()))
        place = Element(memory.type, memory.name, make.below(len(memory.contents)))
        return (Atomic(function, place, make.value(memory.type, 1)),)

    def _barrier(self, context: Context) -> Block:
        return (Barrier(self._dice.chance(0.3)),)

    def _exchange(self, context: Context) -> Block:
        memory = self._dice.pick([each for each, how in context.shared if how == OWN_ELEMENT])
        atomic = self._on(Feature.ATOMICS) and memory.type in (INT, UINT) and self._dice.chance(0.5)
        sharing = self._atomic_for(memory.type) if atomic else READ_ONLY
        shared = tuple((each, sharing if each == memory else how) for each, how in context.shared)
        inner = replace(
            context, shared=shared, jumps_alone=(), jumps_together=(), depth=context.depth + 1
        )
        make = self._make(inner)
        element = make.any_element(memory)
        use = (
            Atomic(sharing, element, make.value(memory.type, 1))
            if atomic
            else gather(self._folded(element))
        )
        more = self._block(inner) if self._dice.chance(0.5) else ()
        is_global = memory.space is Space.GLOBAL
        return Barrier(is_global), use, *more, Barrier(is_global)

    def _jumps(self, context: Context) -> list[str]:
        return [each for each in context.jumps if each == "return" or self._on(Feature.BREAKS)]

    def _jump(self, context: Context, keyword: str) -> Jump:
        if keyword == "return" and context.result:
            return Jump(keyword, self._make(context).value(context.result, 1))
        return Jump(keyword)

    def _guarded_jump(self, context: Context) -> Block:
        keyword = self._dice.pick(self._jumps(context))
        uniform = keyword not in context.jumps_alone
        make = self._make(context, uniform)
        ends_all = keyword == "return" and uniform and not context.result
        if ends_all and self._dice.chance(0.6):  # Or little of the kernel would ever run.
            return self._assignment(context)
        condition = make.never() if ends_all and self._dice.chance(0.7) else make.condition()
        return (If(condition, (self._jump(context, keyword),)),)

    def _stays_together(self, context: Context) -> bool:
        return context.together and self._dice.chance(0.5)

    def _branch(self, context: Context) -> Block:
        together = self._stays_together(context)
        condition, inner = self._make(context, together).condition(), context.inside(together)
        then = self._block(inner)
        return (If(condition, then, self._block(inner) if self._dice.chance(0.4) else ()),)

    def _dead_code(self, context: Context) -> Block:
        """Nobody gets there, so it may do what only a whole group may."""
        condition, inner = self._make(context).never(), context.inside(together=True)
        body = self._block(inner) if self._dice.chance(0.6) else ()
        if self._has_barriers(nested=True) and self._dice.chance(0.6):
            body += self._barrier(inner)
        if self._jumps(inner) and self._dice.chance(0.3):
            body += (self._jump(inner, self._dice.pick(self._jumps(inner))),)
        if self._dice.chance(0.2):
            live = self._block(context.inside(context.together))
            return (If(Apply(INT, "!", (condition,)), live, body),)
        return (If(condition, body or self._assignment(inner)),)

    def _loop(self, context: Context) -> Block:
        dice, together = self._dice, self._stays_together(context)
        most = dice.between(2, 4)
        bound = self._make(context, together).below(most)
        if dice.chance(0.7):
            bound = apply("+", bound, literal(UINT, 1))
        if together and dice.chance(0.3):
            bound = literal(UINT, most)
        counter = Variable(UINT, self._name("i"))
        inner = context.inside(together, "break", "continue")
        inner = replace(inner, repeats=context.repeats * most)
        body = self._block(inner.declaring(Named(counter, together, writable=False)))
        return (Loop(dice.pick(("for", "for", "while", "do")), counter.name, bound, body),)

    def _switch(self, context: Context) -> Block:
        dice, together = self._dice, self._stays_together(context)
        selector, inner = self._make(context, together).below(4), context.inside(together, "break")
        unused: list[int | None] = [0, 1, 2, 3, None]
        arms = []
        for _ in range(dice.between(2, 4)):
            value, body = unused.pop(dice.between(0, len(unused) - 1)), self._block(inner)
            arms.append(Arm(value, (*body, Jump("break")) if dice.chance(0.7) else body))
        return (Switch(selector, tuple(arms)),)

    def _call(self, context: Context) -> Block:
        suitable = [each for each in self._callables if each.suits(context)]
        if self._helpers_left and (not suitable or self._dice.chance(0.5)):
            suitable = [self._new_helper(context)]
        if not suitable:
            return self._assignment(context)
        called = self._dice.pick(suitable)
        assert called.helper.result
        arguments = tuple(
            self._make(context, each.uniform).value(each.variable.type, 1)
            for each in called.parameters
        )
        result = Variable(called.helper.result.type, self._name("r"))
        return (
            Declare(result.name, literal(result.type, 0)),
            Call(result, called.helper.name, arguments),
            gather(self._folded(result)),
        )

    def _new_helper(self, caller: Context) -> _Callable:
        self._helpers_left -= 1
        dice, together = self._dice, caller.together and self._dice.chance(0.7)
        parameters = tuple(
            Named(Variable(dice.pick(self._types), self._name("p")), together and n == 1)
            for n in range(dice.between(1, 3))
        )
        returns, result = ("return",) * self._on(Feature.RETURNS), dice.pick(self._types)
        context = replace(
            caller,
            variables=parameters,
            arrays=(),
            together=together,
            jumps_alone=() if together else returns,
            jumps_together=returns if together else (),
            result=result,
            depth=caller.depth + 1,
        )
        body = self._block(context)
        first = parameters[0].variable
        value = apply("^", convert(first, result), self._make(context).value(result))
        helper = Helper(self._name("f"), tuple(each.variable for each in parameters), body, value)
        self._callables.append(_Callable(helper, parameters, context))
        return self._callables[-1]
