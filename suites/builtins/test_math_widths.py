"""Every width of each math built-in in one case, and each address space of a second output.

It is what `quick` knows of most overloads. It leaves out the places in `math_defects.py`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial, reduce
from operator import add
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, LocalMemory
from kernelgate.numerics.accuracy import Finding, assess
from kernelgate.numerics.accuracy_bounds import has_overload
from kernelgate.numerics.functions import FUNCTIONS
from kernelgate.testing import DOUBLE, FLOAT, Scalar, Values, grid, parametrize, round_up, thinned
from kernelgate.testing.accuracy import may_flush, promise_of

from .gentype_inputs import bits_of
from .math_defects import KEPT_APART, LEFT_OUT, as_judged, is_affected, within
from .math_inputs import arguments_for
from .relaxed_math import Terms
from .test_math import FAMILIES, WIDTHS, gates_for, results_of

pytestmark = pytest.mark.feature("math_accuracy")

SOURCE = Path(__file__).with_name("math_widths.cl")
#: So many values fill whole vectors of any width.
WHOLE = 48
#: In the kernel's order.
SPACES = ("private", "local", "global")
#: The families whose functions are long even for `float`.
LONG_FLOATS = ("TRIGONOMETRIC", "POWERS", "ARITHMETIC")
#: The `native_` functions have no bound to be held to.
FAMILY_OF = {
    name: family
    for family in FAMILIES
    for name in family.names.split()
    if not name.startswith("native_")
}


def _rows() -> Iterator[tuple[str, Scalar]]:
    for scalar in (FLOAT, DOUBLE):
        for name in FAMILY_OF:
            if has_overload(name, scalar.dtype):
                group = f"every width of {FAMILY_OF[name].macro} {scalar}"
                yield name, replace(scalar, gates=gates_for(FUNCTIONS[name], scalar), group=group)


@parametrize(["name", "scalar"], _rows())
def test_every_width(device: Device, run_seed: int, level: str, name: str, scalar: Scalar) -> None:
    if "llvmpipe" in device.name:
        pytest.skip("llvmpipe needs over 5 GB to compile a family of functions at every width")
    family, scalar = FAMILY_OF[name], FLOAT if scalar.dtype == FLOAT.dtype else DOUBLE
    number = family.number_of(name)
    program = family.build(device, SOURCE, scalar, **_for_a_short_build(device, name, scalar))
    function, bound = promise_of(device, as_judged(name), scalar.dtype)
    terms = Terms.of(device, function, scalar, bound)
    function = terms.function

    thorough = level != "quick"
    count = _sample_size(name, scalar, thorough)
    drawn = _inputs(function.arguments, scalar, run_seed, count, thorough)
    drawn = [thinned(device, each) for each in terms.usable(drawn, 1)]
    rows, arguments = _sections(terms, scalar, drawn)

    flush = may_flush(device, scalar.dtype)
    judge = partial(assess, function, bound=terms.bound, flush=flush)
    section = len(rows) // len(WIDTHS)
    sizes, stores = grid(device, section), len(function.outputs) > 1
    slots = (
        device.empty(2 * len(rows) if stores else 1, scalar.dtype),
        LocalMemory(16 * sizes["local_size"][0] * scalar.dtype.itemsize),
    )
    judged: list[Values] = []
    for space in range(len(SPACES) if stores else 1):
        launch = partial(program.every_width, number, space, section, *slots, **sizes)
        results = results_of(device, launch, function, scalar, arguments)
        if judged and all(map(np.array_equal, map(bits_of, results), map(bits_of, judged))):
            continue
        new = _distinct(rows, [*arguments, *results])
        if judge([each[new] for each in arguments], [each[new] for each in results]).wrong:
            pointer = f" with a {SPACES[space]} pointer" * stores
            _by_width(judge, name + pointer, arguments, results).check()
        judged = results


def _for_a_short_build(device: Device, name: str, scalar: Scalar) -> dict[str, int]:
    """A GPU's compiler inlines a function for each of 34 lanes: 18 s for the POWERS of floats."""
    family = FAMILY_OF[name]
    if device.facts["type"] != "gpu":
        return {}
    if device.facts.keys() & {"compute", "gfx"}:  # The built-ins are Kernelgate's own.
        return {"KERNELGATE_NOINLINE_MATH": 1}
    alone = scalar is DOUBLE or family.macro in LONG_FLOATS
    return {"FUNCTION": family.number_of(name)} if alone else {}


def _by_width(
    judge: Callable[..., Finding], name: str, arguments: list[Values], results: list[Values]
) -> Finding:
    """The slow way, whose message names the widths and shows the lanes."""
    findings = {}
    for number, width in enumerate(WIDTHS):
        section = ([np.split(x, len(WIDTHS))[number] for x in xs] for xs in (arguments, results))
        findings[width] = judge(*section, width=width)
    wrong = ", ".join(str(width) for width, each in findings.items() if each.wrong)
    return replace(reduce(add, findings.values()), function=f"{name} at width {wrong}")


@lru_cache(maxsize=16)
def _inputs(kinds: str, scalar: Scalar, seed: int, count: int, thorough: bool) -> list[Values]:
    rng = np.random.default_rng(list(f"{seed} {kinds} {scalar} every width".encode()))
    return arguments_for(kinds, scalar.dtype, rng, count, 16 if thorough else 1, thorough=thorough)


def _sample_size(name: str, scalar: Scalar, thorough: bool) -> int:
    """More where the scalar's own case may fail anyway, and this one must stand in for it."""
    stands_in = scalar == FLOAT and is_affected(name, scalar)
    return (2**16 if thorough else 2**11) * (8 if stands_in else 1)


def _sections(terms: Terms, scalar: Scalar, drawn: list[Values]) -> tuple[Values, list[Values]]:
    """The rows of `drawn` that each width gets, end to end, and the arguments that they are."""
    function = terms.function
    size = round_up(len(drawn[0]), WHOLE) + WHOLE
    all_rows, sections = [], []
    for width in WIDTHS:
        form = function.name, scalar, width
        kept, apart = ~within(LEFT_OUT, *form, drawn), within(KEPT_APART, *form, drawn)
        last = np.flatnonzero(kept & apart)
        last = np.resize(last, round_up(len(last), WHOLE))
        rows = np.concatenate([np.resize(np.flatnonzero(kept & ~apart), size - len(last)), last])
        arguments = [each[rows] for each in drawn]
        if function.mixed:
            # Lane 0 gives the scalar. A lane that then has nothing to be held to copies lane 0.
            leaders = [np.repeat(each[::width], width) for each in arguments]
            arguments[-1] = leaders[-1]
            with np.errstate(all="ignore"):
                lost = within(LEFT_OUT, *form, arguments) | ~terms.promised(arguments)
            arguments = [np.where(lost, *pair) for pair in zip(leaders, arguments, strict=True)]
        all_rows.append(rows)
        sections.append(arguments)
    return np.concatenate(all_rows), [np.concatenate(each) for each in zip(*sections, strict=True)]


def _distinct(rows: Values, columns: Sequence[Values]) -> Values:
    """Most widths agree bit for bit, so one call of a row stands for all that equal it."""
    places = np.arange(len(rows))
    chosen = np.zeros(rows.max() + 1, int)
    chosen[rows] = places
    twin = chosen[rows]
    differs = np.any([bits_of(each) != bits_of(each)[twin] for each in columns], 0)
    return np.flatnonzero((twin == places) | differs)
