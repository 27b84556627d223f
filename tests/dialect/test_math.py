"""The math built-ins of the portable subset, against MPFR."""

import functools
import itertools
import re
from pathlib import Path

import gmpy2 as mp
import numpy as np
import pytest

from dialect.math_oracle import (
    APPROXIMATED,
    CUDA_ULP,
    FUNCTIONS,
    INT_FUNCTIONS,
    INT_MAX,
    INT_MIN,
    Function,
)

KERNELS = Path(__file__).with_name("kernels")
TYPES = {16: ("half", "ushort"), 32: ("float", "uint"), 64: ("double", "ulong")}
VECTOR_WIDTH = 2  # math_forms.cl has the other widths
RANDOM_CASES = 256
PRECISION = 200

ROWS = re.findall(r"^ +ROW\((\w+),", (KERNELS / "math.cl").read_text(), re.MULTILINE)
INT_ROWS = re.findall(r"^ +INT_ROW\((\w+),", (KERNELS / "math.cl").read_text(), re.MULTILINE)

each_type = pytest.mark.parametrize("bits", TYPES, ids=lambda bits: TYPES[bits][0])


def defines(bits, width=""):
    name, code = TYPES[bits]
    return {"BITS": bits, "T": f"{name}{width}", "I": f"int{width}", "U": f"{code}{width}"}


def form_defines(bits):
    name = TYPES[bits][0]
    widths = {f"T{width}": f"{name}{width}" for width in ("", 2, 3, 4, 8, 16)}
    return widths | ({"HALF": 1} if bits == 16 else {})


@functools.cache
def inputs(bits):
    """Columns x, y, z and n: each pair of edge values, hard cases, then random ones."""
    dtype = np.dtype(f"float{bits}")
    info, rng = np.finfo(dtype), np.random.default_rng(bits)
    tiny, eps = float(info.smallest_subnormal), float(info.eps)
    edges = [0, tiny, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 1 / eps + 1, float(info.max), np.inf]
    edges = [*edges, *(-float(edge) for edge in edges), np.nan]
    ints = [0, 1, -1, 2, -2, 3, -3, 7, -24, 2**24 + 1, -(2**24) - 1, INT_MAX, INT_MIN]
    rows = [
        (x, y, edges[(i + 2 * j) % len(edges)], ints[j % len(ints)])
        for (i, x), (j, y) in itertools.product(enumerate(edges), repeat=2)
    ]
    # The product is a tie that only z breaks, so an fma that rounds twice gets it wrong.
    rows += [(1.5, 1024 * (1 + k * eps), z, 3) for k in (1, 3) for z in (tiny, -tiny)]
    # Next to the zeros and poles of sinpi and its kin, and just under an integer for fract.
    rows += [(x * (1 + k * eps), 3, 1, -5) for x in (0.5, 1, -1.5, 100) for k in (-1, 1)]
    rows += [(-eps / 8, 1, 1, 1)]

    def random_column():
        any_bits = rng.integers(0, 2**bits, RANDOM_CASES, dtype=f"uint{bits}").view(dtype)
        ranges = (rng.uniform(-limit, limit, RANDOM_CASES) for limit in (1, 4, 100))
        return np.concatenate([any_bits, *(values.astype(dtype) for values in ranges)])

    x, y, z, n = zip(*rows, strict=True)
    columns = {
        name: np.concatenate([np.array(listed, dtype), random_column()])
        for name, listed in {"x": x, "y": y, "z": z}.items()
    }
    columns["y"][len(rows) :] = rng.permutation(columns["y"][len(rows) :])
    columns["n"] = np.concatenate([n, rng.integers(-12, 13, 4 * RANDOM_CASES)]).astype(np.int32)
    assert columns["x"].size % VECTOR_WIDTH == 0
    return columns


