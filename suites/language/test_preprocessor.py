"""The preprocessor (C99 6.10), constants, OpenCL's predefined macros and build options."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import Values, cases, full, grid, group_size, random_values

from .family import Named, stir

pytestmark = pytest.mark.feature("front_end")

SOURCE = Path(__file__).with_name("preprocessor.cl")
OPTIONS_SOURCE = Path(__file__).with_name("options.cl")

INTEGER_LIMITS = {
    "CHAR_BIT": 8,
    "CL_VERSION_1_0": 100,
    "CL_VERSION_1_1": 110,
    "CL_VERSION_1_2": 120,
    "FLT_DIG": 6,
    "FLT_MANT_DIG": 24,
    "FLT_MAX_10_EXP": 38,
    "FLT_MAX_EXP": 128,
    "FLT_MIN_10_EXP": -37,
    "FLT_MIN_EXP": -125,
    "FLT_RADIX": 2,
    "UCHAR_MAX": 2**8 - 1,
    "USHRT_MAX": 2**16 - 1,
    "UINT_MAX": 2**32 - 1,
    "ULONG_MAX / 2": 2**63 - 1,
} | {
    f"{name}_{end}": value
    for name, bits in {"CHAR": 8, "SCHAR": 8, "SHRT": 16, "INT": 32, "LONG": 64}.items()
    for end, value in {"MIN": -(2 ** (bits - 1)), "MAX": 2 ** (bits - 1) - 1}.items()
}
FLOAT_CONSTANTS = {
    "FLT_MAX": 2.0**128 - 2.0**104,
    "MAXFLOAT": 2.0**128 - 2.0**104,
    "FLT_MIN": 2.0**-126,
    "FLT_EPSILON": 2.0**-23,
    "M_E_F": math.e,
    "M_LOG2E_F": 1 / math.log(2),
    "M_LOG10E_F": 1 / math.log(10),
    "M_LN2_F": math.log(2),
    "M_LN10_F": math.log(10),
    "M_PI_F": math.pi,
    "M_PI_2_F": math.pi / 2,
    "M_PI_4_F": math.pi / 4,
    "M_1_PI_F": 1 / math.pi,
    "M_2_PI_F": 2 / math.pi,
    "M_2_SQRTPI_F": 2 / math.sqrt(math.pi),
    "M_SQRT2_F": math.sqrt(2),
    "M_SQRT1_2_F": math.sqrt(0.5),
}
#: What each kernel writes, in order.
ANSWERS: dict[str, dict[str, int] | dict[str, float]] = {
    "expansion": {
        "a macro that names itself": 5,
        "a function-like macro with no arguments after it": 5,
        "a macro as an argument": 12,
        "pasting after expansion": 107,
        "expansion after pasting": 10,
        "pasting nothing, and pasting a number": 39,
        "a comma in parentheses": 3,
        "quoting before expansion": len("TEN") + 1,
        "quoting after expansion": len("10") + 1,
        "quoting spaces and a string": len(r'a "\n"') + 1,
        "a macro and a comment in a string": len("TEN /* stays */!") + 1,
        "a comment between two signs": 3,
        "a line that ends inside a name": 10,
        "a header included twice": 2,
    },
    "conditions": {
        "#if computes in 64 bits": 1,
        "#if converts to unsigned, and rounds towards zero": 2,
        "an unknown name is 0": 3,
        "what is skipped is not evaluated": 4,
        "#line": 700,
    },
    "constants": {
        "an enumerator after a negative one": -1,
        "an enumerator after a jump": 2**20 + 1,
        "octal and hexadecimal": 0o17 + 0x1F,
        "characters": ord("a") + ord("\n") + 0x10 + 0o101,
        "char is signed": -56,
        "the size of the greatest int": 4,
        "the size of the next decimal": 8,
        "the size of the same in hexadecimal": 4,
        "the negative of an unsigned constant": 2**31,
        "int against uint": 0,
        "long against uint": 1,
        "promotion to int": 256,
        "conversion to bool": 2,
    },
    "integer_limits": INTEGER_LIMITS,
    "float_constants": FLOAT_CONSTANTS,
}


@cases(kernel=ANSWERS)
def test_source_text_means_what_c_says(device: Device, kernel: str) -> None:
    lists = {
        name.upper(): " ".join(f"*out++ = {macro};" for macro in ANSWERS[name])
        for name in ("integer_limits", "float_constants")
    }
    program = device.build(SOURCE, lists)
    dtype = np.float32 if kernel == "float_constants" else np.int64
    out = device.empty((len(ANSWERS[kernel]), 1), dtype)
    program[kernel](out, global_size=1, local_size=1)
    for (what, answer), written in zip(ANSWERS[kernel].items(), out.get(), strict=True):
        assert_close(written, np.array([answer], dtype), what=what)


@dataclass(frozen=True)
class Options(Named):
    options: tuple[str, ...]
    #: The value that they give to the macro that is checked.
    value: int = 0


def reported_macros(device: Device, rng: np.random.Generator, options: Options) -> Values:
    """GIVEN, __FAST_RELAXED_MATH__ and __OPENCL_C_VERSION__, if the computation is right."""
    program = device.build(OPTIONS_SOURCE, {"GROUP": group_size(device)}, options=options.options)
    x = random_values(rng, np.uint32, 2, group_size(device))
    values, macros = device.array(x), device.empty((3, 1), np.int32)
    program.report(values, macros, **grid(device, x.size))
    for _ in range(3):
        x = stir(x, np.roll(x, -1, axis=1))
    assert_close(values.get(), x)
    return macros.get()


@cases(
    options=[
        Options("unoptimised", ("-cl-opt-disable", "-DGIVEN=6*7"), 42),
        *full(
            Options("bare_macro", ("-D", "GIVEN"), 1),
            Options("undefined_again", ("-DGIVEN=3", "-UGIVEN")),
            Options("no_warnings", ("-w",)),
            Options("mad", ("-cl-mad-enable", "-cl-no-signed-zeros")),
            Options("unsafe_math", ("-cl-unsafe-math-optimizations", "-cl-finite-math-only")),
            Options("flushing", ("-cl-denorms-are-zero",)),
        ),
    ]
)
def test_an_option_defines_its_macro_and_spares_integers(
    device: Device, rng: np.random.Generator, options: Options
) -> None:
    assert_close(reported_macros(device, rng, options)[0], [options.value], what="GIVEN")


@pytest.mark.only_on("opencl", "llvm", reason="the translator takes these options as hints")
@cases(
    options=full(
        Options("relaxed_math", ("-cl-fast-relaxed-math",), 1),
        Options("version_1_2", ("-cl-std=CL1.2",), 120),
    )
)
def test_an_option_sets_a_predefined_macro(
    device: Device, rng: np.random.Generator, options: Options
) -> None:
    _, relaxed, version = reported_macros(device, rng, options)
    actual = relaxed if options.name == "relaxed_math" else version
    assert_close(actual, [options.value], what=f"the macro that {options.options[0]} sets")
