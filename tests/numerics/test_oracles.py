"""The numpy screen and MPFR are written apart, so each checks the other."""

import numpy as np
import pytest

from kernelgate.numerics.accuracy_bounds import has_overload
from kernelgate.numerics.functions import FUNCTIONS
from kernelgate.numerics.oracle_mpfr import evaluate
from kernelgate.suites.builtins.math_inputs import arguments_for

PLAIN = [name for name in FUNCTIONS if not name.startswith(("half_", "native_"))]


@pytest.mark.parametrize("name", PLAIN)
def test_the_screen_agrees_with_mpfr(name):
    function, single = FUNCTIONS[name], np.dtype(np.float32)
    assert has_overload(name, single)
    arguments = arguments_for(function.arguments, single, np.random.default_rng(0), 64)
    widened = [each.astype(np.float64) if each.dtype == single else each for each in arguments]
    for output in function.outputs:
        if output.exact is None:
            continue
        with np.errstate(all="ignore"):
            screen = np.asarray(output.wide(*widened), np.float64)
            exact = evaluate(output.exact, arguments).astype(np.float64)
            same = np.isclose(screen, exact, rtol=1e-13, atol=1e-300, equal_nan=True)
            same &= np.isnan(exact) | (np.signbit(screen) == np.signbit(exact))
            if output.allows:
                same |= output.allows(screen, *widened)
        rows = np.column_stack([*widened, screen, exact])
        assert same.all(), rows[~same][:5]