@pytest.fixture(scope="module")
def results(translating_device):
    """results(bits, width) runs math.cl once, and maps each row's name to its values."""
    device = translating_device

    @functools.cache
    def run(bits, width=""):
        columns = inputs(bits)
        x = columns["x"]
        names = [row for row in ROWS if bits == 32 or not row.startswith(("half_", "native_"))]
        out = device.empty((len(names), x.size), x.dtype)
        int_out = device.empty((len(INT_ROWS), x.size), np.int32)
        arrays = [device.array(column) for column in (*columns.values(), x.view(f"uint{bits}"))]
        program = device.build(KERNELS / "math.cl", defines=defines(bits, width))
        program.evaluate(*arrays, out, int_out, global_size=x.size // (width or 1))
        return dict(zip(names + INT_ROWS, [*out.get(), *int_out.get()], strict=True))

    return run


def cases(function, bits, got, keep=slice(None)):
    """(arguments, exact result, result got) for each distinct input."""
    columns = [inputs(bits)[letter][keep].tolist() for letter in function.arguments]
    rows = {repr(row): row for row in zip(*columns, got[keep].tolist(), strict=True)}.values()
    with mp.context(precision=PRECISION):
        return [(row[:-1], function.exact(*map(mp.mpfr, row[:-1])), row[-1]) for row in rows]


def rounded(exact, bits):
    with mp.ieee(bits):
        return float(exact * 1)


def is_within(got, exact, bits, ulp, is_edge=False):
    nearest = rounded(exact, bits)
    if got == nearest:
        return np.signbit(got) == np.signbit(nearest)
    if mp.is_nan(exact) or np.isnan(got):
        return mp.is_nan(exact) and np.isnan(got)
    if ulp == 0 or not mp.is_regular(exact) or (is_edge and exact == nearest):
        return False
    info = np.finfo(f"float{bits}")
    with mp.context(precision=PRECISION):
        if np.isinf(got):
            got = np.sign(got) * mp.exp2(info.maxexp)
        # Just under the exact value, so that a power of two gets the smaller gap.
        exponent = max(mp.get_exp(mp.next_below(abs(exact))) - 1, info.minexp)
        return abs(got - exact) <= ulp * mp.exp2(exponent - info.nmant)


def misses(name, function, bits, got, ulp, keep=slice(None)):
    wrong = []
    for arguments, exact, value in cases(function, bits, got, keep):
        # A result at zero or infinity that the type can hold is fixed, with no tolerance.
        is_edge = arguments[0] == 0 or any(map(np.isinf, arguments))
        either_zero = name.startswith(("fmax", "fmin", "maxmag", "minmag")) and not any(arguments)
        unknown_sign = name == "copysign" and np.isnan(arguments[1])
        if either_zero or unknown_sign:
            exact, value = abs(exact), abs(value)
        if name == "fract" and rounded(exact, bits) == 1:
            exact = mp.mpfr(1 - float(np.finfo(f"float{bits}").epsneg))
        if not is_within(value, exact, bits, ulp, is_edge):
            wrong.append(f"{name}{arguments} = {value!r}, exact {float(exact)!r}")
    return wrong[:5]


def moderate(bits):
    """Where x and y are in [0.25, 3] and away from the poles of tan."""
    x, y = inputs(bits)["x"], inputs(bits)["y"]
    return (x >= 0.25) & (x <= 3) & ((x < 1.4) | (x > 1.75)) & (y >= 0.25) & (y <= 3)


def test_every_row_of_the_kernel_is_checked():
    rough = {f"{prefix}_{name}" for prefix in ("half", "native") for name in APPROXIMATED}
    assert set(ROWS) == {*FUNCTIONS, *rough, "lgamma", "lgamma_r", "mad", "nextafter"}
    assert set(INT_ROWS) == set(INT_FUNCTIONS)


@pytest.mark.parametrize(
    ("got", "exact", "ulp"),
    [(0.0, "-0", 4), (1 + 2**-22, "1", 3), (np.nan, "1", 4), (3e38, "inf", 4), (1e-45, "0", 4)],
)
def test_the_check_refuses_a_wrong_result(got, exact, ulp):
    assert not is_within(got, mp.mpfr(exact), 32, ulp)


@each_type
def test_functions_meet_their_bounds_and_edge_values(results, translating_device, bits):
    wrong = []
    for name, function in FUNCTIONS.items():
        ulp = function.ulp[list(TYPES).index(bits)]
        if translating_device.backend == "cuda":
            ulp = CUDA_ULP.get((name, bits), ulp)
        wrong += misses(name, function, bits, results(bits)[name], ulp)
    assert not wrong, "\n".join(wrong)


@each_type
def test_int_results_are_exact(results, bits):
    wrong = [
        f"{name}{arguments} = {got}, not {exact}"
        for name, function in INT_FUNCTIONS.items()
        for arguments, exact, got in cases(function, bits, results(bits)[name])
        if exact not in (None, got)
    ]
    assert not wrong, "\n".join(wrong[:20])


@each_type
def test_nextafter_takes_one_step(results, bits):
    x, y = inputs(bits)["x"], inputs(bits)["y"]
    with np.errstate(all="ignore"):
        expected = np.where(x == y, y, np.nextafter(x, y))
    got, numbers = results(bits)["nextafter"], ~np.isnan(expected)
    np.testing.assert_array_equal(got, expected)
    np.testing.assert_array_equal(np.signbit(got[numbers]), np.signbit(expected[numbers]))


@each_type
def test_mad_is_fused_or_rounds_twice(results, bits):
    # OpenCL demands this of float. Half is computed in float, so it is compared with that.
    wide = f"float{max(bits, 32)}"
    got, fused = results(bits)["mad"], results(bits)["fma"]
    with np.errstate(all="ignore"):
        x, y, z = (inputs(bits)[letter].astype(wide) for letter in "xyz")
        unfused = (x * y + z).astype(got.dtype)
    np.testing.assert_array_equal(got, np.where(got == fused, fused, unfused))


@each_type
@pytest.mark.parametrize("name", ["lgamma", "lgamma_r"])
def test_lgamma_is_close_away_from_its_negative_zeros(results, bits, name):
    # OpenCL sets no bound. This is CUDA's wider one, which leaves out the same range.
    x = inputs(bits)["x"]
    function = Function("x", lambda x: mp.lgamma(x)[0])
    assert not misses(name, function, bits, results(bits)[name], 6.5, ~((x > -24) & (x < -2.2)))


@pytest.mark.parametrize("name", APPROXIMATED)
def test_half_and_native_forms_approximate_their_function(results, name):
    function, got = APPROXIMATED[name], results(32)
    assert not misses(f"half_{name}", function, 32, got[f"half_{name}"], 8192)
    # OpenCL sets no bound on native_. The half_ one, absolute near zero, tells functions apart.
    for arguments, exact, value in cases(function, 32, got[f"native_{name}"], moderate(32)):
        assert abs(value - exact) <= 2**-10 * max(1, abs(exact)), arguments


@each_type
def test_each_lane_of_a_vector_gets_the_scalar_result(results, bits):
    for name, scalars in results(bits).items():
        np.testing.assert_array_equal(results(bits, VECTOR_WIDTH)[name], scalars, err_msg=name)


@each_type
def test_mixed_arguments_resolve_as_in_opencl(translating_device, bits):
    device, path, dtype = translating_device, KERNELS / "math_forms.cl", f"float{bits}"
    checks = re.findall(r"^ +CHECK\(.*", path.read_text(), re.MULTILINE)
    ok = device.empty(len(checks), np.int32)
    program = device.build(path, defines=form_defines(bits))
    program.forms(
        device.array(np.arange(9, dtype=dtype)), ok, device.empty(1, dtype), global_size=1
    )
    assert [check for check, passed in zip(checks, ok.get(), strict=True) if passed != 1] == []
